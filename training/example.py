"""Renders the example photo."""

from pathlib import Path

import numpy as np
from PIL import Image

from hilo_core.camera import Camera

from .evaluation.shots import filled
from .people.outfits import dressed_person
from .people.poses import standing_pose
from .people.shading import Scene, lit


def render_example(assets: Path, path: Path, seed: int = 8) -> None:
    """A generated person, in no training record, before a plain wall."""
    random = np.random.default_rng([seed, 4])
    scene = Scene(dressed_person(assets, "train", random, standing_pose(random)).pieces, random)
    camera = filled(Camera((2, 2), 1, (1, 1), position=np.array([0, 0.87, 3.0])), scene.surface.vertices, (1200, 1600))
    look = scene.look(scene.caster.look(camera), camera.rotation[2])
    colours, floor = lit(scene, look, camera, random)
    linear = (0.6 + 0.4 * floor[..., None]) * (0.62, 0.6, 0.57)
    linear[look.hits.mask] = 1.3 * colours
    Image.fromarray((255 * linear.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)).reduce(2).save(path)
