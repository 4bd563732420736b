"""Cuts faces out of a closed mesh, and closes it again."""

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay

from ..mesh import Surface
from .smoothing import faired, touching

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def cut_away(surface: Surface, drop: np.ndarray) -> Surface:
    """The closed mesh that is left without the faces `drop` (F,), with a soap film over each hole."""
    drop, rims = _rims(surface, drop)
    vertices, faces = surface.vertices.copy(), [surface.faces[~drop]]
    count = len(vertices)
    for rim in rims:
        for _ in range(3):  # The rim follows edges, so it starts as a zigzag.
            vertices[rim] = (vertices[np.roll(rim, 1)] + 2 * vertices[rim] + vertices[np.roll(rim, -1)]) / 4
        disc = _disc(len(rim))
        added = disc.max() + 1 - len(rim)
        faces.append(np.r_[rim, count : count + added][disc])
        count += added
    closed = Surface(np.pad(vertices, ((0, count - len(vertices)), (0, 0))), np.concatenate(faces))
    return faired(closed, np.arange(count) >= len(vertices), 1).compacted()


def _rims(surface: Surface, drop: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Widen the holes until no vertex lies twice on a rim. Gives their faces (F,) and each rim's vertices in order."""
    count = len(surface.vertices)
    while True:
        # The kept side's edges, reversed, give the same rims. Take the side with fewer faces.
        faces = surface.faces[drop] if drop.mean() < 0.5 else surface.faces[~drop, ::-1]
        edges = sparse.csr_matrix((np.ones(faces.size), (faces.ravel(), faces[:, [1, 2, 0]].ravel())), (count, count))
        unpaired = (edges - edges.T).maximum(0)
        pinched = unpaired @ np.ones(count) > 1
        if not pinched.any():
            break
        drop = drop | touching(surface, pinched)
    following = dict(zip(*unpaired.nonzero()))
    rims = []
    while following:
        rim = [next(iter(following))]
        while (vertex := following.pop(rim[-1])) != rim[0]:
            rim.append(vertex)
        rims.append(np.array(rim))
    return drop, rims


def _disc(count: int) -> np.ndarray:
    """Even triangles (F, 3) over a disc whose first `count` vertices are its rim, counter-clockwise.

    No edge of a Delaunay triangulation cuts across from rim to rim, so none can double an edge of the mesh around it.
    """
    inner = np.arange(max(1, count**2 // 24))
    rim = np.exp(2j * np.pi * np.arange(count) / count)
    points = np.r_[rim, (1 - 5 / count) * np.sqrt(inner / len(inner)) * np.exp(1j * _GOLDEN_ANGLE * inner)]
    return Delaunay(np.c_[points.real, points.imag]).simplices
