"""UVs cut like a sewing pattern: a front and a back piece for each part of the body."""

import igl
import numpy as np
import xatlas
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from ...body.fit import Fit
from ...cores import each
from ...mesh import Surface
from ..character import SkinnedMesh
from .flatten import clashes, flatten
from .parts import FOOT, HAND, HEAD, part_weights, sided

FACE_SCALE = 2.5  # Texels along a metre of face, for each along a metre of clothes.
HAND_SCALE = 1.3


def unwrap(mesh: SkinnedMesh, fit: Fit) -> np.ndarray:
    """UVs (F, 3, 2) in the unit square, v up, for a mesh in the fit's T-pose. No triangle is mirrored."""
    rest = mesh.rest
    parts, front = _panels(mesh, fit.body.rest_joints)
    touching = _touching(rest)
    middles = rest.vertices[rest.faces].mean(1)
    scalp_side = (parts == HEAD) & ~front & (middles[:, 0] < 0)  # Too round to lie flat in one piece.
    labels = _without_scraps(3 * sided(parts, middles) + front + 2 * scalp_side, touching, rest)
    places, islands = np.zeros(rest.faces.shape, complex), np.zeros(len(labels), int)
    halves = [np.flatnonzero((labels % 3 == 1) == side) for side in (False, True)]  # No piece lies in both.
    found = each(lambda at: _islands(Surface(rest.vertices, rest.faces[at]), labels[at], touching[at][:, at]), halves)
    for at, (flat, numbers) in zip(halves, found):
        places[at], islands[at] = flat, numbers + islands.max()
    islands = np.unique(islands, return_inverse=True)[1]
    scales = np.select([(parts == HEAD) & front, parts == HAND], [FACE_SCALE, HAND_SCALE], 1.0)
    return _packed(places * (np.bincount(islands, scales) / np.bincount(islands))[islands, None], islands)


def _islands(surface: Surface, labels: np.ndarray, touching: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each corner's place (F, 3) and each face's island (F,), from 1, for a surface that is cut between labels (F,)."""
    places, islands = np.zeros(surface.faces.shape, complex), np.zeros(len(labels), int)
    order = surface.vertices[surface.faces].mean(1) @ [0.3, 0.5, 0.8]
    # What a piece cannot hold without overlap (a handle, a ponytail, a finger's side) is cut out and tried alone.
    left = np.arange(len(labels))
    while len(left):
        joined = _joined(labels[left], touching[left][:, left])
        pieces = connected_components(joined, directed=False)[1].astype(np.int64)
        places[left] = flatten(Surface(surface.vertices, surface.faces[left]), pieces)
        islands[left] = pieces + islands.max() + 1
        bad = clashes(places[left], pieces, order[left])
        if len(left) == len(labels):  # A margin makes one island of faults that lie close together.
            bad |= joined @ bad > 0
        if bad.all():
            labels = np.arange(len(labels))
        left = left[bad]
    return places, islands


def _panels(mesh: SkinnedMesh, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each face's part (F,), and whether it is on the front (F,), which for hands and feet is the top."""
    rest, weights = mesh.rest, part_weights(mesh.weights)
    outward = rest.normals + 4 * (rest.vertices - mesh.weights @ joints)
    mean, values = rest.neighbour_mean(), np.c_[weights, outward[:, 1:]]
    for step in range(30):
        values = (values + 2 * (mean @ values)) / 3
        if step == 2:  # Any more would blur the two sides of a finger into one.
            fine = values[rest.faces, -2].sum(1)
    values = values[rest.faces].mean(1)
    parts = values[:, :-2].argmax(1)
    up, forward = values[:, -2:].T
    return parts, np.select([parts == HAND, parts == FOOT, parts == HEAD], [fine, up + 0.4, forward - 0.5], forward) > 0


def _touching(surface: Surface) -> sparse.csr_matrix:
    """The (F, F) matrix with a 1 for faces that share an edge."""
    across = igl.triangle_triangle_adjacency(surface.faces.astype(np.int64))[0]
    face, edge = np.nonzero(across >= 0)
    return sparse.csr_matrix((np.ones(len(face)), (face, across[face, edge])), (len(across),) * 2)


def _joined(labels: np.ndarray, touching: sparse.csr_matrix) -> sparse.csr_matrix:
    """The (F, F) matrix with a 1 for faces that touch and have equal labels (F,)."""
    first, second = touching.nonzero()
    same = labels[first] == labels[second]
    return sparse.csr_matrix((np.ones(same.sum()), (first[same], second[same])), touching.shape)


def _without_scraps(labels: np.ndarray, touching: sparse.csr_matrix, surface: Surface) -> np.ndarray:
    """Labels (F,) in which patches far smaller than their label's total have joined their neighbours."""
    pieces = connected_components(_joined(labels, touching), directed=False)[1]
    areas = np.linalg.norm(surface.area_vectors, axis=1)
    large = np.bincount(pieces, areas)[pieces] > 0.1 * np.bincount(labels, areas)[labels]
    nearest = dijkstra(touching, indices=np.flatnonzero(large), min_only=True, return_predecessors=True)[2]
    return np.where(nearest >= 0, labels[np.maximum(nearest, 0)], labels)


def _packed(places: np.ndarray, islands: np.ndarray) -> np.ndarray:
    """UVs (F, 3, 2) for flat triangles (F, 3) in islands (F,), which stay upright and keep their relative sizes."""
    points, corners = np.unique(1000 * places, return_inverse=True)  # In metres, xatlas would drop small triangles.
    atlas, options = xatlas.Atlas(), xatlas.PackOptions()
    flat = np.c_[points.real, points.imag].astype(np.float32)
    atlas.add_uv_mesh(flat, corners.reshape(-1, 3).astype(np.uint32), islands[:, None].astype(np.uint32))
    options.resolution, options.padding, options.bilinear = 200, 1, False  # It comes out at about 330 cells.
    options.rotate_charts = options.rotate_charts_to_axis = False
    options.bruteForce = True
    atlas.generate(pack_options=options)
    _, corners, uvs = atlas[0]
    return uvs[corners].astype(float) * (atlas.width, atlas.height) / max(atlas.width, atlas.height)
