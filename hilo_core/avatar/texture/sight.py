"""What each pixel of the cues' crop shows of the mesh."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...body.fit import Fit
from ...camera import warp
from ...cues.maps import Cues
from ...mesh import Surface
from ...rays import RayCaster
from ...rotations import unit
from ...surface.smoothing import ramp
from .colours import tones
from .parts import ARM, HAND, HEAD, OTHER, PART_COUNT, SKIN, sided
from .texels import sampled_at
from .trust import BACKGROUND, pixel_trust

FACE_SLACK = 0.4  # A head that is held in place by the face's landmarks is off by this share of the usual.
_FOREARMS = np.array([[13, 15, 19], [14, 16, 20]])  # Elbow, wrist and index finger among the body's landmarks.


@dataclass(frozen=True)
class Glimpse:
    """What a photo shows of N points."""

    trust: np.ndarray  # (N,) from 0, for unseen, to 1.
    materials: np.ndarray  # (N,)
    colours: np.ndarray  # (N, 3) sRGB, to about 4 mm.
    facing: np.ndarray  # (N,) the cosine between the normal and the line of sight.

    def __getitem__(self, chosen: np.ndarray) -> "Glimpse":
        return Glimpse(self.trust[chosen], self.materials[chosen], self.colours[chosen], self.facing[chosen])


@dataclass(frozen=True)
class Sight:
    """Maps that are aligned with the cues."""

    cues: Cues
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
        shown = hits.scatter(points)
        mask = (warp(fit.mask, person.camera, cues.camera) > 127) & (cues.parts[..., OTHER] < 0.6)
        slack = np.where(head, FACE_SLACK if person.face else 0.8, 1)
        trust = pixel_trust(cues.image, mask, regions, shown, pixel, slack)
        trust *= np.where(hands | arms, 1, _clear_of_arms(fit, head, pixel))
        materials = cues.parts[..., SKIN:].argmax(2) + SKIN
        # A limb that is fitted beside its pixels would leave a patch of skin on the clothes behind it.
        trust *= np.where(materials == SKIN, _in_place(cues, shown), 1)
        skin = (materials == SKIN) & _like_the_face(cues.image, head & (materials == SKIN))
        # A hand in a pocket or behind a phone is skin too, and fingers a few pixels wide would only make blotches.
        trust[hands] *= skin[hands] * np.interp(person.camera.focal / distance, (400, 900), (0.3, 1))
        return Sight(cues, shown, trust, materials)

    def glimpse(self, rest: np.ndarray, points: np.ndarray, normals: np.ndarray) -> Glimpse:
        """For rest points (N, 3) of the mesh, as posed (N, 3) and with posed normals (N, 3)."""
        camera = self.cues.camera
        facing = np.einsum("ni,ni->n", unit(normals), unit(np.float32(camera.position) - points))
        found, cells = sampled_at(np.dstack([self.rest, self.trust]), camera.project(points)), camera.cells(points)
        # Comparing rest positions, not depths, lets the photo run on behind a nostril or a small fold.
        shown = ramp(np.linalg.norm(found[:, :3] - rest, axis=1), 0.045, 0.025)
        trust = (found[:, 3] * shown * ramp(facing, 0.15, 0.45)).astype(np.float32)
        return Glimpse(trust, self.materials[cells], self.cues.image[cells], facing)


def _like_the_face(image: np.ndarray, face: np.ndarray) -> np.ndarray:
    """Which pixels (H, W) are about the tone of the face's (H, W); all, if there is none."""
    if not face.any():
        return ~face
    shades = tones(image)
    return np.linalg.norm((shades - np.median(shades[face], 0)) * (0.55, 1, 1), axis=2) < 1.8


def _in_place(cues: Cues, rest: np.ndarray) -> np.ndarray:
    """0 (H, W) where the image network sees quite another place of the body than the mesh's rest points (H, W, 3)."""
    seen = cv2.resize(cues.coordinates.astype(np.float32), cues.camera.size)
    across, up = np.abs(seen[..., 0]) - np.abs(rest[..., 0]), seen[..., 1] - rest[..., 1]
    return ramp(np.hypot(across, up), 0.17, 0.12)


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
