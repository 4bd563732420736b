"""Takes a closed mesh down to a triangle count, keeping it closed and manifold.

Each step moves a vertex onto a neighbour, so the vertices that stay keep their weights and UVs. Steps are ranked by
quadric error, and each round takes many that do not touch each other.
"""

import numpy as np
from scipy import sparse

from ..body.skeleton import JOINT, MOVES
from ..mesh import Surface
from ..rotations import unit
from .character import SkinnedMesh

_HEAD, _HANDS = MOVES[JOINT["head"]], MOVES[JOINT["left_wrist"]] | MOVES[JOINT["right_wrist"]]
_HEAD_CARE, _HAND_CARE = 30.0, 8.0  # How much more an error counts there.
_EVENNESS = 0.002  # The cost of sliding along the surface, against that of leaving it.
_BEND_LENGTH = 0.015  # Metres: times the weights' gradient, it adds to that cost where the skin bends.
_STRAIN_CARE = 0.3  # What is added to it where motion doubles an edge's length.
_ROUND_SHARE = 0.6  # The cheapest share of the vertices competes in a round.


def simplified(mesh: SkinnedMesh, count: int, strains: np.ndarray | float = 0.0) -> SkinnedMesh:
    """The mesh with `count` triangles, or one fewer if that is odd.

    Head, hands and joints keep the most, as do faces whose `strains` (F,) say that motion stretches them.
    """
    return _collapsed(mesh, count, _quadrics(mesh, strains), mesh.rest.faces)[0]


def lower_detail(mesh: SkinnedMesh, uvs: np.ndarray) -> tuple[SkinnedMesh, np.ndarray]:
    """The mesh with half the triangles, and its UVs (F, 3, 2) in the same atlas. Seams stay seams."""
    first, wedges = split_at_seams(mesh.rest.faces, uvs)
    points = uvs.reshape(-1, 2)[first]
    lower, wedges = _collapsed(
        mesh, len(wedges) // 2, _quadrics(mesh, 0.0), wedges, np.c_[points, np.zeros(len(points))]
    )
    return lower, points[wedges]


