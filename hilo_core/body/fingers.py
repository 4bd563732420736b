"""Finger poses that a real hand can make, from a few angles."""

from functools import cache

import numpy as np

from ..rotations import to_axis_angles, to_matrices, unit
from .model import open_body
from .skeleton import JOINT, JOINT_COUNT, mirror_pose

LEFT_FINGERS = JOINT["left_index1"] + np.arange(15).reshape(5, 3)

# Angles (5, 4) have a row for each of `FINGERS`. The columns are the first joint's sideways turn towards the thumb,
# and the bend of the three joints. The thumb's sideways turn lifts it away from the palm's plane.
LOWEST = np.radians(
    [[-18, -20, -3, -3], [-12, -20, -3, -3], [-18, -20, -3, -3], [-12, -20, -3, -3], [-32, -25, -15, -20]]
)
HIGHEST = np.radians([[14, 85, 100, 70], [10, 85, 100, 70], [22, 85, 100, 70], [14, 85, 100, 70], [30, 35, 50, 65]])
_FIST = np.radians([[-8, 78, 95, 55], [0, 80, 95, 55], [14, 82, 95, 55], [7, 82, 95, 55], [-22, 15, 35, 45]])
_TOGETHER = np.radians([-11, 0, 16, 8, -22])
_SPREAD = np.radians([10, 0, -12, -6, 15])
_PAD_DIRECTIONS = np.array([[0, -1, 0]] * 4 + [[0.3, -0.35, -0.9]])  # Which way each fingertip's pad faces at rest.

RELAXED_CURL = np.array([0.2, 0.25, 0.32, 0.28, 0.2])


def finger_angles(curl: np.ndarray | float = RELAXED_CURL, spread: float = 0.15) -> np.ndarray:
    """Angles (5, 4) from each finger's curl (0 straight, 1 in a fist) and the spread (0 together, 1 splayed)."""
    curl = np.broadcast_to(curl, 5)[:, None]
    straight = np.zeros((5, 4))
    straight[:, 0] = _TOGETHER + spread * (_SPREAD - _TOGETHER)
    return straight + curl * (_FIST - straight)


def finger_pose(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A pose (55, 3) that is zero but for the fingers, which have the given angles (5, 4)."""
    poses = np.zeros((2, JOINT_COUNT, 3))
    poses[:, LEFT_FINGERS] = to_axis_angles(finger_rotations(np.stack([left, right])))
    return poses[0] + mirror_pose(poses[1])


def relaxed_hands() -> np.ndarray:
    """A pose (55, 3) that is zero but for the loosely curled fingers of both hands."""
    return finger_pose(finger_angles(), finger_angles())


def finger_rotations(angles: np.ndarray) -> np.ndarray:
    """The left hand's joint rotations (..., 5, 3, 3, 3), relative to the parent, from angles (..., 5, 4)."""
    turns = to_matrices(angles[..., None] * _axes())
    turns[..., 1, :, :] = turns[..., 0, :, :] @ turns[..., 1, :, :]
    return turns[..., 1:, :, :]


@cache
def fingertips() -> np.ndarray:
    """The vertex at the end of each finger of the left hand, (5,)."""
    model = open_body()
    last = LEFT_FINGERS[:, 2]
    reach = model.template @ (model.joints[last] - model.joints[last - 1]).T
    return np.where(model.weights[:, last] > 0.5, reach, -np.inf).argmax(0)


@cache
def _axes() -> np.ndarray:
    """The axis (5, 4, 3) of each angle of the left hand."""
    joints = open_body().joints[LEFT_FINGERS]
    along = unit(joints[:, 2] - joints[:, 1])
    hinges = unit(np.cross(along, _PAD_DIRECTIONS))
    return np.stack([np.cross(hinges, along), hinges, hinges, hinges], 1)
