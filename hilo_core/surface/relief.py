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
    normals, mask = normals.astype(np.float32), cues.mask.astype(np.float32)[..., None]
    folds = normals - unit(cv2.GaussianBlur(normals * mask, (0, 0), _FOLD_SIZE / pixel))
    folds *= np.clip(normals[..., 2:], 0, 1) ** 2  # Towards the outline, what is left over is a limb's roundness.
    odds = cues.parts[..., [PARTS.index(part) for part in _THICKNESS]].astype(np.float32) ** 4 + 1e-4
    downward, rightward = np.gradient(odds @ list(_THICKNESS.values()) / odds.sum(-1), pixel)
    return gain * folds + np.dstack([-rightward, downward, 0 * downward]) * normals[..., 2:]
