"""Evens the light on a face. Left on, it would be mirrored onto the far side and fight an engine's own light."""

from dataclasses import replace

import cv2
import numpy as np

from ...body.fit import Fit
from ...camera import warp
from ...rotations import unit
from ...surface.smoothing import ramp
from .colours import TONES_TO_LOGS, lit_tone, tones
from .features import BROWS, EYES, LIPS
from .parts import SKIN

_NOSE, _CHIN, _BROW = 2, 152, 9
_SHINE = 0.45  # Tones above the lit skin's at which shine is cut off.
_BLUSH = 0.5  # Tones by which the hue may stray from the lit skin's.
_BROAD = 0.6  # The share of a broad shadow or tint that is taken out.


def with_even_face(fit: Fit) -> np.ndarray:
    """The person's image (H, W, 3) uint8, with less shine, shade and coloured light on the skin of the face."""
    person = fit.person
    if person.face is None:
        return person.image
    middle, reach = person.face.pixels.mean(0), np.ptp(person.face.pixels, axis=0).max()
    corner, end = np.clip([middle - reach, middle + reach], 0, person.camera.size).astype(int)
    if (end - corner).min() < 8:
        return person.image
    window, marks = np.s_[corner[1] : end[1], corner[0] : end[0]], person.face.pixels - corner
    camera = replace(person.camera, size=tuple((end - corner).tolist()), centre=tuple(person.camera.centre - corner))
    skin = warp(fit.cues.parts[..., SKIN].astype(np.float32), fit.cues.camera, camera)
    features = _drawn([marks[list(outline)] for outline in (*EYES, *BROWS, LIPS)], skin.shape, reach / 25)
    oval = _drawn([marks], skin.shape, 0)
    face = oval * skin * (1 - features) > 0.5
    if not face.any():
        return person.image
    found = tones(person.image[window])
    off = found - lit_tone(found[face])

    # Beards, glasses and stray locks are darker than any shadow, or finer, and stay.
    down = unit(marks[_CHIN] - marks[_BROW])
    shaven = ramp((camera.pixels() - marks[_NOSE]) @ down / reach, 0.03, -0.08).astype(np.float32)
    skin = np.maximum(skin, oval * shaven * (off[..., 0] > 0))  # Glare is seldom taken for skin.
    whites = _drawn([marks[list(outline)] for outline in (*EYES, LIPS)], skin.shape, 0)  # Those are no shine.
    plain = skin * (1 - features) * ramp(off[..., 0], -3.5, -2.0)
    broad = _blurred(off * plain[..., None], reach / 14) / (_blurred(plain, reach / 14)[..., None] + 0.1)
    broad[..., 0] = np.minimum(broad[..., 0], 0)
    off -= (shifts := _BROAD * broad * (skin * (0.35 + 0.65 * shaven))[..., None])
    over = np.maximum(off[..., 0], 0)
    glare = ramp(over, 0.3, 0.8)
    stray = off[..., 1:] - _BLUSH * np.tanh(off[..., 1:] / _BLUSH) * (1 - glare[..., None])
    shifts[..., 0] += skin * (1 - whites) * (over - _SHINE * np.tanh(over / _SHINE))
    shifts[..., 1:] += np.maximum(plain * (0.4 + 0.6 * shaven), skin * (1 - whites) * glare)[..., None] * stray
    image = person.image.copy()
    image[window] = (np.exp((found - shifts) @ TONES_TO_LOGS) - 20).clip(0, 255).round()
    return image


def _drawn(outlines: list[np.ndarray], shape: tuple[int, ...], margin: float) -> np.ndarray:
    """A soft mask (H, W) of the convex hulls of some sets of pixels (N, 2), `margin` pixels wider."""
    mask = np.zeros(shape, np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(mask, cv2.convexHull((8 * outline - 4).astype(np.int32)), (1,), shift=3)
    return ramp(cv2.distanceTransform(1 - mask, cv2.DIST_L2, 5), 1 + margin, 0)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.stackBlur(image.astype(np.float32), (2 * int(2.4 * sigma) + 1,) * 2)
