"""Turns a lit figure into something like a photo: a lens, a background, and a camera's faults."""

import cv2
import numpy as np

from hilo_core.camera import Camera
from hilo_core.rotations import to_matrices

from .fabrics import cloth_colour, noise


def random_camera(target: np.ndarray, random: np.random.Generator, yaw: float | None = None) -> Camera:
    """A camera that looks at `target` (3,) from a phone's to a long lens's distance, most often from the front."""
    if yaw is None:
        yaw = random.normal(0, 0.55) if random.random() < 0.62 else random.uniform(-np.pi, np.pi)
    distance = 1.7 + random.gamma(1.8, 1.1)
    pitch = np.clip(random.normal(0.3 / distance, 0.14), max(-0.4, (0.1 - target[1]) / distance), 0.5)
    roll, tilt, turn = to_matrices(np.diag([pitch, -yaw, random.normal(0, 0.035)])[[2, 0, 1]])
    rotation = roll @ tilt @ turn
    return Camera((1000, 1000), 1000, (500, 500), rotation, target + distance * rotation[2])


def background(size: tuple[int, int], pictures: list[np.ndarray], random: np.random.Generator) -> np.ndarray:
    """A linear image (H, W, 3): a studio wall, a photo, or a wall and floor with clutter."""
    kind = random.choice(["plain", "photo", "room"], p=[0.22, 0.45, 0.33])
    image = _patch(size, pictures, random, plain=kind == "plain" or (kind == "room" and random.random() < 0.5))
    if kind != "plain" and random.random() < 0.65:
        horizon = int(size[1] * random.uniform(0.45, 0.92))
        image[horizon:] = _patch(size, pictures, random, random.random() < 0.5)[horizon:]
    for _ in range(random.poisson(5) if kind == "room" else 0):
        start, end = (random.uniform(-0.2, 1.2, (2, 2)) * size).astype(int)
        axis = random.integers(3)
        end[axis : axis + 1] = start[axis : axis + 1]
        cv2.line(
            image,
            start.tolist(),
            end.tolist(),
            cloth_colour(random).tolist(),
            int(random.gamma(1, 14)) + 1,
            cv2.LINE_AA,
        )
    if random.random() < 0.4:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.7, 4))
    return cv2.LUT(image, (np.arange(256, dtype=np.float32) / 255) ** 2.2)


def _patch(size: tuple[int, int], pictures: list[np.ndarray], random: np.random.Generator, plain: bool) -> np.ndarray:
    if plain:
        colour = (
            np.full(3, random.choice([255, 255, 225, 190, 128, 0])) if random.random() < 0.6 else cloth_colour(random)
        )
        shade = 1 + noise(random, 16, 3)[..., None] * random.choice([0, 0.03, 0.1])
        return cv2.resize((shade * colour).clip(0, 255).astype(np.uint8), size)
    picture = pictures[random.integers(len(pictures))]
    angle = random.normal(0, 5) + 90 * random.integers(4) * (random.random() < 0.3)
    placing = cv2.getRotationMatrix2D(random.uniform(0, 400, 2).tolist(), angle, random.uniform(0.6, 2.5))
    placing[:, 2] = placing[:, 2] + random.uniform(-400, 400, 2)
    picture = cv2.warpAffine(picture, placing, size, borderMode=cv2.BORDER_REFLECT)
    mixing = np.eye(3)[random.permutation(3) if random.random() < 0.4 else slice(None)]
    grey = random.uniform(0, 0.7)
    return cv2.transform(picture, (mixing * (1 - grey) + grey / 3) * random.uniform(0.55, 1.35))


def developed(linear: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An sRGB picture (H, W, 3) uint8, with a tone curve, softness, noise and JPEG blocks."""
    size = linear.shape[1::-1]
    levels = (np.arange(256) / 200) ** 2
    levels = (levels / (1 + levels**4) ** 0.25) ** (random.uniform(0.85, 1.2) / 2.2)
    curve = levels + random.uniform(-0.1, 0.5) * (levels**2 * (3 - 2 * levels) - levels)
    image = cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(linear), alpha=200), (curve * 265).clip(0, 255).astype(np.uint8))
    grey = 1.0 if random.random() < 0.04 else random.normal(0.05, 0.15)
    image = cv2.GaussianBlur(cv2.transform(image, np.eye(3) * (1 - grey) + grey / 3), (3, 3), random.uniform(0.4, 0.7))
    shrink = random.uniform(0.4, 1) if random.random() < 0.4 else 1.0
    image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    grain = random.standard_normal(image.shape[:2], np.float32) * random.gamma(1, 1.3)
    image = cv2.add(image, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    coded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(55, 99))])[1]
    return cv2.resize(cv2.imdecode(coded, cv2.IMREAD_COLOR), size)
