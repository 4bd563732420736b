"""From the dense surface to a skinned game mesh in the T-pose."""

from dataclasses import replace

import igl
import numpy as np
from scipy.spatial import KDTree

from ..body.fit import Fit
from ..body.model import PosedBody
from ..body.skeleton import JOINT, JOINT_COUNT, MOVES
from ..cores import CORES
from ..mesh import Surface
from ..surface.graft import grafted
from ..surface.smoothing import ramp
from .character import SkinnedMesh
from .rest.cover import past_wrist
from .rest.easing import face_strains
from .rest.rebuilding import t_posed
from .simplify import simplified

_CELLS_AREA = 3.0  # Square metres for a cell to each triangle asked for, which gives about twice as many.
_CELLS = (0.006, 0.013)  # Metres: the finest and the coarsest grid. Below the coarsest, wrists would thin away.


def rigged(dense: Surface, fit: Fit, triangles: int) -> SkinnedMesh:
    """The game mesh in the fit's model frame, with `triangles` faces. Posed as the fit is, it lies on `dense`."""
    body, weights = fit.body_with_face, fit.model.weights.astype(np.float32)
    cell = float(np.clip(np.sqrt(_CELLS_AREA / triangles), *_CELLS))
    mesh = t_posed(dense, body, _fingers_fixed(weights), cell)
    mesh = _with_hands_and_face(mesh, body, weights)
    while len(mesh.rest.faces) < triangles:
        mesh = _subdivided(mesh)
    mesh = simplified(mesh, triangles, face_strains(mesh, body.rest_joints))
    return replace(mesh, weights=_four_strongest(mesh.weights))


def _fingers_fixed(weights: np.ndarray) -> np.ndarray:
    """Weights (V, 55) with the fingers' shares given to the wrists, as no clothes follow a finger."""
    owners = np.arange(JOINT_COUNT)
    for wrist in (JOINT["left_wrist"], JOINT["right_wrist"]):
        owners[MOVES[wrist]] = wrist
    return weights @ np.eye(JOINT_COUNT, dtype=np.float32)[owners]


def _with_hands_and_face(mesh: SkinnedMesh, body: PosedBody, weights: np.ndarray) -> SkinnedMesh:
    """The mesh with the body's own hands and face. The hands keep the body's weights."""
    at_rest = Surface(body.rest_vertices, body.surface.faces)
    still = np.tile(np.eye(3, 4), (JOINT_COUNT, 1, 1))
    surface = grafted(mesh.rest, replace(body, surface=at_rest, joints=body.rest_joints, transforms=still))
    bound = mesh.weights[KDTree(mesh.rest.vertices, balanced_tree=False).query(surface.vertices, workers=CORES)[1]]
    shares = ramp(past_wrist(surface.vertices, body), -0.06, -0.02)[:, None]
    hands = shares[:, 0] > 0
    nearest = KDTree(at_rest.vertices, balanced_tree=False).query(surface.vertices[hands])[1]
    bound[hands] += shares[hands] * (weights[nearest] - bound[hands])
    return SkinnedMesh(surface, bound)


def _subdivided(mesh: SkinnedMesh) -> SkinnedMesh:
    halve, faces = igl.upsample_matrix(mesh.rest.faces, len(mesh.weights))
    return SkinnedMesh(Surface(halve @ mesh.rest.vertices, faces), (halve @ mesh.weights).astype(np.float32))


def _four_strongest(weights: np.ndarray) -> np.ndarray:
    """Lowering all by the fifth strongest, unlike dropping it, leaves no step where the fourth and fifth swap."""
    fifth = np.maximum(np.partition(weights, -5)[:, -5:-4], 0.002)
    weights = np.maximum(weights - fifth, 0)
    return weights / weights.sum(1, keepdims=True)
