"""The terms of the body fit that come from what people and photographers usually do."""

import numpy as np

from ..cues.maps import Guess
from .anchors import body_anchors
from .evidence import Term
from .kinematics import POSE, SHAPE, Posture, skew
from .priors import GROUPS, priors
from .skeleton import JOINT, SIDES

_PRIOR_WORTH = 0.7  # People are freer than the poses that the prior was made from.
_TOUCH_WORTH, _CUT_OFF_WORTH = 1.5, 20.0
_GUESS_ERROR, _UP_ERROR, _ROLL_ERROR, _TILT_ERROR = 0.28, 0.09, 0.025, 0.2  # Radians.
_SHAPE_ERROR, _KNEE_ERROR = 0.8, 0.07
_FLOOR_ERROR, _BALANCE_ERROR, _TOUCH_ERROR = 0.015, 0.02, 0.04  # Metres.
_HIPS, _KNEES = ([JOINT[f"{side}_{name}"] for side in SIDES] for name in ("hip", "knee"))
_OVER_FEET = [JOINT["pelvis"], JOINT["neck"]]
_ON_ONE_FLOOR = np.array([[1, -1, 0, 0], [0, 0, 1, -1], [0, 1, 0, -1]])  # Each sole is level, and so is the pair.
_NEVER = 1e3


def belief_terms(posture: Posture, guess: Guess, photo_axes: np.ndarray, cut_off: list[int]) -> list[Term]:
    """`photo_axes` (3, 3) are the rows right, up and back of the upright photo, in the crop's view frame.

    The joints that are `cut_off` by the frame keep close to the guess.
    """
    unknowns, rising = posture.unknowns, posture.derive_up()
    identity = np.eye(len(unknowns))
    shape = unknowns[SHAPE] - np.pad(guess.shape, (0, len(unknowns[SHAPE]) - len(guess.shape)))
    off_guess = (unknowns[POSE] - guess.pose.ravel()).reshape(-1, 3)[1:]
    sure = np.where(np.isin(np.arange(1, len(guess.pose)), cut_off), _CUT_OFF_WORTH, 1.0)
    level = photo_axes[::2] / np.array([[_ROLL_ERROR], [_TILT_ERROR]])
    soles, moving = posture.derive(body_anchors().soles)
    heights, lifting = soles @ posture.up, posture.up @ moving + (soles - soles.mean(0)) @ rising
    return [
        *_pose_terms(posture, rising),
        *_standing_terms(posture, rising, guess),
        Term(shape[None] / _SHAPE_ERROR, identity[None, SHAPE] / _SHAPE_ERROR, outlier=_NEVER),
        Term(off_guess / _GUESS_ERROR, identity[POSE].reshape(-1, 3, len(unknowns))[1:] / _GUESS_ERROR, sure),
        Term((posture.up - guess.up)[None] / _UP_ERROR, rising[None] / _UP_ERROR),
        Term((level @ posture.up)[:, None], (level @ rising)[:, None], outlier=5),
        Term(
            (_ON_ONE_FLOOR @ heights)[:, None] / _FLOOR_ERROR,
            (_ON_ONE_FLOOR @ lifting)[:, None] / _FLOOR_ERROR,
            outlier=1.5,
        ),
    ]


def _standing_terms(posture: Posture, rising: np.ndarray, guess: Guess) -> list[Term]:
    """People who seem to stand keep nearly straight knees, and hips and neck over their feet.

    A photo hardly shows either along the line of sight, and short legs or a high camera would pass for a crouch.
    """
    upright = float(np.interp(-guess.pose[_HIPS, 0].mean(), [0.35, 0.75], [1, 0]))
    straight = upright * np.interp(guess.pose[_KNEES, 0], [0.35, 0.8], [1, 0])
    bends = 3 * np.array(_KNEES)
    (soles, moving), (trunk, leaning) = (
        posture.derive(a) for a in (body_anchors().soles, body_anchors().joints[_OVER_FEET])
    )
    offsets, shifting = trunk - soles.mean(0), leaning - moving.mean(0)
    ahead = np.array([0, -posture.up[2], posture.up[1]])
    slopes = ahead @ shifting + np.outer(offsets[:, 2], rising[1]) - np.outer(offsets[:, 1], rising[2])
    errors = _BALANCE_ERROR * np.array([[1], [2]])
    return [
        Term(
            posture.unknowns[bends, None] / _KNEE_ERROR,
            np.eye(len(posture.unknowns))[bends, None] / _KNEE_ERROR,
            straight,
            3,
        ),
        Term((offsets @ ahead)[:, None] / errors, (slopes / errors)[:, None], upright * straight.max(), 4),
    ]


def touch_terms(posture: Posture) -> list[Term]:
    """A hand that is seen in front of the trunk, a thigh or the head most likely rests on it."""
    anchors = body_anchors()
    hands, reaching = posture.derive(anchors.palms)
    points = posture.place(anchors.trunk)
    apart = np.linalg.norm(points[:, :2] * (hands[:, None, 2:] / points[:, 2:]) - hands[:, None, :2], axis=2)
    front = np.where(apart < 0.05, points[:, 2] - apart, -np.inf).argmax(1)
    touched, moving = posture.derive(anchors.trunk[front])
    gaps = (hands - touched)[:, 2:] - 0.025
    in_front = (apart.min(1) < 0.05) & (gaps[:, 0] > -0.1)
    return [Term(gaps / _TOUCH_ERROR, (reaching - moving)[:, 2:] / _TOUCH_ERROR, _TOUCH_WORTH * in_front, 3)]


def _pose_terms(posture: Posture, rising: np.ndarray) -> list[Term]:
    """For each group of joints, the pull of the likeliest Gaussian of its mixture."""
    count, to_pelvis = len(posture.unknowns), posture.transforms[0, :, :3].T
    values, slopes = posture.unknowns[POSE].reshape(-1, 3).copy(), np.eye(count)[POSE].reshape(-1, 3, count)
    values[0], slopes[0] = to_pelvis @ posture.up, to_pelvis @ rising
    slopes[0, :, :3] = to_pelvis @ skew(posture.up) @ posture.spins[0]
    terms = []
    for group, joints in GROUPS.items():
        mixture, own = priors().mixtures[group], values[joints].reshape(1, -1)
        best = mixture.surprises(own).argmin()
        whitener = mixture.whiteners[best]
        residuals, jacobian = (own - mixture.means[best]) @ whitener.T, whitener @ slopes[joints].reshape(-1, count)
        terms.append(Term(residuals, jacobian[None], _PRIOR_WORTH, _NEVER))
    return terms
