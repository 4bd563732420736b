"""Restores the crispness that the networks average away from the normal maps."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import cKDTree

from ..body.fit import Fit
from ..body.skinning import apply, blend, unskin
from ..cues.crop import HINT_STEP
from ..cues.maps import PARTS, ClothMaps, Cues
from ..rotations import unit
from .smoothing import ramp

_FOLD_SIZE = 0.02  # Metres. Relief finer than about this is a fold.
_FOLD_GAIN = 2.0  # How much of it is added again: an unsure network predicts every fold too shallow.
_THICKNESS = {"skin": 0.0, "bottom": 0.005, "shoes": 0.002, "top": 0.012, "hair": 0.01}  # Metres.


def crisper(maps: ClothMaps, cues: Cues, pixel: float) -> ClothMaps:
    """The maps with deeper folds, and a step at each hem, collar and hairline. A pixel is `pixel` metres wide."""
    front = maps.normals[0] + _relief(maps.normals[0], cues, pixel, _FOLD_GAIN)
    return replace(maps, normals=np.stack([unit(front), maps.normals[1]]))


def with_back_photo(maps: ClothMaps, front: Fit, back: Fit) -> ClothMaps:
    """The maps with the folds and hems of a photo from behind, carried by the body from that pose into this one."""
    shown, camera, cues = maps.mask > 0.5, maps.camera, back.cues
    origins, rays = camera.rays(camera.pixels()[shown])
    points = origins + rays * (maps.depths[1][shown] / (rays @ camera.rotation[2]))[:, None]
    nearest = cKDTree(front.body.surface.vertices).query(points, eps=0.5)[1]
    weights = front.model.weights[nearest]
    here, there = (blend(fit.body.transforms, weights) for fit in (front, back))
    pixels = cues.camera.project(apply(there, unskin(points, weights, front.body.transforms)))
    columns, rows = pixels.clip(0, np.subtract(cues.camera.size, 1)).astype(int).T
    # The image network says which place on the body a pixel shows, so an arm before the back leaves no mark.
    astray = cues.coordinates[rows // HINT_STEP, columns // HINT_STEP] - front.model.template[nearest]
    trust = ramp(np.linalg.norm(astray, axis=1), 0.14, 0.08) * cues.mask[rows, columns]
    found = _relief(cues.normals, cues, back.pixel, 1 + _FOLD_GAIN)[rows, columns] @ cues.camera.rotation
    found = np.einsum("nij,nkj,nk->ni", here[..., :3], there[..., :3], found) @ camera.rotation.T
    normals = maps.normals.copy()
    normals[1][shown] = unit(normals[1][shown] + trust[:, None] * found)
    return replace(maps, normals=normals)


def _relief(normals: np.ndarray, cues: Cues, pixel: float, gain: float) -> np.ndarray:
    """What to add (H, W, 3) to view-frame normals (H, W, 3): `gain` times their folds, and the steps between parts."""
    normals, mask = normals.astype(np.float32), cues.mask.astype(np.float32)[..., None]
    folds = normals - unit(cv2.GaussianBlur(normals * mask, (0, 0), _FOLD_SIZE / pixel))
    folds *= np.clip(normals[..., 2:], 0, 1) ** 2  # Towards the outline, what is left over is a limb's roundness.
    odds = cues.parts[..., [PARTS.index(part) for part in _THICKNESS]].astype(np.float32) ** 4 + 1e-4
    downward, rightward = np.gradient(odds @ list(_THICKNESS.values()) / odds.sum(-1), pixel)
    return gain * folds + np.dstack([-rightward, downward, 0 * downward]) * normals[..., 2:]
