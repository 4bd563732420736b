"""The paper's pictures: a person cut out, level and without perspective."""

from dataclasses import dataclass, replace

import numpy as np

from hilo_core.camera import Camera
from hilo_core.cues.maps import Cues
from hilo_core.errors import HiloError
from hilo_core.networks import Networks
from hilo_core.photo.finding import load_finder
from hilo_core.photo.person import Person
from hilo_core.photo.reading import Photo
from hilo_core.rotations import to_matrices

from ..people.shading import Scene, lit

# Metres. From so far, perspective moves nothing by a millimetre, so the photo pipeline serves orthographic views too.
FAR = 1000.0
_SIZE, _FIGURE = 512, 450  # Pixels.
_GREY = 150  # What the pipeline puts behind a cut-out.


@dataclass(frozen=True)
class Picture:
    photo: Photo  # Its camera is in the person's world frame.
    mask: np.ndarray | None = None  # (H, W) uint8.

    def person(self) -> Person | None:
        finder = load_finder()
        try:
            return finder.find(self.photo, mask=self.mask)
        except HiloError:
            return None

    def cues(self, networks: Networks) -> Cues | None:
        """None if nobody is found. From `FAR`, the camera of the cues is orthographic."""
        if (person := self.person()) is None:
            return None
        cues = networks.cues(person)
        camera = cues.camera
        if np.linalg.norm(camera.position) < FAR / 2:
            return cues
        nearby = camera.position - (FAR - 3) * camera.rotation[2]
        return replace(cues, camera=replace(camera, focal=camera.focal / FAR, position=nearby, orthographic=True))


def cut_out(image: np.ndarray, mask: np.ndarray, camera: Camera) -> Picture:
    """From an image (H, W, 3) and its mask (H, W), both uint8."""
    return Picture(Photo((_GREY + (image - float(_GREY)) * mask[..., None] / 255).astype(np.uint8), camera), mask)


def rendered(scene: Scene, yaw: float, random: np.random.Generator, distance: float = FAR) -> Picture:
    """The scene under a random light, from a bearing in radians."""
    lower, upper = scene.surface.vertices.min(0), scene.surface.vertices.max(0)
    rotation, extent = to_matrices(np.array([0, -yaw, 0])), upper - lower
    focal = _FIGURE / max(extent[1], np.hypot(*extent[::2])) * (distance - extent[::2].max() / 2)
    position = (lower + upper) / 2 + distance * rotation[2]
    camera = Camera((_SIZE, _SIZE), float(focal), (_SIZE / 2, _SIZE / 2), rotation, position)
    look = scene.look(scene.caster.look(camera), rotation[2])
    colours = 255 * (1.3 * lit(scene, look, camera, random)[0]).clip(0, 1) ** (1 / 2.2)
    return cut_out(look.hits.scatter(colours), look.hits.mask * np.uint8(255), camera)
