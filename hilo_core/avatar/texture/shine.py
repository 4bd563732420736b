"""Takes the shine off a face. Left on, it would be mirrored onto the far side and fight an engine's own light."""

from dataclasses import replace

import cv2
import numpy as np

from ...body.fit import Fit
from ...camera import warp
from ...surface.smoothing import ramp
from .colours import tones
from .features import EYES, LIPS
from .parts import SKIN

_STRENGTH = 0.75
_BRIGHTEST = 1.15  # Times the face's usual colour.


def without_shine(fit: Fit) -> np.ndarray:
    """The person's image (H, W, 3) uint8, with the skin of the face no lighter than a little over its usual colour."""
    person = fit.person
    if person.face is None:
        return person.image
    middle, reach = person.face.pixels.mean(0), np.ptp(person.face.pixels, axis=0).max()
    corner, end = np.clip([middle - reach, middle + reach], 0, person.camera.size).astype(int)
    if (end - corner).min() < 8:
        return person.image
    window, marks = np.s_[corner[1] : end[1], corner[0] : end[0]], (person.face.pixels - corner).astype(np.int32)
    camera = replace(person.camera, size=tuple((end - corner).tolist()), centre=tuple(person.camera.centre - corner))
    skin = warp(fit.cues.parts[..., SKIN].astype(np.float32), fit.cues.camera, camera)
    face = cv2.fillConvexPoly(np.zeros_like(skin), cv2.convexHull(marks), (1,)) * skin > 0.5
    if not face.any():
        return person.image
    cv2.fillPoly(skin, [marks[list(outline)] for outline in (*EYES, LIPS)], (0,))  # Their whites are no shine.
    colours = person.image[window].astype(np.float32)
    usual = np.median(colours[face], 0) * _BRIGHTEST
    share = (
        _STRENGTH * ramp(tones(colours)[..., 0] - tones(usual)[0], 0, 0.5) * cv2.GaussianBlur(skin, (0, 0), reach / 80)
    )
    image = person.image.copy()
    image[window] = (colours + share[..., None] * (usual - colours)).clip(0, 255).round()
    return image
