"""Cloth simulation: a posed garment sags under gravity, and buckles where the pose crowds it."""

import igl
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import cKDTree

from hilo_core.mesh import Surface
from hilo_core.rotations import unit

_STEPS, _SEARCH_EVERY = 18, 6
_STRETCH = 15.0  # The stiffness of an edge, against a vertex's inertia of 1.
_FALL = 0.004  # Metres that a free vertex falls in a step.
_REACH = 0.08  # Metres. Cloth farther than this from an obstacle's vertices cannot meet it before the next search.


def subdivided(faces: np.ndarray, *values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Four times the faces (F, 3), smoothly, followed by each per-vertex array (V, ...) on the finer mesh."""
    blend, finer = igl.loop_matrix(faces.astype(np.int64), len(values[0]))
    return finer, *(blend @ one for one in values)


def settled(
    cloth: Surface, flat: np.ndarray, hold: np.ndarray, obstacles: list[Surface], gap: float, bending: float
) -> np.ndarray:
    """The vertices (V, 3) of posed cloth after it has hung for a moment, by projective dynamics without momentum.

    Edges keep the lengths that they have in `flat` (V, 3). `hold` (V,) ties each vertex to where it starts, as stiffly
    as inertia if it is 1. The cloth stays `gap` metres outside the obstacles, but may pass through itself.
    """
    mean, count = cloth.neighbour_mean(), len(flat)
    edges = sparse.triu(mean, format="coo")
    rows = np.arange(edges.nnz)
    spans = sparse.csr_matrix((np.repeat([1.0, -1.0], edges.nnz), (np.r_[rows, rows], np.r_[edges.col, edges.row])))
    lengths = np.linalg.norm(spans @ flat, axis=1, keepdims=True)
    curving = sparse.identity(count) - mean
    stiffness = bending * _STRETCH * curving.T @ curving
    system = sparse.diags(1 + hold) + _STRETCH * spans.T @ spans + stiffness
    solve = splu(system.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}).solve
    constant = hold[:, None] * cloth.vertices + stiffness @ (mean @ (mean @ cloth.vertices)) - (0, _FALL, 0)
    vertices, gathering = cloth.vertices, _STRETCH * spans.T.tocsr()
    trees = [cKDTree(obstacle.vertices, balanced_tree=False) for obstacle in obstacles]
    for step in range(_STEPS):
        if step % _SEARCH_EVERY == 0:
            planes = [_planes(vertices, obstacle, tree) for obstacle, tree in zip(obstacles, trees)]
        vertices = solve(vertices + constant + gathering @ (lengths * unit(spans @ vertices)))
        for near, points, normals in planes:
            depths = gap - np.einsum("ni,ni->n", vertices[near] - points, normals)
            vertices[near] += normals * depths.clip(0, 0.015)[:, None]
    return (vertices + mean @ vertices) / 2


def _planes(vertices: np.ndarray, obstacle: Surface, tree: cKDTree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which vertices (N,) are near an obstacle, with its nearest points (N, 3) and its normals there."""
    distances, nearest = tree.query(vertices, eps=0.2, distance_upper_bound=_REACH)
    near = np.flatnonzero(np.isfinite(distances))
    return near, obstacle.vertices[nearest[near]], obstacle.normals[nearest[near]]
