"""Evens out the light in which the photo was taken."""

import numpy as np

from .colours import LIGHTNESS, likeness, quantised, tones

STRENGTH = 0.75  # The share of a difference in shade that is taken out.


def evening_gains(plain: np.ndarray, materials: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Factors (N,) that bring colours (N, 3) towards the lit shade of their material (N,) and hue.

    `weights` (N,) say how much each one counts. All three channels get one factor, which keeps hue and saturation.
    """
    gains, seen = np.ones(len(plain), np.float32), np.flatnonzero(weights > 0)
    if not len(seen):
        return gains
    palette, entries = quantised(plain[seen], 24)
    counts = np.zeros((materials.max() + 1, len(palette)), np.float32)
    np.add.at(counts, (materials[seen], entries), weights[seen])
    own, shades = tones(plain), tones(palette)
    counts = (counts + 0.1 * counts.sum(0)) * np.exp(shades[:, 0] / LIGHTNESS)
    pull = likeness(own, shades) * counts[materials] @ np.c_[shades[:, 0], np.ones(len(shades), np.float32)]
    gains = np.exp(STRENGTH * (pull[:, 0] / (pull[:, 1] + 1e-30) - own[:, 0]) / LIGHTNESS)
    return np.minimum(gains, 250 / np.maximum(plain.max(1), 1))
