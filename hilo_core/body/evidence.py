"""The terms of the body fit that come from the picture. Residuals are in standard deviations."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree

from ..cues.crop import HINT_STEP
from ..cues.maps import Cues
from ..errors import HiloError
from ..photo.person import Person
from ..photo.region import inside
from ..rotations import to_axis_angles, unit
from .anchors import FACE_POINTS, LANDMARK_BONES, LANDMARK_JOINTS, body_anchors, joint_anchors
from .completion import in_frame
from .face import face_turn
from .kinematics import POSE, TRANSLATION, Anchors, Posture
from .priors import priors
from .skeleton import BODY_JOINT_COUNT, JOINT, MOVES

_DENSE_POINTS, _FEWEST_PIXELS = 700, 100
# Neighbouring pixels share their errors, so each set counts as only so many independent measurements.
_DENSE_WORTH, _DEPTH_WORTH, _OUTLINE_WORTH, _FACE_WORTH = 150, 45, 90, 12
_OUTLINE_ERROR, _FACE_ERROR, _LIMB_DEPTH_ERROR = 0.009, 0.004, 0.25  # Metres.
_TURN_ERROR = 0.02  # Radians.
_HEAD = JOINT["head"]
_LIMBS = np.array(
    [(11, 13), (13, 15), (12, 14), (14, 16), (23, 25), (25, 27), (24, 26), (26, 28), (11, 12), (27, 31), (28, 32)]
)


@dataclass(frozen=True)
class Term:
    """N measurements of D numbers each."""

    residuals: np.ndarray  # (N, D)
    jacobian: np.ndarray  # (N, D, unknowns)
    worth: np.ndarray | float = 1.0  # The weight of each.
    outlier: float = 2.5  # The residual beyond which a measurement loses its pull.


class Evidence:
    """Holds the picture's measurements as sight lines: x and y over distance, in the crop's view frame."""

    def __init__(self, person: Person, cues: Cues) -> None:
        self._camera, self._person, self._anchors = cues.camera, person, body_anchors()
        self.landmarks = joint_anchors(LANDMARK_JOINTS, LANDMARK_BONES, priors().offsets)
        self.landmark_lines = self._lines(person.camera.rays(person.body.pixels)[1])
        self._depths = person.body_points_in(cues.camera)[_LIMBS, 2] @ (-1, 1)
        if person.face is not None:
            self._face_turn = cues.camera.rotation @ face_turn(person.face, person.camera)
        mask = cv2.resize(cues.mask, None, fx=1 / HINT_STEP, fy=1 / HINT_STEP, interpolation=cv2.INTER_AREA)
        self._framed = in_frame(person, cues.camera)  # Beyond the frame, the networks only make things up.
        on_body = (np.minimum(cues.body_mask, mask) > 0.6) & self._framed[2::HINT_STEP, 2::HINT_STEP]
        if on_body.sum() < _FEWEST_PIXELS:
            raise HiloError("no person found clearly enough to fit a body to.")
        self._read_coordinates(cues, on_body)
        self._read_outline(
            np.minimum(cv2.resize(cues.body_mask, cues.camera.size, interpolation=cv2.INTER_CUBIC), cues.mask)
        )
        self._outside = cv2.distanceTransform(((cues.mask < 0.5) & self._framed).view(np.uint8), cv2.DIST_L2, 5)

    def landmark_terms(self, posture: Posture) -> list[Term]:
        """The body's and the face's landmarks, and the rough depths along the limbs."""
        landmarks, jacobian = posture.derive(self.landmarks)
        framed = inside(self._person.body.pixels, self._person.camera.size)
        seen = np.where(framed, 0.1 + 0.9 * self._person.body.visibility, 0.002)
        share = np.where(np.arange(33) < 11, 0.35, np.where((np.arange(33) > 16) & (np.arange(33) < 23), 0.4, 1))
        along = (landmarks[_LIMBS[:, 1]] - landmarks[_LIMBS[:, 0]])[:, 2:] - self._depths[:, None]
        terms = [
            _sighted(landmarks, jacobian, self.landmark_lines, priors().errors, seen * share),
            Term(
                along / _LIMB_DEPTH_ERROR,
                (jacobian[_LIMBS[:, 1]] - jacobian[_LIMBS[:, 0]])[:, 2:] / _LIMB_DEPTH_ERROR,
                framed[_LIMBS].all(1) * 1.0,
            ),
        ]
        if (face := self._person.face) is not None:
            lines = self._lines(self._person.camera.rays(face.pixels[FACE_POINTS])[1])
            errors = np.full(len(lines), _FACE_ERROR)
            terms.append(_sighted(*posture.derive(self._anchors.face), lines, errors, _FACE_WORTH / len(lines)))
            terms.append(_head_turned(posture, self._face_turn))
        return terms

    def dense_terms(self, posture: Posture) -> list[Term]:
        """Each sampled pixel shows its predicted point of the body, at its predicted depth."""
        points, jacobian = posture.derive(self._dense)
        depths = points[:, 2] - posture.joints[0, 2] - self._dense_depths
        deepening = jacobian[:, 2:].copy()
        deepening[..., TRANSLATION] = 0
        errors = self._dense_errors[:, 1:]
        return [
            _sighted(points, jacobian, self._dense_lines, self._dense_errors[:, 0], _DENSE_WORTH / _DENSE_POINTS),
            Term(depths[:, None] / errors, deepening / errors[..., None], _DEPTH_WORTH / _DENSE_POINTS),
        ]

    def outline_terms(self, posture: Posture) -> list[Term]:
        """The bare body's rim follows its predicted outline, and no part of it leaves the clothed one."""
        skin = self._anchors.skin
        points, normals = posture.place(skin), posture.turn(skin, self._anchors.normals)
        lines, distance = points[:, :2] / -points[:, 2:], -posture.joints[0, 2]
        rim = np.flatnonzero(np.abs(np.einsum("ni,ni->n", normals, unit(points))) < 0.3)
        tree = cKDTree(np.c_[lines[rim] * distance, 0.04 * unit(normals[rim, :2])])
        near = rim[tree.query(np.c_[self._outline_lines * distance, 0.04 * self._outward], 3)[1]]
        near = near[np.arange(len(near)), np.einsum("nki,ni->nk", lines[near], self._outward).argmax(1)]
        errors = np.full(len(near), _OUTLINE_ERROR)
        outline = _sighted(
            *posture.derive(skin[near]), self._outline_lines, errors, _OUTLINE_WORTH / max(len(near), 200)
        )
        pixels = self._pixels(lines[rim])
        out = np.flatnonzero((gaps := map_coordinates(self._outside, pixels, order=1, mode="nearest")) > 0.5)[::2]
        slopes = [
            map_coordinates(self._outside, pixels[:, out] + step, order=1, mode="nearest")
            for step in ([[0], [1]], [[-1], [0]])
        ]
        away = unit(np.stack(slopes, 1) - gaps[out, None])
        targets = lines[rim[out]] - away * (gaps[out, None] - 0.5) / self._camera.focal
        strays = _sighted(*posture.derive(skin[rim[out]]), targets, np.full(len(out), _OUTLINE_ERROR), 0.25)
        return [_along(outline, self._outward), _along(strays, away)]

    def mismatch(self, posture: Posture) -> float:
        """The share of the picture's body that lies over 4 cm from the posed one, plus the same the other way."""
        points, distance = posture.place(self._anchors.skin), -posture.joints[0, 2]
        lines = points[:, :2] / -points[:, 2:]
        framed = map_coordinates(self._framed, self._pixels(lines), order=0, mode="nearest")
        posed, seen = lines[framed | ~framed.any()] * distance, self._body_lines * distance
        posed = np.unique((posed * 50).round(), axis=0) / 50  # Evenly spread, or hands and face would count most.
        return sum(float((cKDTree(one).query(other)[0] > 0.04).mean()) for one, other in ((posed, seen), (seen, posed)))

    def _lines(self, directions: np.ndarray) -> np.ndarray:
        in_view = directions @ self._camera.rotation.T
        return in_view[:, :2] / -in_view[:, 2:]

    def _pixels(self, lines: np.ndarray) -> np.ndarray:
        """Rows and columns (2, N), for `map_coordinates`."""
        return (lines * (1, -1) * self._camera.focal + self._camera.centre - 0.5)[:, ::-1].T

    def _pixel_lines(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self._camera.centre) * (1, -1) / self._camera.focal

    def _read_coordinates(self, cues: Cues, on_body: np.ndarray) -> None:
        rows, columns = np.nonzero(on_body)
        self._body_lines = self._pixel_lines((np.c_[columns, rows] + 0.5) * HINT_STEP)
        # An even scatter that a pixel more or less in the mask hardly changes, so that the fit is steady.
        chosen = np.argsort((rows * 0.7548777 + columns * 0.5698403) % 1)[:_DENSE_POINTS]
        rows, columns = rows[chosen], columns[chosen]
        coordinates, anchors = cues.coordinates[rows, columns].astype(float), self._anchors
        # An unsure prediction lies inside the limb. Snapping it to the skin would add an error, so it stays there.
        gap, nearest = anchors.template.query(coordinates)
        near = anchors.skin[nearest]
        self._dense = Anchors(near.rest + coordinates - anchors.template.data[nearest], near.directions, near.weights)
        self._dense_lines = self._body_lines[chosen]
        self._dense_depths = cues.depth[rows, columns]
        self._dense_errors = cues.spread[rows, columns] + (0.002, 0.006) + gap[:, None] / 3

    def _read_outline(self, body_mask: np.ndarray) -> None:
        body = (body_mask > 0.5).view(np.uint8)
        rows, columns = (axis[::3] for axis in np.nonzero((body > cv2.erode(body, np.ones((3, 3)))) & self._framed))
        down, right = np.gradient(cv2.GaussianBlur(body.astype(np.float32), (0, 0), 2))
        self._outward = unit(np.c_[-right[rows, columns], down[rows, columns]])
        self._outline_lines = self._pixel_lines(np.c_[columns, rows] + 0.5) + self._outward * 0.6 / self._camera.focal


