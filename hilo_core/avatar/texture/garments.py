"""Tells the top from what is worn below it. The image network often takes trousers for the end of a one-piece suit."""

import numpy as np

from ...body.skeleton import JOINT
from .colours import likeness, quantised, tones
from .parts import BOTTOM, TOP
from .places import Places
from .texels import Texels

_THIGH = 0.2  # Metres below the hips.
_LEAST = 0.005  # Square metres of cloth that tell a garment's colour.
_UNLIKE = 0.25  # How much better the legs' colours must fit the legs than the chest, from 0 to 1.


def with_trousers(
    vertices: Places, texels: Texels, colours: np.ndarray, materials: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """The materials (N,), with a top that runs down the legs cut in two where its colours (N, 3) change."""
    joints, heights = vertices.body.rest_joints, texels.within @ vertices.points[:, 1]
    seen = np.flatnonzero(((materials == TOP) | (materials == BOTTOM)) & (trust > 0))
    low, high = heights[seen] < joints[JOINT["left_hip"], 1] - _THIGH, heights[seen] > joints[JOINT["spine2"], 1]
    weights = (trust * texels.areas)[seen]
    if min(weights @ low, weights @ high) < _LEAST:
        return materials
    palette, entries = quantised(colours[seen], 16)
    shades = tones(palette) * (0.5, 1, 1)
    below, above = (np.bincount(entries, weights * where, len(palette)) / (weights @ where) for where in (low, high))
    leaning = likeness(shades, shades) @ (below - above)
    materials = materials.copy()
    mistaken = weights @ (low & (materials[seen] == TOP)) / (weights @ low)
    if mistaken > 0.15 and (below @ leaning > _UNLIKE or mistaken < 0.8):
        materials[seen[low | ~high & (leaning[entries] > 0)]] = BOTTOM
    return materials
