"""Whole photos of a known person, for measuring and for the example."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hilo_core.camera import Camera
from hilo_core.photo.reading import Photo

from ..people.fabrics import backdrops
from ..people.photography import random_camera
from ..people.shading import Scene
from ..views import View, photograph


def shoot(
    scene: Scene,
    assets: Path,
    random: np.random.Generator,
    yaw: float | None = None,
    size: tuple[int, int] = (480, 640),
) -> View:
    """A 3:4 photo that the person fills by 85%, from a random distance and tilt, in its true camera."""
    vertices = scene.surface.vertices
    camera = random_camera((vertices.min(0) + vertices.max(0)) / 2, random, yaw)
    return photograph(scene, None, filled(camera, vertices, size), backdrops(assets), random)


def filled(camera: Camera, points: np.ndarray, size: tuple[int, int]) -> Camera:
    """The camera with a picture of `size`, zoomed until world points (N, 3) reach 85% of the way to its edge."""
    middle = np.array(size) / 2
    zoom = 0.85 * (middle / np.abs(camera.project(points) - camera.centre).max(0)).min()
    return replace(camera, size=size, focal=camera.focal * zoom, centre=tuple(middle))


def as_photo(view: View, focal: float) -> Photo:
    """The picture alone, with a camera that knows only a focal length."""
    return Photo(view.image, Camera(view.camera.size, focal, view.camera.centre))
