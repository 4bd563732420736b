"""Comparing colours, and reducing them to a palette."""

import cv2
import numpy as np
from scipy.cluster.vq import vq

LIGHTNESS = 2.5
_TONE_AXES = np.array([[0.3 * LIGHTNESS, 6, 2.5], [0.5 * LIGHTNESS, -6, 2.5], [0.2 * LIGHTNESS, 0, -5]], np.float32)
TONES_TO_LOGS = np.linalg.inv(_TONE_AXES)


def tones(colours: np.ndarray) -> np.ndarray:
    """sRGB (..., 3) from 0 to 255 as lightness and two axes of hue, in which one fabric spans about 1.

    Shade changes only the first, which is the logarithm of the brightness times `LIGHTNESS`.
    """
    return np.log(colours.astype(np.float32) + 20) @ _TONE_AXES


def lit_tone(found: np.ndarray) -> np.ndarray:
    """The tone (3,) of one material where it is lit but does not shine, from its tones (N, 3), N >= 1."""
    order = np.argsort(found[:, 0])
    return np.median(found[order[int(0.4 * len(order)) : int(0.9 * len(order)) + 1]], 0)


def is_grey(found: np.ndarray) -> bool:
    """Whether a photo's tones (N, 3) have no hue at all."""
    return bool(np.abs(found[:, 1:]).max() < 0.1)


def could_be_skin(colours: np.ndarray) -> np.ndarray:
    """Which of a photo's colours (N, 3) could be skin in some light: not sky, a black hat, or a red or pink dye."""
    lightness, red, yellow = (found := tones(colours)).T
    if is_grey(found):
        return np.ones(len(colours), bool)
    return (red > np.interp(lightness, (10.5, 12.5), (0.3, -0.1))) & (yellow > -1) & (red - yellow < 2.4)


def distance_factors(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two float32 matrices whose product (N, M) is the squared distances from points (N, D) to points (M, D)."""
    left = np.c_[first, np.einsum("ni,ni->n", first, first), np.ones(len(first), np.float32)]
    right = np.c_[-2 * second, np.ones(len(second), np.float32), np.einsum("ni,ni->n", second, second)]
    return left.astype(np.float32, copy=False), right.T.astype(np.float32, order="C")


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How alike each of the tones (N, 3) is to each of the tones (M, 3), from 0 to 1, as (N, M)."""
    return np.exp(-0.5 * np.minimum(np.matmul(*distance_factors(first, second)), 60))


def quantised(colours: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A palette (count, 3) for sRGB colours (N, 3), N >= 1, and each colour's entry in it (N,)."""
    places = tones(colours)
    cv2.setRNGSeed(0)
    few = places[np.linspace(0, len(places) - 1, 1000).astype(int)]
    centres = cv2.kmeans(
        few, count, np.empty(0, np.int32), (cv2.TERM_CRITERIA_MAX_ITER, 8, 0), 1, cv2.KMEANS_PP_CENTERS
    )[2]
    return np.exp(centres @ TONES_TO_LOGS) - 20, vq(places, centres, check_finite=False)[0]
