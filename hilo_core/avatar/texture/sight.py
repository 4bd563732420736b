"""What each pixel of the cues' crop shows of the mesh."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...body.fit import Fit
from ...camera import warp
from ...mesh import Surface
from ...rays import RayCaster
from ...surface.smoothing import ramp
from .colours import tones
from .parts import ARM, HAND, HEAD, OTHER, PART_COUNT, SKIN, sided
from .trust import BACKGROUND, pixel_trust

FACE_SLACK = 0.4  # A head that is held in place by the face's landmarks is off by this share of the usual.
_FOREARMS = np.array([[13, 15, 19], [14, 16, 20]])  # Elbow, wrist and index finger among the body's landmarks.


@dataclass(frozen=True)
class Sight:
    """Maps that are aligned with `Cues.camera`."""

    rest: np.ndarray  # (H, W, 3) the rest position of the nearest surface.
    trust: np.ndarray  # (H, W) from 0 to 1: that the pixel's colour is that surface's.
    materials: np.ndarray  # (H, W) indices into `cues.maps.PARTS`, never "other".

    @staticmethod
    def of(posed: Surface, rest: np.ndarray, parts: np.ndarray, fit: Fit, distance: float) -> "Sight":
        """For a posed mesh, `distance` metres from the camera, with rest positions (V, 3) and part weights (V, 6)."""
        cues, person, pixel = fit.cues, fit.person, distance / fit.cues.camera.focal
        hits = RayCaster(posed).look(cues.camera)
        points, regions = hits.blend(rest), np.full(hits.mask.shape, BACKGROUND)
        regions[hits.mask] = sided(hits.blend(parts).argmax(1), points)
        head, hands, arms = (hits.mask & (regions % PART_COUNT == part) for part in (HEAD, HAND, ARM))
        mask = (warp(fit.mask, person.camera, cues.camera) > 127) & (cues.parts[..., OTHER] < 0.6)
        slack = np.where(head, FACE_SLACK if person.face else 0.8, 1)
        trust = pixel_trust(cues.image, mask, regions, hits.scatter(points), pixel, slack)
        trust *= np.where(hands | arms, 1, _clear_of_arms(fit, head, pixel))
        materials = cues.parts[..., SKIN:].argmax(2) + SKIN
        skin = (materials == SKIN) & _like_the_face(cues.image, head & (materials == SKIN))
        # A hand in a pocket or behind a phone is skin too, and fingers a few pixels wide would only make blotches.
        trust[hands] *= skin[hands] * np.interp(person.camera.focal / distance, (400, 900), (0.3, 1))
        return Sight(hits.scatter(points), trust, materials)


def _like_the_face(image: np.ndarray, face: np.ndarray) -> np.ndarray:
    """Which pixels (H, W) are about the tone of the face's (H, W); all, if there is none."""
    if not face.any():
        return ~face
    shades = tones(image)
    return np.linalg.norm((shades - np.median(shades[face], 0)) * (0.55, 1, 1), axis=2) < 1.8


def _clear_of_arms(fit: Fit, head: np.ndarray, pixel: float) -> np.ndarray:
    """0 (H, W) where the landmarks place a hand or a bare forearm, wherever the mesh has them; else 1."""
    person, cues = fit.person, fit.cues

    def in_crop(pixels: np.ndarray) -> np.ndarray:
        return person.pixels_in(cues.camera, pixels).astype(np.int32)

    covered = np.zeros(head.shape, np.uint8)
    cv2.polylines(covered, list(in_crop(person.body.pixels[_FOREARMS])), False, (1,), round(0.16 / pixel))
    covered &= cv2.dilate((cues.parts[..., SKIN] > 0.3).astype(np.uint8), np.ones((5, 5))) & ~head
    for hand in filter(None, (person.left_hand, person.right_hand)):
        outline = cv2.convexHull(in_crop(hand.pixels))
        cv2.fillConvexPoly(covered, outline, (1,))
        cv2.polylines(covered, [outline], True, (1,), round(0.035 / pixel))
    return ramp(cv2.GaussianBlur(covered.astype(np.float32), (0, 0), 1), 0.5, 0)
