"""A triangle mesh and its basic geometry."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .rotations import unit


@dataclass(frozen=True)
class Surface:
    """Triangles that run counter-clockwise when seen from outside."""

    vertices: np.ndarray  # (V, 3) float, metres.
    faces: np.ndarray  # (F, 3) int.

    @cached_property
    def area_vectors(self) -> np.ndarray:
        """Each face's normal times its area, (F, 3)."""
        first, second, third = (self.vertices[self.faces[:, corner]] for corner in range(3))
        return np.cross(second - first, third - first) / 2

    @cached_property
    def normals(self) -> np.ndarray:
        """Area-weighted unit vertex normals, (V, 3)."""
        corners, count = self.faces.ravel(), len(self.vertices)
        return unit(np.stack([np.bincount(corners, axis.repeat(3), count) for axis in self.area_vectors.T], 1))

    def neighbours(self) -> sparse.csr_matrix:
        """The symmetric (V, V) matrix with a 1 for each edge."""
        edges = self._sides()
        edges = edges + edges.T
        edges.data[:] = 1
        return edges

    def neighbour_mean(self) -> sparse.csr_matrix:
        """The (V, V) matrix that replaces each vertex's value by the mean over its neighbours."""
        edges = self.neighbours()
        degree = np.diff(edges.indptr)
        edges.data /= degree.repeat(degree)
        return edges

    def subset(self, keep: np.ndarray) -> "Surface":
        """The faces where `keep` (F,) is true, without unused vertices. Vertices keep their order."""
        faces = self.faces[keep]
        used = np.zeros(len(self.vertices), bool)
        used[faces] = True
        return Surface(self.vertices[used], (used.cumsum() - 1)[faces])

    def largest_part(self) -> "Surface":
        """The connected part with the most vertices."""
        _, part = connected_components(self._sides(), directed=False)
        return self.subset(part[self.faces[:, 0]] == np.bincount(part).argmax())

    def sample(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Points (count, 3) spread evenly by area, and their faces (count,)."""
        areas = np.linalg.norm(self.area_vectors, axis=1)
        faces = random.choice(len(areas), count, p=areas / areas.sum())
        return interpolate(self.vertices, self.faces[faces], random.dirichlet(np.ones(3), count)), faces

    def _sides(self) -> sparse.csr_matrix:
        """The (V, V) matrix that counts the faces' sides from each vertex to the next."""
        faces = self.faces.astype(np.int32)
        ends = (faces.ravel(), faces[:, [1, 2, 0]].ravel())
        return sparse.csr_matrix((np.ones(faces.size), ends), (len(self.vertices),) * 2)


def interpolate(values: np.ndarray, corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Blend per-vertex values (V, C) by vertex indices (N, K) and weights (N, K), giving (N, C)."""
    return np.einsum("nkc,nk->nc", np.take(values, corners, axis=0), weights)


def join(surfaces: list[Surface]) -> Surface:
    """One mesh that holds all the given ones, in order."""
    starts = np.cumsum([0] + [len(surface.vertices) for surface in surfaces])
    faces = [surface.faces + start for surface, start in zip(surfaces, starts)]
    return Surface(np.concatenate([surface.vertices for surface in surfaces]), np.concatenate(faces))
