"""The closed solid of a dressed person, whose garments are open, overlapping sheets."""

import numpy as np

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