def split_at_seams(faces: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group corners that share a vertex and values (F, 3, C): each group's first corner, and the groups (F, 3)."""
    rows = np.c_[faces.ravel(), values.reshape(faces.size, -1)]
    order = np.lexsort(rows.T[::-1])
    starts = np.r_[True, (np.diff(rows[order], axis=0) != 0).any(1)]
    groups = np.empty(faces.size, int)
    groups[order] = starts.cumsum() - 1
    return order[starts], groups.reshape(-1, 3)


def _collapsed(
    mesh: SkinnedMesh, count: int, quadrics: np.ndarray, wedges: np.ndarray, atlas: np.ndarray | None = None
) -> tuple[SkinnedMesh, np.ndarray]:
    """`wedges` (F, 3) number the corners' UVs, which lie at `atlas` (W, 3). Returns those of the faces that stay."""
    vertices, faces = mesh.rest.vertices, mesh.rest.faces
    x, y, z = vertices.T
    terms = np.stack([x * x, y * y, z * z, 2 * x * y, 2 * x * z, 2 * y * z, 2 * x, 2 * y, 2 * z, np.ones_like(x)], 1)
    refused = np.zeros(faces.shape, bool)  # The step from this corner to the next was tried and would do harm.
    while (wanted := (len(faces) - count + 1) // 2) > 0 and not refused.all():
        start, end = faces.ravel(), faces[:, [1, 2, 0]].ravel()
        costs = np.einsum("ij,ij->i", quadrics.take(start, 0), terms.take(end, 0))
        steps = _apart(start, end, np.where(refused.ravel(), np.inf, costs), wanted)
        moved, rewedged, harmful = _try(steps, Surface(vertices, faces), wedges, atlas)
        refused.ravel()[steps[harmful]] = True
        steps = steps[~harmful][:wanted]
        quadrics += _sum_rows(end[steps], quadrics[start[steps]], len(vertices))
        changed = np.isin(faces, start[steps], kind="table")
        faces, wedges = np.where(changed, moved, faces), np.where(changed, rewedged, wedges)
        refused[changed.any(1)] = False
        keep = (faces != faces[:, [1, 2, 0]]).all(1)
        faces, wedges, refused = faces[keep], wedges[keep], refused[keep]
    used, faces = np.unique(faces, return_inverse=True)
    return SkinnedMesh(Surface(vertices[used], faces.reshape(-1, 3)), mesh.weights[used]), wedges


def _quadrics(mesh: SkinnedMesh, strains: np.ndarray | float) -> np.ndarray:
    """For each vertex, the coefficients (V, 10) of the cost of moving it to a point."""
    surface, weights = mesh.rest, mesh.weights
    areas = np.linalg.norm(surface.area_vectors, axis=1)
    normals = unit(surface.area_vectors)
    a, b, c = normals.T
    d = -np.einsum("ij,ij->i", normals, surface.vertices[surface.faces[:, 0]])
    planes = np.stack([a * a, b * b, c * c, a * b, a * c, b * c, a * d, b * d, c * d, d * d], 1) * areas[:, None]
    first, second = surface.faces[:, 0], surface.faces[:, 1]
    change = weights.take(first, 0) - weights.take(second, 0)
    lengths = np.linalg.norm(surface.vertices[first] - surface.vertices[second], axis=1)
    bend = np.einsum("ij,ij->i", change, change) * (_BEND_LENGTH / (lengths + 0.002)) ** 2
    by_face = np.c_[planes, areas * (_EVENNESS + bend + _STRAIN_CARE * np.minimum(strains, 2) ** 4)]
    by_vertex = np.sum([_sum_rows(corner, by_face, len(weights)) for corner in surface.faces.T], 0)
    points, ones = surface.vertices, np.ones_like(surface.vertices)
    slide = np.c_[ones, 0 * ones, -points, (points**2).sum(1)]
    care = 1 + weights @ (_HEAD_CARE * _HEAD + _HAND_CARE * _HANDS)
    return (by_vertex[:, :10] + by_vertex[:, 10:] * slide) * care[:, None]


def _sum_rows(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    return sparse.csc_matrix((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), (count, len(groups))) @ rows


def _apart(start: np.ndarray, end: np.ndarray, costs: np.ndarray, wanted: int) -> np.ndarray:
    """Cheap half-edges whose start vertices are not neighbours, cheapest first, and not many more than `wanted`."""
    count = start.max() + 1
    least, best = np.full(count, np.inf), np.zeros(count, int)
    np.minimum.at(least, start, costs)
    cheapest = np.flatnonzero(costs == least[start])
    best[start[cheapest]] = cheapest
    movable = np.count_nonzero(least < np.inf)
    entrants = np.argsort(least)[: min(int(np.ceil(_ROUND_SHARE * movable)), 4 * wanted + 200)]
    rank, chosen = np.full(count, count), np.zeros(count, bool)
    rank[entrants] = np.arange(len(entrants))
    for _ in range(4):
        rivals = (rank[start] < count) & (rank[end] < count)
        start, end = start[rivals], end[rivals]
        wins = rank < count
        wins[start[rank[start] > rank[end]]] = False
        chosen |= wins
        rank[wins] = rank[end[wins[start]]] = count
    return best[entrants[chosen[entrants]]]


def _try(
    steps: np.ndarray, surface: Surface, wedges: np.ndarray, atlas: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The faces and wedges (F, 3) if all steps were taken, and which steps would pinch, fold or cross a seam."""
    faces, count = surface.faces, len(surface.vertices)
    step_of = np.full(count, -1)
    step_of[faces.ravel()[steps]] = np.arange(len(steps))
    face, corner = np.nonzero(step_of[faces] >= 0)
    step, following, last = step_of[faces[face, corner]], (corner + 1) % 3, (corner + 2) % 3
    target = faces[steps // 3, (steps + 1) % 3][step]
    ahead, behind = faces[face, following], faces[face, last]
    gone = (ahead == target) | (behind == target)

    # The two faces that vanish say which of the target's wedges takes over from each of the moving vertex's.
    heir = np.full(wedges.max() + 1, -1)
    old, new = wedges[face, corner], wedges[face, np.where(ahead == target, following, last)]
    heir[old[gone]] = new[gone]
    bad = np.where(gone, heir[old] != new, heir[old] < 0)
    moved, rewedged = faces.copy(), wedges.copy()
    moved[face, corner], rewedged[face, corner] = target, heir[old]

    # Two of the edges to the target exist already. Any other that exists, or is made twice, would pinch the surface.
    keys = np.minimum(target, ahead) * count + np.maximum(target, ahead)
    fresh = ~gone & (ahead != faces[steps // 3, (steps + 2) % 3][step])
    start, end = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    edges = np.sort(np.r_[(start * count + end)[start < end], keys[fresh]])
    bad |= fresh & np.isin(keys, edges[1:][np.diff(edges) == 0])
    bad |= ~gone & _folds(surface.vertices, faces[face], moved[face])
    if atlas is not None:
        bad |= ~gone & _folds(atlas, wedges[face], rewedged[face])
    return moved, rewedged, (np.bincount(step, bad, len(steps)) > 0) | (len(faces) <= 4)


def _folds(points: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Whether each triangle (N, 3) turns over or becomes a sliver."""
    shapes = []
    for triangles in (before, after):
        first, second, third = (points.take(corner, 0) for corner in triangles.T)
        u, v = second - first, third - first
        size = np.einsum("ij,ij->i", u, u - v) + np.einsum("ij,ij->i", v, v) + 1e-30
        shapes.append(np.cross(u, v) / size[:, None])  # The normal, 0.87 long if equilateral and 0 if flat.
    was, now = (np.linalg.norm(shape, axis=1) for shape in shapes)
    return ((was > 0.01) & (np.einsum("ij,ij->i", *shapes) < 0.3 * was * now)) | (now < np.minimum(0.15, 0.7 * was))
