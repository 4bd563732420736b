"""Gives the back normal map its folds and hems. The cloth network cannot know them, and predicts a smooth back."""

from dataclasses import replace

import cv2
import numpy as np

from ..body.fit import Fit
from ..body.skeleton import JOINT, MOVES
from ..body.skinning import apply, blend, unskin
from ..cues.crop import HINT_STEP
from ..cues.maps import PARTS, ClothMaps
from ..rotations import unit
from .relief import FOLD_GAIN, relief
from .smoothing import ramp

_CARRIED = 0.85  # How deep the back's folds are made, for the front's.
_ON_ARM = MOVES[JOINT["left_shoulder"]] | MOVES[JOINT["right_shoulder"]]


def with_back_photo(maps: ClothMaps, front: Fit, back: Fit) -> ClothMaps:
    """The maps with the folds and hems of a photo from behind, carried by the body from that pose into this one."""
    points, cues = _back_points(maps), back.cues
    nearest = front.nearest_vertices(points)[1]
    weights = front.model.weights[nearest]
    here, there = (blend(fit.body.transforms, weights) for fit in (front, back))
    points = apply(there, unskin(points, weights, front.body.transforms))
    cells = cues.camera.cells(points)
    # The image network says which place on the body a pixel shows, so an arm before the back leaves no mark.
    astray = cues.coordinates[cues.camera.cells(points, HINT_STEP)] - front.model.template[nearest]
    trust = ramp(np.linalg.norm(astray, axis=1), 0.14, 0.08) * cues.mask[cells]
    found = relief(cues.normals, cues, back.pixel, 1 + FOLD_GAIN)[cells] @ cues.camera.rotation
    return _tilted(maps, trust[:, None] * np.einsum("nij,nkj,nk->ni", here[..., :3], there[..., :3], found))


def with_folds_carried_round(maps: ClothMaps, fit: Fit) -> ClothMaps:
    """The maps with the front's folds and hems on the back too, each at its own level of the trunk or the limb."""
    points, cues, camera = _back_points(maps), fit.completed_cues, maps.camera
    nearest = fit.nearest_vertices(points)[1]
    middles, axes = (values[nearest] for values in _limb_axes(fit))
    across = unit(np.cross(axes, np.cross(camera.position - points, axes)))

    def mirrored(vectors: np.ndarray) -> np.ndarray:
        return vectors - 2 * across * np.einsum("ni,ni->n", vectors, across)[:, None]

    opposite, rest = middles + mirrored(points - middles), fit.model.template[nearest]
    cells = camera.cells(opposite)
    # Where one limb passes before another, the relief is their outlines. And only cloth has folds.
    steps = cv2.morphologyEx(maps.depths[0].astype(np.float32), cv2.MORPH_GRADIENT, np.ones((7, 7)))
    cloth = cues.parts[..., PARTS.index("top") :].astype(np.float32) @ np.ones(3, np.float32)
    usable = cv2.erode(cues.mask, np.ones((5, 5))) * cv2.dilate(cloth, np.ones((5, 5)))
    trust = _CARRIED * _like_the_front(rest) * usable[cells] * ramp(steps[cells] / fit.pixel, 18, 9)
    levels = fit.cues.coordinates[fit.cues.camera.cells(opposite, HINT_STEP)][:, 1]
    for astray in (levels - rest[:, 1], camera.to_view(opposite)[:, 2] - maps.depths[0][cells]):
        trust *= ramp(np.abs(astray), 0.14, 0.08)  # Something else lies before that place.
    found = relief(cues.normals, cues, fit.pixel, 1 + FOLD_GAIN)[cells] @ camera.rotation
    return _tilted(maps, trust[:, None] * mirrored(found))


def _back_points(maps: ClothMaps) -> np.ndarray:
    """The back's world points (N, 3) at the person's pixels."""
    shown, camera = maps.mask > 0.5, maps.camera
    origins, rays = camera.rays(np.argwhere(shown)[:, ::-1] + 0.5)
    return origins + rays * (maps.depths[1][shown] / (rays @ camera.rotation[2]))[:, None]


def _tilted(maps: ClothMaps, tilts: np.ndarray) -> ClothMaps:
    """The maps with world vectors (N, 3) added to the back's normals at the person's pixels."""
    shown, normals = maps.mask > 0.5, maps.normals.copy()
    normals[1][shown] = unit(normals[1][shown] + tilts @ maps.camera.rotation.T)
    return replace(maps, normals=normals)


def _limb_axes(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """For each vertex of the body, a world point (V, 3) on the axis of its limb or the trunk, and that axis (V, 3)."""
    weights, body = fit.model.weights, fit.body
    # The spine's joints lie far behind the middle of the trunk.
    pieces = (body.rest_vertices[::4][share >= share.max() / 3] for share in weights[::4].T)
    middles = np.array([(piece.min(0) + piece.max(0)) / 2 for piece in pieces])
    axes = np.where(_ON_ARM[:, None], body.transforms[..., 0], body.transforms[..., 1])
    return weights @ apply(body.transforms, middles), unit(weights @ axes)


def _like_the_front(rest: np.ndarray) -> np.ndarray:
    """How alike (N,) clothes are at the template's points (N, 3) and opposite them: not at the chest or the fly."""
    across, up = np.abs(rest[:, 0]), rest[:, 1]
    chest = ramp(up, 0.17, 0.24) * ramp(across, 0.21, 0.16)
    fly = ramp(across, 0.09, 0.04) * ramp(np.abs(up + 0.12), 0.12, 0.07)
    return (1 - chest) * (1 - fly) * ramp(up, -0.88, -0.85) * ramp(across, 0.68, 0.65)
