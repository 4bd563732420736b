"""Hand and face landmarks, from close crops around the places that the body's landmarks give."""

import numpy as np
from scipy.special import expit

from ..rotations import unit
from .lite import LiteModel
from .person import Landmarks
from .region import Region, inside

_NOSE, _EYES, _EARS, _MOUTH, _SHOULDERS, _HIPS = 0, [2, 5], [7, 8], [9, 10], [11, 12], [23, 24]
_LEFT_ELBOW, _LEFT_WRIST, _LEFT_KNUCKLES = 13, 15, np.array([17, 19])  # The right's are one further on.
_HAND_WRIST, _HAND_KNUCKLES = 0, [5, 9, 13]
_FACE_EYE_CORNERS, _FACE_ENDS = [33, 263], [10, 152]  # The ends are the forehead and the chin.
_BUST = 1.2  # Lengths of the face, from the chin to the chest.
_EYE_SPAN = 0.09  # Metres between the eyes' outer corners.
_SMALLEST_CROP = 24  # Pixels. The models make up an answer from less.


class CloseUps:
    """MediaPipe's hand and face landmarkers."""

    def __init__(self) -> None:
        self._hand, self._face = LiteModel("hand"), LiteModel("face")

    def hand(self, image: np.ndarray, body: Landmarks, right: bool) -> Landmarks | None:
        """The 21 landmarks of the body's left or right hand in an image (H, W, 3), if that hand shows."""
        wrist, knuckles = body.pixels[_LEFT_WRIST + right], body.pixels[_LEFT_KNUCKLES + right].mean(0)
        reach = max(0.14 * _pixels_per_metre(body), 2 * float(np.linalg.norm(knuckles - wrist)))
        region = Region(knuckles, unit(knuckles - wrist) * reach)
        for least_presence in (0.1, 0.8):
            if region.side < _SMALLEST_CROP:
                return None
            values, presence, is_right, points = self._hand(image, region)
            if presence[0] < least_presence:
                return None
            pixels = region.to_pixels(values.reshape(-1, 3)[:, :2] / self._hand.size)
            hand = _landmarks(image, pixels, region.to_view(points.reshape(-1, 3)), presence[0])
            region = _around(pixels, pixels[_HAND_KNUCKLES].mean(0) - pixels[_HAND_WRIST], 1.9)
        # A hand taken for the other side's is that other hand, or has its depth mirrored.
        other_side = abs(is_right[0] - right) > 0.7
        astray = np.linalg.norm(pixels[_HAND_WRIST] - wrist) > 0.6 * reach
        return None if other_side or astray or hand.visibility.min() == 0 else hand

    def face(self, image: np.ndarray, body: Landmarks) -> Landmarks | None:
        """The 468 landmarks of the body's face in an image (H, W, 3), if it shows."""
        eyes, mouth, ears = (body.pixels[pair] for pair in (_EYES, _MOUTH, _EARS))
        middle = np.r_[eyes, mouth, ears].mean(0)
        reach = max(
            0.12 * _pixels_per_metre(body), 2.2 * float(np.linalg.norm(ears - body.pixels[_NOSE], axis=1).mean())
        )
        region = Region(middle, unit(eyes.mean(0) - mouth.mean(0)) * min(reach, 0.16 * _pixels_per_metre(body)))
        face = self._followed(image, region)
        a_neighbours = face and np.linalg.norm(_face_region(face.pixels).centre - middle) > 0.6 * reach
        return None if a_neighbours else face

    def is_head_alone(self, image: np.ndarray, nose: np.ndarray) -> bool:
        """Whether a face near the pixel `nose` (2,) is large, and an image (H, W, 3) ends at the chest under it.

        The pose model cannot tell: it squeezes a whole body into whatever it is shown.
        """
        height = len(image)
        for reach in (0.3, 0.45):
            if face := self._followed(image, Region(nose, np.array([0, -reach * height]))):
                forehead, chin = face.pixels[_FACE_ENDS, 1]
                if chin - forehead > max(0.2 * height, (height - chin) / _BUST):
                    return True
        return False

    def _followed(self, image: np.ndarray, region: Region) -> Landmarks | None:
        """The face that the model settles on, starting from a region."""
        for least_presence in (0.0, 0.5, 0.95):
            if region.side < _SMALLEST_CROP:
                return None
            values, logit = self._face(image, region)
            presence, places = expit(logit.item()), values.reshape(-1, 3) / self._face.size
            if presence < least_presence:
                return None
            pixels, points = region.to_pixels(places[:, :2]), region.to_view(places - places.mean(0))
            region = _face_region(pixels)
        return _landmarks(
            image, pixels, points * _EYE_SPAN / np.linalg.norm(np.subtract(*points[_FACE_EYE_CORNERS])), presence
        )


def _pixels_per_metre(body: Landmarks) -> float:
    """The scale at which the upper body's rough points best match its pixels."""
    upper = [_NOSE, *_EARS, *_SHOULDERS, _LEFT_ELBOW, _LEFT_ELBOW + 1, *_HIPS]
    return float(np.sqrt(body.pixels[upper].var(0).sum() / body.points[upper, :2].var(0).sum()))


def _face_region(pixels: np.ndarray) -> Region:
    """The upright square around a face's landmarks (468, 2)."""
    right_eye, left_eye = pixels[_FACE_EYE_CORNERS]
    return _around(pixels, (left_eye - right_eye)[::-1] * (1, -1), 1.5)


def _around(pixels: np.ndarray, up: np.ndarray, margin: float) -> Region:
    """The square with this way `up` (2,) that holds pixels (N, 2), enlarged `margin` times."""
    frame = Region(np.zeros(2), unit(up + 1e-9))
    places = frame.to_places(pixels)
    return Region(
        frame.to_pixels((places.min(0) + places.max(0)) / 2), frame.up * np.ptp(places, axis=0).max() * margin
    )


def _landmarks(image: np.ndarray, pixels: np.ndarray, points: np.ndarray, presence: float) -> Landmarks:
    return Landmarks(pixels, points.astype(float), inside(pixels, image.shape[1::-1]) * float(presence))