def _sighted(
    points: np.ndarray, jacobian: np.ndarray, lines: np.ndarray, errors: np.ndarray, worth: np.ndarray | float
) -> Term:
    """How far view-frame points (N, 3) miss sight lines (N, 2), sideways, against errors (N,) in metres."""
    seen = points[:, :2] / -points[:, 2:]
    residuals = (seen - lines) * -points[:, 2:] / errors[:, None]
    slopes = (jacobian[:, :2] + seen[..., None].astype(np.float32) * jacobian[:, 2:]) / errors[:, None, None].astype(
        np.float32
    )
    return Term(residuals, slopes, worth)


def _head_turned(posture: Posture, seen: np.ndarray) -> Term:
    """How far the head is turned from a rotation (3, 3). What is left here would twist the face at rest."""
    residuals = to_axis_angles(posture.transforms[_HEAD, :, :3] @ seen.T)
    slopes = np.zeros((3, len(posture.unknowns)))
    slopes[:, POSE] = np.hstack(posture.spins * MOVES[:BODY_JOINT_COUNT, _HEAD, None, None])
    return Term(residuals[None] / _TURN_ERROR, slopes[None] / _TURN_ERROR, outlier=12)


def _along(term: Term, directions: np.ndarray) -> Term:
    """Only the part of each residual that lies along its direction (N, 2)."""
    rows = directions[:, None].astype(np.float32)
    return Term((rows @ term.residuals[..., None])[..., 0], rows @ term.jacobian, term.worth, term.outlier)
