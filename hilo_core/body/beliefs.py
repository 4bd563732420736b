"""The terms of the body fit that come from what people and photographers usually do."""

import numpy as np

from ..cues.maps import Guess
from .anchors import body_anchors
from .evidence import Term
from .kinematics import POSE, SHAPE, Posture, skew
from .priors import GROUPS, priors

_PRIOR_WORTH = 0.5  # People are freer than the poses that the prior was made from.
_GUESS_ERROR, _UP_ERROR, _ROLL_ERROR, _TILT_ERROR = 0.35, 0.09, 0.025, 0.2  # Radians.
_FLOOR_ERROR = 0.015  # Metres.
_ON_ONE_FLOOR = np.array([[1, -1, 0, 0], [0, 0, 1, -1], [0, 1, 0, -1]])  # Each sole is level, and so is the pair.
_NEVER = 1e3


def belief_terms(posture: Posture, guess: Guess, photo_axes: np.ndarray) -> list[Term]:
    """`photo_axes` (3, 3) are the rows right, up and back of the upright photo, in the crop's view frame."""
    unknowns, rising = posture.unknowns, posture.derive_up()
    identity = np.eye(len(unknowns))
    shape = unknowns[SHAPE] - np.pad(guess.shape, (0, len(unknowns[SHAPE]) - len(guess.shape)))
    off_guess = (unknowns[POSE] - guess.pose.ravel()).reshape(-1, 3)[1:]
    level = photo_axes[::2] / np.array([[_ROLL_ERROR], [_TILT_ERROR]])
    soles, moving = posture.derive(body_anchors().soles)
    heights, lifting = soles @ posture.up, posture.up @ moving + (soles - soles.mean(0)) @ rising
    return [
        *_pose_terms(posture, rising),
        Term(1.6 * shape[None], 1.6 * identity[None, SHAPE], outlier=_NEVER),
        Term(off_guess / _GUESS_ERROR, identity[POSE].reshape(-1, 3, len(unknowns))[1:] / _GUESS_ERROR),
        Term((posture.up - guess.up)[None] / _UP_ERROR, rising[None] / _UP_ERROR),
        Term((level @ posture.up)[:, None], (level @ rising)[:, None], outlier=5),
        Term(
            (_ON_ONE_FLOOR @ heights)[:, None] / _FLOOR_ERROR,
            (_ON_ONE_FLOOR @ lifting)[:, None] / _FLOOR_ERROR,
            outlier=1.5,
        ),
    ]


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
