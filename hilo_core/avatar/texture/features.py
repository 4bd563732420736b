"""Draws plain eyes, brows and lips on a face that no photo shows."""

import cv2
import numpy as np

from ...body.face import face_anchors
from ...mesh import interpolate
from .places import Places
from .texels import Texels

_PIXELS = 1000  # To the metre.
# Outlines, as numbers of MediaPipe's face landmarks.
EYES = (33, 160, 159, 158, 133, 153, 145, 144), (263, 387, 386, 385, 362, 380, 374, 373)
_BROWS = (70, 105, 107, 55, 52, 46), (300, 334, 336, 285, 282, 276)
LIPS = (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91)
_MOUTH = (61, 81, 13, 311, 291)


def with_features(colours: np.ndarray, trust: np.ndarray, vertices: Places, texels: Texels) -> np.ndarray:
    """Guessed colours (N, 3) with a face drawn on them, unless the texels' trust (N,) says that its eyes were seen."""
    anchors = interpolate(vertices.body.rest_vertices, *face_anchors())
    corner, points = anchors.min(0), texels.within @ vertices.points
    within = (points > corner).all(1) & (points[:, :2] < anchors.max(0)[:2]).all(1)
    face = np.flatnonzero(within & (texels.within @ vertices.features() > 0.1))
    eyes = face[np.abs(points[face, 1] - anchors[EYES[0][0], 1]) < 0.01]
    if not len(eyes) or trust[eyes].mean() > 0.3:
        return colours
    marks = ((anchors - corner)[:, :2] * _PIXELS).round().astype(np.int32)
    tint = np.ones((*marks.max(0)[::-1] + 1, 3), np.float32)
    cv2.fillPoly(tint, [marks[list(LIPS)]], (0.92, 0.74, 0.76))
    cv2.polylines(tint, [marks[list(_MOUTH)]], False, (0.55, 0.42, 0.42))
    cv2.fillPoly(tint, list(marks[list(_BROWS)]), (0.6, 0.58, 0.58))
    for eye in marks[list(EYES)]:
        cv2.fillPoly(tint, [eye], (1.05, 1.25, 1.4))
        cv2.circle(tint, eye.mean(0).round().astype(int).tolist(), 5, (0.3, 0.3, 0.3), cv2.FILLED)
        cv2.polylines(tint, [eye[:5]], False, (0.4, 0.38, 0.38), 2)
    columns, rows, _ = ((points[face] - corner) * _PIXELS).astype(int).T
    colours = colours.copy()
    colours[face] *= cv2.GaussianBlur(tint, (0, 0), 0.9)[rows, columns]
    return colours
