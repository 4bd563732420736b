"""Draws plain eyes, brows and lips on a face that no photo shows."""

import cv2
import numpy as np

from .places import Places
from .texels import Texels

_PIXELS = 1000  # To the metre.
_WHITE = 200  # Of the eyes, in levels of 255; they are dimmed along with the skin.
# Outlines, as numbers of MediaPipe's face landmarks.
EYES = (33, 160, 159, 158, 133, 153, 145, 144), (263, 387, 386, 385, 362, 380, 374, 373)
BROWS = (70, 105, 107, 55, 52, 46), (300, 334, 336, 285, 282, 276)
LIPS = (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91)
_MOUTH = (61, 81, 13, 311, 291)
_NOSTRILS = (235, 60), (455, 290)
_CHEEKS = (50, 280)


def with_features(colours: np.ndarray, vertices: Places, texels: Texels) -> np.ndarray:
    """Guessed colours (N, 3) with a face drawn on them, which shows wherever no photo does."""
    anchors = vertices.face_marks
    corner, points = anchors.min(0), texels.within @ vertices.points
    within = (points > corner).all(1) & (points[:, :2] < anchors.max(0)[:2]).all(1)
    face = np.flatnonzero(within & (texels.within @ vertices.features() > 0.1))
    marks = ((anchors - corner)[:, :2] * _PIXELS).round().astype(np.int32)
    columns, rows, _ = ((points[face] - corner) * _PIXELS).astype(int).T
    tint, whites = (image[rows, columns] for image in _drawing(marks))
    white, colours = (_WHITE + colours[face].max(1, keepdims=True)) / 2, colours.copy()
    colours[face] *= tint
    colours[face] += whites[:, None] * (white - colours[face])
    return colours


def _drawing(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Factors (H, W, 3) for the skin's colour, and where (H, W) the eyes' whites are, from landmarks (468, 2)."""
    soft, tint = np.ones((2, *marks.max(0)[::-1] + 1, 3), np.float32)
    whites = np.zeros(tint.shape[:2], np.float32)
    for cheek in marks[list(_CHEEKS)]:
        cv2.circle(soft, cheek.tolist(), 13, (1.0, 0.93, 0.93), cv2.FILLED)
    cv2.polylines(soft, list(marks[list(EYES)]), True, (0.84, 0.8, 0.8), 9)
    cv2.fillPoly(tint, [marks[list(LIPS)]], (0.92, 0.74, 0.76))
    cv2.polylines(tint, [marks[list(_MOUTH)]], False, (0.5, 0.36, 0.36))
    cv2.polylines(tint, list(marks[list(_NOSTRILS)]), False, (0.7, 0.6, 0.6), 2)
    cv2.fillPoly(tint, list(marks[list(BROWS)]), (0.5, 0.48, 0.48))
    for eye in marks[list(EYES)]:
        middle = eye.mean(0).round().astype(int).tolist()
        cv2.fillPoly(whites, [eye], (1,))
        for image, iris, lashes in ((whites, (0,), (0,)), (tint, (0.33, 0.32, 0.33), (0.35, 0.33, 0.33))):
            cv2.circle(image, middle, 5, iris, cv2.FILLED)
            cv2.polylines(image, [eye[:5]], False, lashes, 2)
        cv2.circle(tint, middle, 2, (0.2, 0.2, 0.2), cv2.FILLED)
    return cv2.GaussianBlur(soft, (0, 0), 5) * cv2.GaussianBlur(tint, (0, 0), 0.9), cv2.GaussianBlur(
        whites, (0, 0), 0.7
    )
