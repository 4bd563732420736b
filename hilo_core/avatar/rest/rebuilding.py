"""Joins the cover and its lining into one skinned mesh, and gives it back the dense surface's detail."""

import numpy as np
from scipy.spatial import KDTree

from ...body.model import PosedBody
from ...body.skinning import apply, blend, skin
from ...cores import CORES, side_by_side
from ...mesh import Surface, interpolate, join
from ...rays import RayCaster
from ...rotations import unit
from ...surface.smoothing import ramp
from ..character import SkinnedMesh
from .closing import closed
from .cover import leg_sides, turned_back, unposed_cover
from .easing import eased
from .lining import lining
from .skirt import find_fork

_PATCH = 0.014  # Metres: the spacing of the mesh on which parts and weights are worked out.
_PULL = 0.015  # Metres: the farthest that a vertex is drawn to the dense surface.


def t_posed(dense: Surface, body: PosedBody, weights: np.ndarray, cell: float) -> SkinnedMesh:
    """A closed mesh in the model frame, with edges of about `cell` metres and stumps for hands.

    `weights` (V, 55) are the body's. The result's may have more than four joints to a vertex.
    """
    clothed = RayCaster(_clustered(dense, _PATCH))
    fork = find_fork(clothed, body)
    cover = unposed_cover(clothed, body, weights, fork)
    pieces = join([Surface(cover.vertices, cover.faces), lining(cover, clothed, body, weights, fork)])
    surface = closed(pieces, cell)

    used = np.flatnonzero(np.bincount(pieces.faces.ravel()))
    distances, nearest = KDTree(pieces.vertices[used], balanced_tree=False).query(surface.vertices, 3, workers=CORES)
    bound = np.concatenate([cover.weights, weights], dtype=np.float32)
    bound = interpolate(bound, used[nearest], unit(1 / (distances + 0.002) ** 0.5).astype(np.float32) ** 2)
    seen = (used[nearest] < len(cover.vertices)).mean(1) * ramp(distances[:, 0], 2 * _PATCH, _PATCH)
    mean = surface.neighbour_mean().astype(np.float32)
    bound, seen = mean @ (mean @ bound), ramp(mean @ (mean @ (mean @ seen)), 0.5, 1)

    vertices = mean @ surface.vertices  # Evens out marching cubes' slivers.
    for _ in range(6):  # Where no surface was seen, iron out the joins without shrinking.
        for step in (0.9, -0.75):
            vertices = vertices + (step * (1 - seen))[:, None] * (mean @ vertices - vertices)
    vertices = vertices - fork.spread(vertices[:, 1], leg_sides(bound))
    posed = skin(vertices, bound, body.transforms)
    mesh = SkinnedMesh(Surface(vertices, surface.faces), bound)
    bound, tree = side_by_side(
        lambda: eased(mesh, body.rest_joints, fork), lambda: KDTree(dense.vertices, balanced_tree=False)
    )
    blended = blend(body.transforms, bound)
    drift = posed - apply(blended, vertices)
    vertices += turned_back(seen[:, None] * drift.clip(-_PULL, _PULL), blended)
    vertices = _drawn_onto(dense, tree, Surface(vertices, surface.faces), blended, seen)
    return SkinnedMesh(Surface(vertices, surface.faces), bound)


def _clustered(surface: Surface, cell: float) -> Surface:
    """A lighter, even mesh with one vertex for each grid cell that the surface crosses. It need not be manifold."""
    cells = ((surface.vertices - surface.vertices.min(0)) / cell).astype(int)
    _, cluster, counts = np.unique(np.ravel_multi_index(tuple(cells.T), cells.max(0) + 1), False, True, True)
    faces = cluster[surface.faces]
    vertices = np.stack([np.bincount(cluster, axis) / counts for axis in surface.vertices.T], 1)
    return Surface(vertices, faces).subset((faces != faces[:, [1, 2, 0]]).all(1))


def _drawn_onto(dense: Surface, tree: KDTree, rest: Surface, blended: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Rest vertices (V, 3), moved by their share (V,) of the way that lays them on `dense` when they are posed."""
    posed = Surface(apply(blended, rest.vertices), rest.faces)
    distances, nearest = tree.query(posed.vertices, workers=CORES)
    normals = dense.normals[nearest]
    gaps = np.einsum("ni,ni->n", dense.vertices[nearest] - posed.vertices, normals)
    shares = shares * ramp(distances, _PULL, _PULL / 2) * ramp(np.einsum("ni,ni->n", normals, posed.normals), 0.2, 0.7)
    return rest.vertices + turned_back((shares * gaps)[:, None] * normals, blended)
