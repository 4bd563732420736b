"""Bridges the hollows of the body that clothes do not follow. The field would show them through any garment."""

import numpy as np

from ..mesh import Surface
from ..rotations import unit
from ..surface.smoothing import ramp, touching

_ROUNDS_AREA = 0.025  # Square metres: the rounds, times the squared length of an edge.


def taut(body: Surface, rest: np.ndarray) -> Surface:
    """The posed body with cloth drawn tight over the spine, the seat and the chest. `rest` (V, 3) is its T-pose."""
    used = np.unique(body.faces)
    across, height, ahead = ((rest - rest[used].min(0)) / np.ptp(rest[used], axis=0)).T
    share = ramp(np.abs(across - 0.5), 0.1, 0.075) * ramp(height, 0.45, 0.49) * ramp(height, 0.84, 0.8)
    trunk = Surface(body.vertices, body.faces[touching(body, share > 0)])
    moving = np.intersect1d(np.flatnonzero(share > 0), used)
    mean, vertices = trunk.neighbour_mean()[moving], body.vertices.copy()
    normals = trunk.normals
    for _ in range(6):  # In a cleft the normals face each other.
        normals[moving] = unit(mean @ normals)
    normals = normals[moving]
    # Cloth only bridges, except that it presses the points of the chest flat.
    pressed = 0.2 * (ramp(height, 0.66, 0.69) * ramp(height, 0.79, 0.76) * ramp(ahead, 0.6, 0.75))[moving]
    spacing = np.linalg.norm(trunk.area_vectors, axis=1).mean() * 2.3
    for _ in range(round(_ROUNDS_AREA / spacing)):
        rises = np.einsum("ni,ni->n", mean @ vertices - vertices[moving], normals)
        vertices[moving] += (share[moving] * np.maximum(rises, pressed * rises))[:, None] * normals
    return Surface(vertices, body.faces)
