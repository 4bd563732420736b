"""The upright picture of a person that the image network takes, and the hints that go with it."""

from dataclasses import replace

import cv2
import numpy as np

from ..camera import Camera

CROP_SIZE = (288, 448)  # Width and height.
_POINT_SCALE = 3
HINT_STEP = 4  # Pixels of the crop to one of the hints.
_UPRIGHT_WITHIN = np.radians(55)
# Each limb's landmarks, and a colour for each that says which limb it is and how far along.
_STROKES = (
    ((12, 11, 23, 24, 12), ((70, 190, 40), (190, 190, 40), (190, 130, 40), (70, 130, 40), (70, 190, 40))),
    ((8, 0, 7), ((70, 255, 128), (128, 255, 255), (190, 255, 128))),
    ((23, 25, 27, 31), ((255, 110, 0), (255, 60, 0), (255, 0, 0), (255, 0, 90))),
    ((24, 26, 28, 32), ((0, 110, 120), (0, 60, 120), (0, 0, 120), (0, 0, 210))),
    ((11, 13, 15, 19), ((255, 190, 80), (255, 190, 160), (255, 190, 255), (255, 120, 255))),
    ((12, 14, 16, 20), ((0, 255, 80), (0, 255, 160), (0, 255, 255), (0, 180, 255))),
)


def crop_camera(camera: Camera, outline: np.ndarray, trunk: np.ndarray, fill: float = 0.92) -> Camera:
    """A camera at the same place, aimed at a person who fills it.

    `outline` (N, 2) are pixels that span the person, and `trunk` (2, 2) the middles of the hips and the shoulders.
    A person who lies or is upside down is turned upright.
    """
    rays, trunk_rays = (camera.position + camera.rays(pixels)[1] for pixels in (outline, trunk))
    crop = replace(camera, size=CROP_SIZE, focal=1.0, centre=(0.0, 0.0)).aimed(rays.mean(0) - camera.position)
    right, down = np.diff(crop.project(trunk_rays), axis=0)[0]
    if abs(lean := np.arctan2(right, -down)) > _UPRIGHT_WITHIN:
        crop = crop.aimed(-crop.rotation[2], lean)
    flat = crop.project(rays)
    crop = crop.aimed(crop.rays((flat.min(0) + flat.max(0)) / 2)[1])
    focal = fill * float((np.array(CROP_SIZE) / np.ptp(crop.project(rays), axis=0)).min())
    return replace(crop, focal=focal, centre=(CROP_SIZE[0] / 2, CROP_SIZE[1] / 2))


def hint_maps(rough_mask: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Which person is meant, (H / 4, W / 4, 4) uint8, from a mask (H, W) and landmarks (33, 2) in the crop."""
    skeleton = np.zeros((*rough_mask.shape, 3), np.uint8)
    steps = np.linspace(0, 1, 4)[:, None]
    for chain, colours in _STROKES:
        stops = np.c_[pixels[list(chain)].clip(-2000, 2000), colours]
        for start, end in zip(stops, stops[1:]):
            path = (start + steps * (end - start)).round().astype(int).tolist()
            for here, there in zip(path, path[1:]):
                cv2.line(skeleton, here[:2], there[:2], there[2:], 9)
    return cv2.resize(
        np.dstack([rough_mask, skeleton]), None, fx=1 / HINT_STEP, fy=1 / HINT_STEP, interpolation=cv2.INTER_AREA
    )


def landmark_vector(pixels: np.ndarray, points: np.ndarray, visibility: np.ndarray) -> np.ndarray:
    """The pose model's pixels (33, 2), view-frame points (33, 3) and visibility (33,) as one input, (198,)."""
    flat = ((pixels - np.array(CROP_SIZE) / 2) / CROP_SIZE[1] * 4).clip(-4, 4)
    return np.c_[flat, points * _POINT_SCALE, visibility].ravel().astype(np.float32)


def from_landmark_vector(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points (33, 3) and the visibility (33,) in a `landmark_vector`."""
    columns = vector.reshape(33, -1).astype(float)
    return columns[:, 2:5] / _POINT_SCALE, columns[:, 5]
