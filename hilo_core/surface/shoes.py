"""Draws the field's feet onto a shoemaker's last. A foot is a few pixels of the cues, and comes out as a lumpy sock."""

import numpy as np
from scipy.spatial import ConvexHull

from ..body.fit import Fit
from ..body.model import PosedBody
from ..body.skeleton import JOINT, MOVES, SIDES
from ..body.skinning import apply
from ..cues.maps import PARTS
from ..mesh import Surface
from .smoothing import ramp, relaxed

_UPPER, _SOLE = 0.002, 0.005  # Metres around the foot, and under it.
_TOE_CAP = 0.014  # Metres over the toes.
_WELT = 0.035  # Metres up the foot from which the sole takes its outline.
_ROOM = 0.4  # By how much of its own girth a shoe may be larger than the last.
_REACH = 0.28  # Metres from the ankle.


def with_shoes(surface: Surface, fit: Fit) -> Surface:
    """The surface with flat soles and whole toe caps, unless the feet are bare or under a gown."""
    body, vertices = fit.body, surface.vertices.copy()
    if not _shod(fit):
        return surface
    for side in SIDES:
        ankle = JOINT[f"{side}_ankle"]
        top, transform = body.rest_joints[ankle, 1], body.transforms[ankle]
        on_foot = (fit.model.weights @ MOVES[ankle] > 0.1) & (body.rest_vertices[:, 1] < top + 0.01)
        near = np.flatnonzero(np.linalg.norm(vertices - body.joints[ankle], axis=1) < _REACH)
        near = near[on_foot[fit.nearest_vertices(surface.vertices[near])[1]]]
        points = (vertices[near] - transform[:, 3]) @ transform[:, :3]
        moves = ramp(points[:, 1], top + 0.005, top - 0.025)[:, None] * (_lasted(points, body, on_foot) - points)
        vertices[near] = apply(transform, points + moves)
    far = ramp(np.linalg.norm(vertices - surface.vertices, axis=1), 0.006, 0.015)
    return relaxed(Surface(vertices, surface.faces), far, 3)


def _lasted(points: np.ndarray, body: PosedBody, on_foot: np.ndarray) -> np.ndarray:
    """Points (N, 3) at rest, moved onto or close to the convex hull of one foot (V,) and its sole."""
    skin = Surface(body.rest_vertices, body.surface.faces).subset(on_foot[body.surface.faces].all(1))
    floor, foot = skin.vertices[:, 1].min(), skin.vertices + _UPPER * skin.normals
    sole = foot[foot[:, 1] < floor + _WELT] * (1, 0, 1) + (0, floor - _SOLE, 0)
    cap = foot + np.outer(ramp(foot[:, 2] - foot[:, 2].max(), -0.1, -0.03), (0, _TOE_CAP, -_TOE_CAP / 2))
    normals, offsets = np.hsplit(ConvexHull(np.r_[foot, cap, sole]).equations, [3])
    # Rays run from a line along the foot. From one point, they would graze the toes.
    ends = sole[:, 2].min() + 0.04, sole[:, 2].max() - 0.05
    middles = [np.quantile(sole[np.abs(sole[:, 2] - end) < 0.02, 0], (0, 1)).mean() for end in ends]
    along = points[:, 2].clip(*ends)
    origins = np.c_[np.interp(along, ends, middles), np.full(len(along), floor + 0.012), along]
    sizes = ((points - origins) @ normals.T / -(origins @ normals.T + offsets.T)).max(1, initial=1e-3)
    wanted = 1 + _ROOM * np.tanh(np.maximum(sizes - 1, 0) / _ROOM)
    moved = np.maximum(origins + (points - origins) * (wanted / sizes)[:, None], (-np.inf, floor - _SOLE, -np.inf))
    return points + ramp(sizes, 3.0, 2.0)[:, None] * (moved - points)  # What is further off is a trouser leg.


def _shod(fit: Fit) -> bool:
    """Whether the photo shows neither mostly skin nor mostly a skirt where the feet are."""
    cues, body = fit.cues, fit.body
    feet = body.surface.vertices[body.rest_vertices[:, 1] < body.rest_joints[JOINT["left_ankle"], 1]]
    odds = cues.parts[cues.camera.cells(feet)].mean(0, dtype=float)
    skirt = cues.drape[cues.camera.cells(feet, cues.camera.size[1] // len(cues.drape))][:, 0] > 0
    return bool(odds[PARTS.index("skin")] < 3 * odds[PARTS.index("shoes")] + 0.05 and skirt.mean() < 0.5)
