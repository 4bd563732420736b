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
        first, *others = self.faces.T.copy()
        # One coordinate at a time is quicker than `np.cross`.
        (x, u), (y, v), (z, w) = ([axis[end] - axis[first] for end in others] for axis in self.vertices.T.copy())
        return np.stack([y * w - z * v, z * u - x * w, x * v - y * u], 1) / 2

    @cached_property
    def normals(self) -> np.ndarray:
        """Area-weighted unit vertex normals, (V, 3)."""
        return unit(self._corners().T @ self.area_vectors)

    def neighbours(self) -> sparse.csr_matrix:
        """The symmetric (V, V) matrix with a 1 for each edge."""
        faces = self.faces.astype(np.int32)
        ends = (faces.ravel(), faces[:, [1, 2, 0]].ravel())
        edges = sparse.csr_matrix((np.ones(faces.size), ends), (len(self.vertices),) * 2)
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
        return Surface(self.vertices, np.compress(keep, self.faces, 0)).compacted()

    def compacted(self) -> "Surface":
        """The mesh without unused vertices. The rest keep their order."""
        used = np.zeros(len(self.vertices), bool)
        used[self.faces] = True
        return Surface(self.vertices[used], (used.cumsum() - 1)[self.faces])

    def largest_part(self) -> "Surface":
        """The connected part with the most vertices."""
        count, links = len(self.vertices), self._corners(len(self.vertices))  # Faces link them, as further nodes.
        links.resize(links.shape[0], links.shape[0])
        parts, part = connected_components(links, directed=False)
        return self if parts == 1 else self.subset(part[count:] == np.bincount(part[:count]).argmax())

    def sample(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Points (count, 3) spread evenly by area, and their faces (count,)."""
        areas = np.linalg.norm(self.area_vectors, axis=1)
        faces = random.choice(len(areas), count, p=areas / areas.sum())
        return interpolate(self.vertices, self.faces[faces], random.dirichlet(np.ones(3), count)), faces

    def _corners(self, skipped: int = 0) -> sparse.csr_matrix:
        """The (skipped + F, V) matrix with a 1 for each corner of each face, under some empty rows."""
        starts = np.r_[np.zeros(skipped, int), 0 : self.faces.size + 1 : 3]
        shape = (len(starts) - 1, len(self.vertices))
        return sparse.csr_matrix((np.ones(self.faces.size), self.faces.flatten(), starts), shape)


def interpolate(values: np.ndarray, corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Blend per-vertex values (V, C) by vertex indices (N, K) and weights (N, K), giving (N, C)."""
    return np.einsum("nkc,nk->nc", np.take(values, corners, axis=0), weights)


def join(surfaces: list[Surface]) -> Surface:
    """One mesh that holds all the given ones, in order."""
    starts = np.cumsum([0] + [len(surface.vertices) for surface in surfaces])
    faces = [surface.faces + start for surface, start in zip(surfaces, starts)]
    return Surface(np.concatenate([surface.vertices for surface in surfaces]), np.concatenate(faces))
