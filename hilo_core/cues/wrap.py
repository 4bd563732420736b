"""The tightest gown that a posed body could wear. Skirts and coats follow it better than they follow the body."""

import numpy as np
from scipy.spatial import ConvexHull

from ..mesh import Surface, join

# As shares of the T-posed body's height and of its span.
_BAND_STARTS, _BAND_HEIGHT = np.arange(0.05, 0.66, 0.075), 0.18
_ARMPIT, _TRUNK_WIDTH = 0.72, 0.2


def wrap(vertices: np.ndarray, coordinates: np.ndarray) -> Surface:
    """Convex hulls around overlapping bands of the trunk and both legs. Their faces run either way round.

    `vertices` (V, 3) are posed, and `coordinates` (V, 3) place each in the T-posed body's box, from 0 to 1.
    """
    across, height, _ = coordinates.T
    armless = (height < _ARMPIT) | (np.abs(across - 0.5) < _TRUNK_WIDTH / 2)
    bands = [vertices[armless & (height >= start) & (height < start + _BAND_HEIGHT)] for start in _BAND_STARTS]
    return join([Surface(band, ConvexHull(band).simplices) for band in bands])
