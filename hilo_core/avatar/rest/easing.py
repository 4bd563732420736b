"""Spreads out skin weights that change so abruptly that a swinging limb would tear the mesh."""

import numpy as np
from scipy import sparse

from ...body.skeleton import JOINT, MOVES
from ...surface.smoothing import ramp
from ..character import SkinnedMesh
from .skirt import Fork

_SWINGING = [JOINT[name] for name in ("left_shoulder", "right_shoulder", "left_hip", "right_hip")]
_SWINGS = np.array([2.0, 2.0, 0.9, 0.9])  # How far a point a metre from each travels in ordinary motion, in metres.
_LIMBS = MOVES[_SWINGING].T.astype(np.float32)
_MOST_STRAIN = 1.3
_ROUNDS = 40


def face_strains(mesh: SkinnedMesh, joints: np.ndarray) -> np.ndarray:
    """For each T-posed face (F,), how far swinging limbs draw the ends of its edges apart, in their own lengths."""
    start, end = mesh.rest.faces.ravel(), mesh.rest.faces[:, [1, 2, 0]].ravel()
    shares = mesh.weights @ _LIMBS
    steps = np.abs(shares[start] - shares[end])
    mixed, strains = steps.sum(1) > 0.002, np.zeros(len(start))
    levers = _levers(mesh.rest.vertices[start[mixed]], mesh.rest.vertices[end[mixed]], joints)
    strains[mixed] = (steps[mixed] * levers).max(1)
    return strains.reshape(-1, 3).max(1)


def eased(mesh: SkinnedMesh, joints: np.ndarray, fork: Fork) -> np.ndarray:
    """New weights (V, 55) for a T-posed mesh. They change at armpits, crotch and hems, but not down the legs."""
    neighbours, weights = mesh.rest.neighbours(), mesh.weights.copy()
    shares = weights @ _LIMBS
    mixed = ((shares > 0.001) & (shares < 0.999)).any(1).astype(np.float32)
    for _ in range(3):
        mixed += neighbours @ mixed
    near, used = np.flatnonzero(mixed), np.flatnonzero(weights[mixed > 0].any(0))
    edges, points = sparse.triu(neighbours[near][:, near]), mesh.rest.vertices[near]
    pick = sparse.identity(len(near), np.float32, "csr")
    change = pick[edges.row] - pick[edges.col]
    on_leg = ramp(np.abs(points[:, 0]), 0.06, 0.1) * ramp(points[:, 1], fork.height, fork.height - 0.05)
    on_foot = ramp(points[:, 1] - joints[JOINT["left_ankle"], 1], 0.08, 0.03)
    share_out = (sparse.diags(0.15 * (1 - np.maximum(on_leg, on_foot))) @ change.T).tocsc().astype(np.float32)

    levers = (_levers(points[edges.row], points[edges.col], joints) / _MOST_STRAIN).astype(np.float32)
    values = weights[np.ix_(near, used)]
    for _ in range(_ROUNDS):
        excess = (np.abs(change @ (values @ _LIMBS[used])) * levers).T.copy().max(0)
        over = np.flatnonzero(excess > 1)
        steps = values[edges.row[over]] - values[edges.col[over]]
        values -= share_out[:, over] @ (steps * np.minimum(2 - 2 / excess[over, None], 1))
    weights[np.ix_(near, used)] = np.maximum(values, 0)
    return weights / weights.sum(1, keepdims=True)


def _levers(start: np.ndarray, end: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The strain (E, 4) of edges between points (E, 3), if one end followed each limb and the other did not."""
    travel = np.linalg.norm(start[:, None] - joints[_SWINGING], axis=2) * _SWINGS
    return travel / (np.linalg.norm(start - end, axis=1, keepdims=True) + 1e-3)
