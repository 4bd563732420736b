"""Lays pieces of a mesh flat. Points of the plane are complex numbers."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ...mesh import Surface
from ...rays import RayCaster
from ...rotations import unit

RIGIDITY = 0.3  # 0 keeps angles, which lets noses and fingers shrink; 1 keeps lengths, which folds them over.
THINNEST = 0.0015  # Metres. Slivers are flattened as if they were this wide.


def flatten(surface: Surface, pieces: np.ndarray) -> np.ndarray:
    """Each corner's place (F, 3) in metres, upright, with every piece (F,) on its own about the origin."""
    _, points = np.unique(pieces[:, None] * len(surface.vertices) + surface.faces, return_inverse=True)
    points = points.reshape(-1, 3)
    corners = surface.vertices[surface.faces]
    slopes = _slopes(corners)
    rows = np.arange(0, points.size + 1, 3)
    shear = sparse.csr_matrix((slopes.ravel(), points.ravel(), rows))  # Zero where a triangle keeps its angles.
    turn = shear.conj()  # Its rotation and scale.
    system = turn.T @ shear + RIGIDITY * shear.T @ turn + 1e-8 * sparse.identity(shear.shape[1])
    solver = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    true_size = np.abs((slopes.conj() * _laid_out(corners)).sum(1))
    turns = (slopes.conj() * _projected(surface, pieces)).sum(1)
    for _ in range(5):
        places = solver.solve(RIGIDITY * (shear.T @ (true_size * np.exp(1j * np.angle(turns)))))
        turns = turn @ places
    return _untangled(places, points)[points]


def clashes(places: np.ndarray, pieces: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Which triangles (F, 3) are turned over, or overlap one of their piece (F,) that is higher in `order` (F,)."""
    bad = areas(places) <= 0
    side = int(np.sqrt(pieces.max())) + 1
    apart = places + (pieces % side + 1j * (pieces // side))[:, None] * 2.1 * np.abs(places).max()
    heights = np.argsort(np.argsort(order)) / len(order)
    stacked = np.stack([apart.real, apart.imag, heights[:, None].repeat(3, 1)], -1)[~bad]
    kept = np.flatnonzero(~bad)
    caster = RayCaster(Surface(stacked.reshape(-1, 3), np.arange(stacked.size // 3).reshape(-1, 3)))
    probes = np.r_[0.02 + 0.94 * np.eye(3), 0.48 - 0.44 * np.eye(3)] @ stacked  # Just inside the corners and edges.
    step = np.array([0, 0, 0.5 / len(order)])
    bad[kept] = caster.blocked(probes + step, unit(step)).any(1)
    bad[kept[caster.cast(probes - step, np.broadcast_to(-unit(step), probes.shape)).faces]] = True
    return bad


def areas(places: np.ndarray) -> np.ndarray:
    """The signed areas (F,) of triangles (F, 3)."""
    return ((places[:, 1] - places[:, 0]).conj() * (places[:, 2] - places[:, 0])).imag / 2


def _laid_out(corners: np.ndarray) -> np.ndarray:
    """Each triangle (F, 3, 3) alone in the plane, (F, 3)."""
    first, second, third = (((np.roll(corners, -1, 1) - corners) ** 2).sum(2) + THINNEST**2).T
    along = (first + third - second) / (2 * np.sqrt(first))
    return np.stack([0 * first, np.sqrt(first), along + 1j * np.sqrt(third - along**2)], 1)


def _slopes(corners: np.ndarray) -> np.ndarray:
    """The gradient (F, 3) of each corner's weight across its triangle, times the root of the area."""
    flat = _laid_out(corners)
    return 1j * (np.roll(flat, 1, 1) - np.roll(flat, -1, 1)) / np.sqrt(areas(flat))[:, None]


def _projected(surface: Surface, pieces: np.ndarray) -> np.ndarray:
    """The corners (F, 3) as seen from the side that their piece faces."""
    facing = unit(np.stack([np.bincount(pieces, axis) for axis in surface.area_vectors.T], 1))
    right = unit(np.cross(np.where(np.abs(facing[:, 1:2]) < 0.7, [0, 1, 0], [0, 0, -1]), facing))
    return np.einsum("fci,fi->fc", surface.vertices[surface.faces], (right + 1j * np.cross(facing, right))[pieces])


def _untangled(places: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move the corners of upturned triangles towards the middle of their neighbours."""
    mean = Surface(places, points).neighbour_mean()
    for _ in range(12):
        stuck = np.unique(points[areas(places[points]) <= 0])
        places[stuck] += 0.5 * (mean[stuck] @ places - places[stuck])
    return places
