"""Smooth steps, and smooth surfaces across a gap."""

import igl
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ..mesh import Surface

_DENT_SIZE = 0.008  # Metres. `blended` keeps shapes that are much wider.


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """A smooth step from 0 at `start` to 1 at `end`, which may be the smaller."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def grown(surface: Surface, chosen: np.ndarray) -> np.ndarray:
    """The chosen vertices (V,) and their neighbours."""
    result = chosen.copy()
    result[surface.faces[touching(surface, chosen)]] = True
    return result


def touching(surface: Surface, chosen: np.ndarray) -> np.ndarray:
    """Which faces (F,) have a corner among the chosen vertices (V,)."""
    first, second, third = chosen[surface.faces.T]
    return first | second | third


def relaxed(surface: Surface, strength: np.ndarray, steps: int) -> Surface:
    """Move vertices towards their neighbours, as far as the `strength` (V,) around them, from 0 to 1, says."""
    moving = grown(surface, strength > 0)
    mean = Surface(surface.vertices, surface.faces[touching(surface, moving)]).neighbour_mean()[moving]
    share, vertices = 0.8 * (mean @ strength)[:, None], surface.vertices.copy()
    for _ in range(steps):
        vertices[moving] += share * (mean @ vertices - vertices[moving])
    return Surface(vertices, surface.faces)


def faired(surface: Surface, free: np.ndarray, order: int) -> Surface:
    """Move the `free` vertices (V,) to span the others: as a soap film if `order` is 1, without a crease if it is 2."""
    if not free.any():
        return surface
    near = touching(surface, free if order == 1 else grown(surface, free))
    edges = Surface(surface.vertices, surface.faces[near]).neighbours()
    laplacian = sparse.diags(np.diff(edges.indptr).astype(float)) - edges
    rows = laplacian[free] if order == 1 else laplacian[free] @ laplacian
    vertices = surface.vertices.copy()
    vertices[free] -= spsolve(rows[:, free].tocsc(), rows @ vertices)
    return Surface(vertices, surface.faces)


def blended(surface: Surface, seam: np.ndarray) -> Surface:
    """Hide a seam (V,) between meshes of unlike density: even its slivers out, then take the dents out."""
    if not seam.any():
        return surface
    free = grown(surface, seam)
    vertices = faired(surface, free, 2).vertices
    free = grown(surface, free)
    used, faces = np.unique(surface.faces[touching(surface, grown(surface, free))], return_inverse=True)
    faces, free = faces.reshape(-1, 3), free[used]
    lengths = igl.edge_lengths(vertices[used], faces) + 1e-4  # Padded, so that no triangle is without area.
    laplacian, areas = igl.cotmatrix_intrinsic(lengths, faces), igl.massmatrix_intrinsic(lengths, faces).diagonal()
    bending = (laplacian @ sparse.diags(1 / areas) @ laplacian).tocsr()[free]
    system = bending[:, free] + sparse.diags(areas[free] / _DENT_SIZE**4)
    vertices[used[free]] -= spsolve(system.tocsc(), bending @ vertices[used])
    return Surface(vertices, surface.faces)
