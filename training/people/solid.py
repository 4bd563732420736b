"""The closed solid of a dressed person, whose garments are open, overlapping sheets."""

import numpy as np
import torch

from hilo_core.field.extraction import extract_surface
from hilo_core.mesh import Surface
from hilo_core.rays import RayCaster

# A point is inside if no ray escapes. None points down, so the space under a skirt is inside as far as its hem.
_ANGLES = np.array([0, 4, 2, 6, 1, 5, 3, 7]) * np.pi / 4 + 0.1
_ESCAPES = np.r_[np.stack([np.sin(_ANGLES), 0.02 + 0 * _ANGLES, np.cos(_ANGLES)], 1), [[0.01, 1, 0.01]]]


def contains(caster: RayCaster, points: np.ndarray) -> np.ndarray:
    """Whether each world point (N, 3) is inside the person."""
    enclosed = np.arange(len(points))
    for direction in _ESCAPES:
        enclosed = enclosed[caster.blocked(points[enclosed], direction)]
    inside = np.zeros(len(points), bool)
    inside[enclosed] = True
    return inside


def outer_surface(caster: RayCaster, resolution: int = 257) -> Surface:
    """The solid's closed boundary. Wherever a sheet bounds it, the vertices lie on that sheet."""
    lower, upper = caster.surface.vertices.min(0) - 0.04, caster.surface.vertices.max(0) + 0.04
    stepped = extract_surface(
        lambda points: torch.from_numpy(contains(caster, points.numpy())).float() - 0.5, lower, upper, resolution
    ).largest_part()
    # Each vertex lies midway along a grid edge with one end inside; a ray along that edge finds the true crossing.
    step = float((upper - lower).max()) / (resolution - 1)
    along = np.eye(3)[np.abs((stepped.vertices - lower) / step % 1 - 0.5).argmin(1)]
    along *= np.where(contains(caster, stepped.vertices + along * step / 2), -1, 1)[:, None]
    hits = caster.cast(stepped.vertices + along * step / 2, -along)
    vertices, crossings = stepped.vertices.copy(), hits.blend(caster.surface.vertices)
    on_edge = np.linalg.norm(crossings - vertices[hits.mask], axis=1) <= step / 2
    vertices[np.flatnonzero(hits.mask)[on_edge]] = crossings[on_edge]
    return Surface(vertices, stepped.faces)
