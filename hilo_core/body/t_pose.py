"""Brings a humanoid skeleton's limbs into the model's T-pose."""

import numpy as np

from ..rotations import best_rotation, to_axis_angles, to_matrices, turn_between, unit
from .skeleton import FINGERS, JOINT, JOINT_COUNT, MOVES, SIDES

_LEG_SPREAD = 0.04  # Sideways per unit down: enough to part most thighs.
_COLLAR_SHARE = 0.2  # Of the upper arm's lift.


def t_pose_turns(joints: np.ndarray) -> np.ndarray:
    """World rotations (55, 3, 3) that straighten a standing skeleton into the T-pose, palms down.

    `joints` (55, 3) are Y-up and face +Z, in any unit. Hands that lack fingers have NaN there and follow the arm.
    """
    turns = np.tile(np.eye(3), (JOINT_COUNT, 1, 1))
    for side, sign in zip(SIDES, (1, -1)):
        hip, knee, ankle, collar, shoulder, elbow, wrist = (
            JOINT[f"{side}_{name}"] for name in ("hip", "knee", "ankle", "collar", "shoulder", "elbow", "wrist")
        )
        for joint, child in ((hip, knee), (knee, ankle)):
            x, y, z = unit(joints[child] - joints[joint])
            turns[joint] = turn_between(np.array([x, y, z]), np.array([sign * _LEG_SPREAD, -np.hypot(x, y), z]))
        outward = np.array([sign, 0.0, 0.0])
        turns[shoulder] = turn_between(joints[elbow] - joints[shoulder], outward)
        turns[collar] = to_matrices(_COLLAR_SHARE * to_axis_angles(turns[shoulder]))
        forearm = turns[shoulder] @ (joints[wrist] - joints[elbow])
        turns[MOVES[elbow]] = turn_between(forearm, outward) @ turns[shoulder]
        if np.isfinite(joints[MOVES[wrist]]).all():
            _flatten_hand(turns, joints, side, outward)
    return turns


def _flatten_hand(turns: np.ndarray, joints: np.ndarray, side: str, outward: np.ndarray) -> None:
    wrist, index, middle, pinky = (JOINT[f"{side}_{name}"] for name in ("wrist", "index1", "middle1", "pinky1"))
    palm = unit(np.stack([joints[middle] - joints[wrist], joints[index] - joints[pinky]]))
    turns[MOVES[wrist]] = best_rotation(palm, np.stack([outward, [0.0, 0.0, 1.0]]))
    for finger in FINGERS[:-1]:
        first = JOINT[f"{side}_{finger}1"]
        level = turns[wrist] @ (joints[first + 1] - joints[first]) * (1, 0, 1)
        for joint in (first, first + 1):
            bone = turns[joint] @ (joints[joint + 1] - joints[joint])
            turns[MOVES[joint]] = turn_between(bone, level) @ turns[joint]
