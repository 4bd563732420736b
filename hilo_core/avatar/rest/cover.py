"""Binds a clothed surface to the body, cuts it where parts touch, and takes it to the T-pose."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...body.model import PosedBody
from ...body.skeleton import JOINT, MOVES
from ...body.skinning import apply, blend
from ...mesh import Surface
from ...rays import RayCaster
from ...surface.smoothing import grown, ramp, touching
from .diffusion import diffused
from .parts import IS_ARM, LEG_SIDE, PART_OF_JOINT, covered_parts, nearest_in_part
from .skirt import Fork

_GAP = 0.03  # Metres: an edge between two parts that would grow by this much is a weld.
_CUFF = 0.01  # Metres past the wrist, where the body's own hand takes over.
_SLIT = 0.05  # Metres above the ankles. Below that a skirt is slit, or it would tie the feet together.
_BY_HAND, _BY_JAW = 0.02, 0.04  # Metres.
_BLUR = 0.008  # Metres over which weights are blurred on the skin. It grows with the distance from the skin.
_SKIRT_BLUR = 0.08


@dataclass(frozen=True)
class Cover:
    """An evenly meshed clothed surface in the T-pose with the legs spread. It is open where `sound` is false."""

    vertices: np.ndarray  # (N, 3)
    faces: np.ndarray  # (F, 3), those with three sound corners.
    sound: np.ndarray  # (N,) false at welds and hands.
    parts: np.ndarray  # (N,)
    weights: np.ndarray  # (N, J)


def unposed_cover(clothed: RayCaster, body: PosedBody, weights: np.ndarray, fork: Fork) -> Cover:
    """`weights` (V, 55) are the body's."""
    surface = clothed.surface
    parts = covered_parts(clothed, body, weights)
    nearest = nearest_in_part(surface.vertices, parts, body, weights)
    anchors, bound = body.rest_vertices[nearest], weights[nearest]
    distances = np.linalg.norm(surface.vertices - body.surface.vertices[nearest], axis=1)
    rough = _unposed(surface.vertices, anchors, bound, body)
    rough += fork.spread(rough[:, 1], LEG_SIDE[parts])

    bare_leg = distances < np.interp(rough[:, 1] - fork.height, (-0.04, -0.03, 0.03, 0.04), (0.035, 0.02, 0.02, 0))
    in_skirt = fork.skirt & ~IS_ARM[parts] & ~bare_leg & (anchors[:, 1] < 0)
    whole = in_skirt & (rough[:, 1] > body.rest_joints[JOINT["left_ankle"], 1] + _SLIT)
    marked = _by_a_hand(surface.vertices, anchors, body) | _left_by_the_jaw(surface.vertices, rough, body, weights)
    sound = ~grown(surface, _welded(surface, rough, parts, whole) | marked)
    sound &= past_wrist(anchors, body) < _CUFF
    faces = surface.faces[~touching(surface, ~sound)]

    blur = _BLUR + 0.7 * distances + _SKIRT_BLUR * in_skirt * ramp(anchors[:, 1], 0, -0.2)
    area = np.linalg.norm(surface.area_vectors, axis=1).sum() / len(parts)
    used = np.flatnonzero(bound[sound].any(0))
    smooth = diffused(Surface(rough, faces).neighbours(), np.c_[anchors, bound[:, used]], 2 * area / blur**2)
    bound = np.zeros_like(bound)
    bound[:, used] = smooth[:, 3:]
    vertices = _unposed(surface.vertices, smooth[:, :3], bound, body)
    return Cover(vertices + fork.spread(vertices[:, 1], leg_sides(bound)), faces, sound, parts, bound)


def _welded(surface: Surface, unposed: np.ndarray, parts: np.ndarray, skirt: np.ndarray) -> np.ndarray:
    """Which vertices (N,) have a neighbour in another part that leaves them at rest. Only arms part from a skirt."""
    start, end = surface.faces.ravel(), surface.faces[:, [1, 2, 0]].ravel()
    at_arm = IS_ARM[parts[start]] | IS_ARM[parts[end]]
    across = (parts[start] != parts[end]) & (at_arm | ~(skirt[start] | skirt[end]))
    start, end = start[across], end[across]
    before, after = (np.linalg.norm(points[start] - points[end], axis=1) for points in (surface.vertices, unposed))
    return np.isin(np.arange(len(parts)), start[after - before > _GAP])


def _by_a_hand(points: np.ndarray, anchors: np.ndarray, body: PosedBody) -> np.ndarray:
    """Which posed points (N, 3) lie close to a hand without being on its arm. Fingers leave their marks there."""
    close = np.zeros(len(points), bool)
    for sign in (1, -1):
        hand = (past_wrist(body.rest_vertices, body) > _CUFF) & (sign * body.rest_vertices[:, 0] > 0)
        distances, _ = KDTree(body.surface.vertices[hand]).query(points, distance_upper_bound=_BY_HAND)
        close |= (distances < _BY_HAND) & (sign * anchors[:, 0] < body.rest_joints[JOINT["left_elbow"], 0])
    return close


def _left_by_the_jaw(points: np.ndarray, unposed: np.ndarray, body: PosedBody, weights: np.ndarray) -> np.ndarray:
    """Which posed points (N, 3) lie by the face, but not once they are unposed: a chin's print on a collar."""
    ears = body.rest_joints[JOINT["head"], 2]
    face = np.flatnonzero((weights @ MOVES[JOINT["head"]] > 0.8) & (body.rest_vertices[:, 2] > ears))
    before, nearest = KDTree(body.surface.vertices[face]).query(points, distance_upper_bound=_BY_JAW)
    after = np.linalg.norm(unposed - body.rest_vertices[face[nearest % len(face)]], axis=1)
    return after - before > _GAP / 2


def past_wrist(points: np.ndarray, body: PosedBody) -> np.ndarray:
    """How far T-posed points (N, 3) lie beyond the wrists, (N,)."""
    return np.abs(points[:, 0]) - body.rest_joints[JOINT["left_wrist"], 0]


def leg_sides(weights: np.ndarray) -> np.ndarray:
    """From 1 where skin weights (N, 55) follow the left leg to -1 where they follow the right, (N,)."""
    return weights @ LEG_SIDE[PART_OF_JOINT]


def turned_back(vectors: np.ndarray, blended: np.ndarray) -> np.ndarray:
    """Posed vectors (N, 3) at rest, given their blended transforms (N, 3, 4).

    The true inverse explodes at a sharply bent joint. This is one Newton step towards it from the transpose: exact
    for a rotation, and never more than 9% longer than the vector.
    """
    matrices = blended[..., :3]
    first = np.einsum("nji,nj->ni", matrices, vectors)
    return 2 * first - np.einsum("nji,nj->ni", matrices, np.einsum("nij,nj->ni", matrices, first))


def _unposed(points: np.ndarray, anchors: np.ndarray, weights: np.ndarray, body: PosedBody) -> np.ndarray:
    """Posed points (N, 3) at rest, each placed relative to a nearby point at rest."""
    blended = blend(body.transforms, weights)
    return anchors + turned_back(points - apply(blended, anchors), blended)
