"""Fits the body and the direction of gravity to a photo, by reweighted Gauss-Newton steps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..camera import values_at
from ..cues.maps import Cues, Guess
from ..photo.person import Person
from ..rotations import to_axis_angles, to_matrices, unit
from .anchors import body_anchors
from .beliefs import belief_terms, touch_terms
from .completion import cut_off_joints
from .evidence import Evidence, Term
from .fingers import relaxed_hands
from .fit import Fit
from .hands import pose_hands
from .kinematics import GRAVITY, POSE, SHAPE, TRANSLATION, Posture
from .model import BodyParams, open_body
from .skeleton import BODY_JOINT_COUNT

_LENIENCE = (6, 4, 3, 2, 1.5, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)  # For each step, how much larger an outlier must be.
_MOST_MISMATCH = 0.02
_LEAST_FACE = 0.6  # The share of the face landmarks that must lie on the person.
_DAMPING = 25.0  # As if each step had a prior of 0.2 radians or metres.


def fit_body(person: Person, cues: Cues, same_person: BodyParams | None = None) -> Fit:
    """The fit in a world frame with +Y up and the camera on the +Z side. `same_person` fixes the shape."""
    person, cut_off = _without_false_face(person, cues), cut_off_joints(person, cues.guess)
    guess = replace(cues.guess, pose=cues.guess.pose.copy())
    guess.pose[cut_off] = 0
    evidence, joints = Evidence(person, cues), body_anchors().joints
    photo_axes = person.camera.rotation @ cues.camera.rotation.T
    turned = photo_axes[1, 1] < 0.6  # The crop stood a lying or tumbling person up, so its "up" is not gravity's.
    start = _first_guess(evidence, guess, same_person)
    damping = np.full(len(start), _DAMPING)
    damping[SHAPE], damping[TRANSLATION] = 1.0 if same_person is None else 1e12, 1.0

    def solved(*leaders: Callable[[Posture], list[Term]]) -> Posture:
        """Only the `leaders` count while the pose is rough, and everything once it has settled."""
        posture = Posture(start, joints)
        for lenience in _LENIENCE:
            sources = (
                leaders
                if lenience > 1
                else (evidence.landmark_terms, evidence.dense_terms, evidence.outline_terms, touch_terms)
            )
            terms = [term for source in sources for term in source(posture)]
            terms += belief_terms(posture, guess, np.eye(3) if turned else photo_axes, cut_off)
            posture = Posture(posture.unknowns + _step(terms, lenience, damping), joints)
        return posture

    best = solved(evidence.landmark_terms, evidence.dense_terms)
    if evidence.mismatch(best) > _MOST_MISMATCH:  # The two may disagree about which limb is which.
        best = min(best, solved(evidence.landmark_terms), solved(evidence.dense_terms), key=evidence.mismatch)
    return _in_world(person, cues, best.unknowns, photo_axes[1] if turned else best.up)


def _without_false_face(person: Person, cues: Cues) -> Person:
    """Given a profile, the face model can make up a frontal face, part of which then lies on the background."""
    if person.face is None:
        return person
    pixels = person.pixels_in(cues.camera, person.face.pixels)
    on_person = values_at(cues.mask, pixels)
    return person if on_person.mean() > _LEAST_FACE else replace(person, face=None)


def _first_guess(evidence: Evidence, guess: Guess, same_person: BodyParams | None) -> np.ndarray:
    """The network's guess, at the distance where it is as large as the landmarks."""
    shape = np.zeros(len(open_body().shape_directions))
    shape[: len(guess.shape)] = guess.shape
    unknowns = np.r_[guess.pose.ravel(), np.zeros(5), shape if same_person is None else same_person.shape]
    unknowns[GRAVITY] = guess.up[::2] / guess.up[1]
    points, lines = Posture(unknowns, body_anchors().joints).place(evidence.landmarks), evidence.landmark_lines
    distance = np.linalg.norm(points[:, :2].std(0)) / np.linalg.norm(lines.std(0))
    unknowns[TRANSLATION] = np.r_[lines.mean(0), -1] * distance - points.mean(0)
    return unknowns


def _step(terms: list[Term], lenience: float, damping: np.ndarray) -> np.ndarray:
    """One damped Gauss-Newton step under Cauchy's loss."""
    curvature, slope = np.diag(damping), np.zeros(len(damping))
    for term in terms:
        weights = term.worth / (1 + (term.residuals**2).sum(1) / (lenience * term.outlier) ** 2)
        rows = (term.jacobian * np.sqrt(weights)[:, None, None]).reshape(-1, len(damping))
        curvature += rows.T @ rows
        slope += (term.residuals * np.sqrt(weights)[:, None]).ravel() @ rows
    return -np.linalg.solve(curvature, slope)


def _in_world(person: Person, cues: Cues, unknowns: np.ndarray, up: np.ndarray) -> Fit:
    """Stand the view-frame solution upright over the origin, and carry the cameras along."""
    right = unit(np.cross(up, [0, 0, 1]))
    upright = np.stack([right, up, np.cross(right, up)])
    pose = relaxed_hands().copy()
    pose[:BODY_JOINT_COUNT] = unknowns[POSE].reshape(-1, 3)
    pose[0] = to_axis_angles(upright @ to_matrices(pose[0]))
    rotation = upright @ cues.camera.rotation
    shift = -rotation @ cues.camera.position - upright @ unknowns[TRANSLATION]
    person = replace(
        person, camera=person.camera.moved(rotation, shift), photo_camera=person.photo_camera.moved(rotation, shift)
    )
    params = pose_hands(open_body(), BodyParams(unknowns[SHAPE], pose, np.zeros(3)), person)
    return Fit(person, replace(cues, camera=cues.camera.moved(rotation, shift)), params)
