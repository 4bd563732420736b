"""Evens out the light in which the photo was taken."""

import cv2
import numpy as np

from .colours import LIGHTNESS, TONES_TO_LOGS, likeness, quantised, tones
from .parts import BOTTOM, HEAD, SHOES, SKIN, TOP
from .places import Places
from .texels import Texels

STRENGTH = (0.8, 0.5, 0.5)  # The share of a difference in each tone that is taken out.
FACE_STRENGTH = (0.8, 0, 0)


def evening_gains(
    vertices: Places, texels: Texels, plain: np.ndarray, materials: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """An image (S, S, 3) of factors that bring colours (N, 3) towards the lit shade of their material (N,).

    They move towards colours that the material shows elsewhere, never towards grey. Hair keeps its shine.
    """
    weights, shifts, found = trust * texels.areas, np.zeros_like(plain), tones(plain)
    face = (materials == SKIN) & (texels.within @ vertices.parts[:, HEAD] > 0.5)
    limbs = (materials == SKIN) & ~face
    for group in (face, limbs, *(materials == material for material in (TOP, BOTTOM, SHOES))):
        if not len(own := np.flatnonzero(group & (trust > 0))):
            continue
        palette, entries = quantised(plain[own], 10)
        shades = tones(palette)
        counts = np.bincount(entries, weights[own], len(palette)) * np.exp(shades[:, 0] / LIGHTNESS)
        # Bare limbs are of one colour, however they are lit. In cloth, only similar tones are one fabric.
        metric = (0.4, 0.4, 0.4) if group is limbs else (0.65, 1, 1)
        targets = _pulled(shades * metric, shades * metric, counts, shades)
        steps = _pulled(found[own] * metric, shades * metric, counts, targets) - found[own]
        shifts[own] = np.clip(steps, -1.5, 1.5) * (FACE_STRENGTH if group is face else STRENGTH) @ TONES_TO_LOGS
    # In the face only broad changes are made, as brows, lips and beards are not shadows.
    broad, fine = _smoothed(texels, shifts, trust * face, 6), _smoothed(texels, shifts, trust * ~face, 1.5)
    gains = np.exp(np.where(face[:, None], broad, fine))
    red, green, blue = (gains * plain).T
    gains *= (255 / np.maximum(np.maximum(red, green), np.maximum(blue, 255)))[:, None]  # Clipping would grey them.
    return cv2.GaussianBlur(texels.image(gains), (0, 0), 0.8)


def _pulled(found: np.ndarray, shades: np.ndarray, counts: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For tones (N, 3), the mean target (K, 3) of the shades (K, 3) that are like them, by their counts (K,)."""
    sums = likeness(found, shades) @ (np.c_[targets, np.ones(len(targets))] * (counts[:, None] + 1e-12))
    return sums[:, :3] / sums[:, 3:]


def _smoothed(texels: Texels, values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """The weighted (N,) mean of values (N, 3) over `sigma` texels."""
    sums = texels.image(np.c_[values * weights[:, None], weights].astype(np.float32))
    sums = texels.values(cv2.GaussianBlur(sums, (0, 0), sigma))
    return sums[:, :3] / (sums[:, 3:] + 1e-3)
