"""Evens out the light in which the photo was taken."""

import cv2
import numpy as np

from .colours import LIGHTNESS, TONES_TO_LOGS, could_be_skin, is_grey, likeness, quantised, tones
from .parts import BOTTOM, FOOT, HEAD, LEG, SHOES, SKIN, TOP
from .places import Places
from .texels import Texels

STRENGTH = (0.85, 0.6, 0.6)  # The share of a difference in each tone that is taken out.
_MOST = 2.8  # Tones. Three times as bright.
_SKIN_HUES = (1.1, 1.0), (1.9, 2.2)  # The least and the most on the two axes of hue.
# What a step in each tone counts as, in telling one fabric from another.
_SKIN, _TROUSERS, _CLOTH = (0.2, 0.2, 0.2), (0.38, 0.7, 0.7), (0.6, 0.9, 0.9)


def evening_gains(
    vertices: Places, texels: Texels, plain: np.ndarray, materials: np.ndarray, trust: np.ndarray, portrait: bool
) -> np.ndarray:
    """An image (S, S, 3) of factors that bring colours (N, 3) towards the lit shade of their material (N,).

    They move towards colours that the material shows elsewhere, never towards grey. Hair keeps its shine,
    and a `portrait`, which has been evened in the photo, is left alone.
    """
    weights, shifts, found = trust * texels.areas, np.zeros_like(plain), tones(plain)
    head, legs = (texels.within @ np.c_[vertices.parts[:, HEAD], vertices.parts[:, [LEG, FOOT]].sum(1)] > 0.5).T
    face = (materials == SKIN) & head & portrait
    skin = (materials == SKIN) & ~face & could_be_skin(plain)
    groups = (skin & ~legs, _SKIN), (skin & legs, _SKIN), (materials == BOTTOM, _TROUSERS)  # Tights pass for skin.
    for group, metric in (*groups, (materials == TOP, _CLOTH), (materials == SHOES, _CLOTH)):
        if not len(own := np.flatnonzero(group & (trust > 0))):
            continue
        palette, entries = quantised(plain[own], 10)
        shades = tones(palette)
        counts = np.bincount(entries, weights[own], len(palette)) * np.exp(shades[:, 0] / LIGHTNESS)
        targets = _pulled(shades * metric, shades * metric, counts, shades)
        steps = _pulled(found[own] * metric, shades * metric, counts, targets) - found[own]
        shifts[own] = np.clip(steps, -_MOST, _MOST) * STRENGTH
    # With no face to be true to, skin that the light has turned grey or purple is given a likelier hue.
    upper = weights * (skin & ~legs)
    if not portrait and upper.any() and not is_grey(found):
        hue = upper @ (found + shifts)[:, 1:] / upper.sum()
        shifts[skin, 1:] += 0.8 * (hue.clip(*_SKIN_HUES) - hue)
    shifts = _smoothed(texels, shifts, trust * ~face, 1.5)
    gains = np.exp(shifts @ TONES_TO_LOGS).astype(np.float32)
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
