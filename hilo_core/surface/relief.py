"""Restores the crispness that the networks average away from the normal maps."""

from dataclasses import replace

import cv2
import numpy as np

from ..cues.maps import PARTS, ClothMaps, Cues
from ..rotations import unit

_FOLD_SIZE = 0.02  # Metres. Relief finer than about this is a fold.
FOLD_GAIN = 2.0  # How much of it is added again: an unsure network predicts every fold too shallow.
_THICKNESS = {"skin": 0.0, "bottom": 0.005, "shoes": 0.002, "top": 0.012, "hair": 0.01}  # Metres.


def crisper(maps: ClothMaps, cues: Cues, pixel: float) -> ClothMaps:
    """The maps with deeper folds, and a step at each hem, collar and hairline. A pixel is `pixel` metres wide."""
    front = maps.normals[0] + relief(maps.normals[0], cues, pixel, FOLD_GAIN)
    return replace(maps, normals=np.stack([unit(front), maps.normals[1]]))


def relief(normals: np.ndarray, cues: Cues, pixel: float, gain: float) -> np.ndarray:
    """What to add (H, W, 3) to view-frame normals (H, W, 3): `gain` times their folds, and the steps between parts."""
    tilts, (left, top, width, height) = (
        np.zeros(normals.shape, np.float32),
        cv2.boundingRect((cues.mask > 0).view(np.uint8)),
    )
    if min(width, height) < 2:
        return tilts
    box = np.s_[top : top + height, left : left + width]
    normals, mask = normals[box].astype(np.float32), cues.mask[box].astype(np.float32)[..., None]
    folds = normals - unit(cv2.GaussianBlur(normals * mask, (0, 0), _FOLD_SIZE / pixel))
    # Towards the outline, what is left over is a limb's roundness.
    tilts[box] = folds * (gain * np.square(normals[..., 2:].clip(0, 1)))
    odds = np.square(np.square(cues.parts[box], dtype=np.float32)) + np.float32(1e-4)
    sums = odds @ np.array([(_THICKNESS.get(part, 0), part in _THICKNESS) for part in PARTS], np.float32)
    downward, rightward = np.gradient(sums[..., 0] / sums[..., 1], np.float32(pixel))
    tilts[box][..., :2] += np.dstack([-rightward, downward]) * normals[..., 2:]
    return tilts
