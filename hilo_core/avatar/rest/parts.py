"""Tells which part of the body each vertex of a clothed surface covers."""

import numpy as np
from scipy.spatial import KDTree

from ...body.model import PosedBody
from ...body.skeleton import JOINT, JOINT_COUNT, MOVES, SIDES
from ...rays import RayCaster
from ...rotations import unit
from .diffusion import diffused

# Parts are what can press against each other. Each starts at a joint and runs up to the next part.
_STARTS = [JOINT["pelvis"]] + [JOINT[f"{s}_{name}"] for name in ("hip", "knee", "shoulder", "elbow") for s in SIDES]
PART_OF_JOINT = np.array([np.flatnonzero(MOVES[_STARTS, joint])[-1] for joint in range(JOINT_COUNT)])
LEG_SIDE = np.array([0, 1, -1, 1, -1, 0, 0, 0, 0])  # For each part: 1 on the left leg, -1 on the right.
IS_ARM = np.arange(len(_STARTS)) > 4

_NEAR = 0.03  # Metres from the body at which a vertex's own evidence counts half.
_CREASE = 0.06  # Metres: a valley of this radius passes a third as much as a flat surface does.


def part_shares(weights: np.ndarray) -> np.ndarray:
    """Skin weights (V, 55) summed by part, (V, 9)."""
    return weights @ np.eye(len(_STARTS))[PART_OF_JOINT]


def covered_parts(clothed: RayCaster, body: PosedBody, weights: np.ndarray) -> np.ndarray:
    """The part (N,) under each clothed vertex.

    Nearness would give a skirt to the hand that hangs beside it. So each vertex looks straight inwards instead, and
    what they see is pooled along the surface, though hardly across the valleys where two parts meet.
    """
    surface = clothed.surface
    depth, corners, facing = reach(RayCaster(body.surface), surface.vertices, -surface.normals)
    thickness, _, _ = reach(clothed, surface.vertices - 0.003 * surface.normals, -surface.normals)
    pokes_out = facing > 0  # The ray started inside the body, and left it on the far side.
    confidence = np.where(pokes_out, 0.5, -facing * (depth < thickness) / (1 + (depth / _NEAR) ** 2))
    edges = surface.neighbours().tocoo()
    step, turn = (values[edges.row] - values[edges.col] for values in (surface.vertices, surface.normals))
    curvature = np.einsum("ni,ni->n", step, turn) / (np.einsum("ni,ni->n", step, step) + 1e-12)
    edges.data = np.exp(np.clip(_CREASE * curvature, -4, 0))
    return diffused(edges, part_shares(weights)[corners], 0.3 * confidence).argmax(1)


def nearest_in_part(points: np.ndarray, parts: np.ndarray, body: PosedBody, weights: np.ndarray) -> np.ndarray:
    """For each point (N, 3), the nearest body vertex (N,) that its part (N,) has a share in."""
    nearest = np.zeros(len(points), int)
    for part, shares in enumerate(part_shares(weights).T):
        members = np.flatnonzero(shares > 0.1)
        tree = KDTree(body.surface.vertices[members], balanced_tree=False)
        nearest[parts == part] = members[tree.query(points[parts == part])[1]]
    return nearest


def reach(caster: RayCaster, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For rays (N, 3): the distance to the mesh (inf for a miss), the vertex there, and the cosine with its face's
    normal, which is positive where the ray leaves the mesh and 0 for a miss. All are (N,)."""
    hits = caster.cast(origins, directions)
    distances, vertices = np.full(len(origins), np.inf), np.zeros(len(origins), int)
    distances[hits.mask] = np.linalg.norm(hits.blend(caster.surface.vertices) - origins[hits.mask], axis=1)
    vertices[hits.mask] = hits.corners[np.arange(len(hits.faces)), hits.weights.argmax(1)]
    cosines = np.einsum("ni,ni->n", unit(caster.surface.area_vectors[hits.faces]), directions[hits.mask])
    return distances, vertices, hits.scatter(cosines)
