"""One picture of a person, with the truth that the networks learn from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from hilo_core.camera import Camera
from hilo_core.rotations import unit

from .people.photography import background, developed
from .people.shading import Look, Scene, lit


@dataclass(frozen=True)
class View:
    camera: Camera
    image: np.ndarray  # (H, W, 3) uint8.
    parts: np.ndarray  # (H, W) indices into `PARTS`, of what each pixel shows.
    front: Look  # The person alone, as if nothing stood in the way.


def photograph(
    person: Scene, props: Scene | None, camera: Camera, pictures: list[np.ndarray], random: np.random.Generator
) -> View:
    """Render a person among props and passers-by, before a random background."""
    front = person.look(person.caster.look(camera), camera.rotation[2])
    colours, floor = lit(person, front, camera, random)
    exposure = np.exp(random.normal(0.25, 0.3))
    figure = front.hits.scatter(np.c_[colours * exposure, np.ones(len(colours), np.float32)])
    linear = background(camera.size, pictures, random)
    if random.random() < 0.7:
        linear *= floor[..., None]
    for _ in range(random.poisson(0.25)):
        linear = _over(_passer_by(figure, random), linear)
    linear, parts = _over(figure, linear), front.hits.scatter(front.parts).astype(np.uint8)
    if props and (hits := props.caster.look(camera)).mask.any():
        look = props.look(hits, camera.rotation[2])
        nearness = [one.hits.scatter(100 + camera.to_view(one.points)[:, 2]) for one in (look, front)]
        shown = nearness[0] > nearness[1]
        shade = 0.55 + 0.45 * look.normals @ unit(random.normal((0, 1, 0), 0.7))
        linear[shown], parts[shown] = hits.scatter(look.albedo * shade[:, None])[shown], 0
    return View(camera, developed(linear, random), parts, front)


def _over(layer: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Lay a premultiplied layer (H, W, 4) on an image (H, W, 3)."""
    return cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB) + cv2.multiply(image, cv2.merge([1 - layer[..., 3]] * 3))


def _passer_by(figure: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The figure (H, W, 4) mirrored, smaller, to one side and in other colours."""
    height, width = figure.shape[:2]
    scale, side = random.uniform(0.4, 1.0), random.choice([-1, 1]) * random.uniform(0.22, 0.5)
    placing = np.array([[-scale, 0, width * (0.5 + scale / 2 + side)], [0, scale, height * (1 - scale) * 0.3]])
    moved = cv2.warpAffine(figure, placing, (width, height))
    return cv2.transform(moved, np.diag([*(random.uniform(0.3, 1.5) * random.uniform(0.75, 1.25, 3)), 1]))
