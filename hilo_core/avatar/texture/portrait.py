"""Chooses, for each place of the face, between the photo, its mirror image and drawn features."""

import cv2
import numpy as np

from ...surface.smoothing import ramp
from .colours import lit_tone, tones
from .features import BROWS, EYES, LIPS
from .parts import HAIR, SKIN
from .places import Places
from .sight import Glimpse

_WHOLE = 0.7  # The least mean trust in a feature that is kept.
_CELL = 0.002  # Metres: the pixels of the front view in which choices are smoothed.
_BLUR = 2.5  # Cells.


def face_trusts(places: Places, own: Glimpse, twin: Glimpse, landmarks: bool) -> np.ndarray:
    """The trust (2, M) in what a photo shows at places on the head, and at their twins on its other side."""
    trusts, features, face = np.stack([own.trust, twin.trust]), places.features(), places.face()
    if not landmarks:  # Then eyes and mouth would land beside the mesh's, and drawn ones look better.
        return trusts * (1 - np.maximum(features, 0.9 * ramp(face, 0.8, 1) * places.frontal()))
    facing, skin = np.stack([own.facing, twin.facing]), np.stack([own.materials, twin.materials]) == SKIN
    # Of a face that is turned well away, the profile is background and the far half is a smear.
    turned = ramp(np.abs(own.facing - twin.facing).mean(), 0.3, 0.5)
    trusts *= 1 - turned * face * places.frontal() * ramp(facing, 0.55, 0.3)
    worse = ramp(twin.facing - own.facing, 0.3, 0.55) * face
    # Single pixels of shadow pass for hair, and would stay behind as black specks.
    view = _FrontView(places, face)
    bare, twin_skin = (view.despeckled(labels) for labels in (own.materials != HAIR, skin[1]))
    if (usual := features * trusts * skin > 0.5).any():
        found = tones(np.stack([own.colours, twin.colours]))
        strays = np.linalg.norm((found - lit_tone(found[usual])) * (0.6, 1, 1), axis=2)
        blotched = (strays[0] - strays[1]) * trusts.min(0) * bare * twin_skin
        worse = np.maximum(worse, view.patches(blotched) * face * bare)
    *eyes, mouth = _feature_masks(places)
    for eye in eyes:  # Half of each would be a double exposure.
        worse += eye * ((_within(eye, np.maximum(worse, 1 - trusts[0])) > 0.4) - worse)
    trusts[0] *= 1 - worse * ramp(trusts[1], 0.5, 0.9) * twin_skin
    for feature in (np.maximum(*eyes), mouth):
        trusts *= 1 - feature * (_within(feature, trusts.max(0)) < _WHOLE)
    return trusts


class _FrontView:
    """Smooths values (M,) at places on the head, in a picture of the `face` (M,) from the front."""

    def __init__(self, places: Places, face: np.ndarray) -> None:
        cells = ((places.points[:, :2] - places.points[:, :2].min(0)) / _CELL).astype(int)[:, ::-1]
        self._shape, self._cells, self._frontal = cells.max(0) + 1, tuple(cells.T), places.frontal()
        self._weights = face * self._frontal

    def patches(self, excess: np.ndarray) -> np.ndarray:
        """From 0 to 1: on and around patches whose colour strays by some tones more than their twins' does."""
        patches = cv2.dilate(ramp(self._mean(excess), 0.5, 0.8), np.ones((7, 7)))
        return cv2.GaussianBlur(patches, (0, 0), _BLUR)[self._cells] * self._frontal

    def despeckled(self, labels: np.ndarray) -> np.ndarray:
        """From 0 to 1: true labels, with their small gaps filled."""
        return np.maximum(labels, ramp(self._mean(labels)[self._cells], 0.45, 0.65) * self._frontal)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        flat = np.ravel_multi_index(self._cells, self._shape)
        sums, counts = (
            cv2.GaussianBlur(np.bincount(flat, one, self._shape.prod()).reshape(self._shape), (0, 0), _BLUR)
            for one in (values * self._weights, self._weights)
        )
        return sums / (counts + 0.05)


def _feature_masks(places: Places) -> np.ndarray:
    """From 1 on them to 0 around them, (3, M): each eye with its brow, and the mouth."""
    anchors, masks = places.face_marks[:, :2], []
    for marks in (*(anchors[[*eye, *brow]] for eye, brow in zip(EYES, BROWS)), anchors[list(LIPS)]):
        beyond = np.maximum(places.points[:, :2] - marks.max(0), marks.min(0) - places.points[:, :2])
        masks.append(ramp(np.linalg.norm(np.maximum(beyond, 0), axis=1), 0.016, 0.002) * places.frontal())
    return np.array(masks)


def _within(mask: np.ndarray, values: np.ndarray) -> float:
    """The mean of values (M,) where a mask (M,) is 1."""
    return float(values @ (mask > 0.99) / max((mask > 0.99).sum(), 1))
