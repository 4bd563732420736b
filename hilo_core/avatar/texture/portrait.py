"""Chooses, for each place of the face, between the photo, its mirror image and drawn features."""

import cv2
import numpy as np

from ...body.face import face_anchors
from ...mesh import interpolate
from ...surface.smoothing import ramp
from .colours import tones
from .features import BROWS, EYES, LIPS
from .parts import HAIR, SKIN
from .places import Places
from .sight import Glimpse

_WHOLE = 0.7  # The least mean trust in a feature that is kept.
_CELL = 0.002  # Metres: the pixels of the front view in which choices are smoothed.


def face_trusts(places: Places, own: Glimpse, twin: Glimpse, landmarks: bool) -> np.ndarray:
    """The trust (2, M) in what a photo shows at places on the head, and at their twins on its other side."""
    trusts, features, face = np.stack([own.trust, twin.trust]), places.features(), places.face()
    if not landmarks:  # Then eyes and mouth would land beside the mesh's, and drawn ones look better.
        return trusts * (1 - np.maximum(features, 0.9 * ramp(face, 0.8, 1) * places.frontal()))
    facing, skin = np.stack([own.facing, twin.facing]), np.stack([own.materials, twin.materials]) == SKIN
    # Of a face that is turned well away, the profile is background and the far half is a smear.
    trusts *= 1 - features * ramp(facing, 0.55, 0.3) * ramp(np.abs(own.facing - twin.facing).mean(), 0.3, 0.5)
    worse = ramp(twin.facing - own.facing, 0.3, 0.55) * face
    bare = own.materials != HAIR
    if (usual := features * trusts * skin > 0.5).any():
        found = tones(np.stack([own.colours, twin.colours]))
        strays = np.linalg.norm((found - np.median(found[usual], 0)) * (0.6, 1, 1), axis=2)
        blotched = (strays[0] - strays[1]) * trusts.min(0) * bare * skin[1]
        worse = np.maximum(worse, _spread(places, blotched, face * places.frontal()) * face * bare)
    trusts[0] *= 1 - worse * ramp(trusts[1], 0.5, 0.9) * skin[1]
    return trusts * _whole_features(places, trusts.max(0))


def _spread(places: Places, excess: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From 0 to 1 (M,): on and around patches whose colour strays by some tones (M,) more than their twins' does."""
    cells = ((places.points[:, :2] - places.points[:, :2].min(0)) / _CELL).astype(int)
    shape, (columns, rows) = cells.max(0)[::-1] + 1, cells.T
    flat = np.ravel_multi_index((rows, columns), shape)
    sums, counts = (
        cv2.GaussianBlur(np.bincount(flat, values, shape.prod()).reshape(shape), (0, 0), 2.5)
        for values in (excess * weights, weights)
    )
    patches = cv2.dilate(ramp(sums / (counts + 0.05), 0.5, 0.8), np.ones((7, 7)))
    return cv2.GaussianBlur(patches, (0, 0), 2.5)[rows, columns] * places.frontal()


def _whole_features(places: Places, trust: np.ndarray) -> np.ndarray:
    """Factors (M,) for the trust (M,) that drop eyes, or a mouth, of which the photo shows only a part."""
    anchors, kept = interpolate(places.body.rest_vertices, *face_anchors()), np.ones(len(trust), np.float32)
    anchors, points = (np.c_[np.abs(one[:, 0]), one[:, 1]] for one in (anchors, places.points))
    for marks in (anchors[[*EYES[1], *BROWS[1]]], anchors[list(LIPS)]):
        beyond = np.maximum(points - marks.max(0), marks.min(0) - points)
        gaps = np.linalg.norm(np.maximum(beyond, 0), axis=1) + (places.frontal() < 0.5)
        if (gaps == 0).any() and trust[gaps == 0].mean() < _WHOLE:
            kept *= ramp(gaps, 0.004, 0.02)
    return kept
