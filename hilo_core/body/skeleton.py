"""The 55 joints of SMPL-X, in its order."""

import numpy as np

SIDES = ("left", "right")
FINGERS = ("index", "middle", "pinky", "ring", "thumb")

JOINT_NAMES = (
    *("pelvis", "left_hip", "right_hip", "spine1", "left_knee", "right_knee", "spine2", "left_ankle", "right_ankle"),
    *("spine3", "left_foot", "right_foot", "neck", "left_collar", "right_collar", "head", "left_shoulder"),
    *("right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist"),
    *("jaw", "left_eye_smplhf", "right_eye_smplhf"),
    *(f"{side}_{finger}{segment}" for side in SIDES for finger in FINGERS for segment in (1, 2, 3)),
)
JOINT = {name: index for index, name in enumerate(JOINT_NAMES)}
JOINT_COUNT = len(JOINT_NAMES)
BODY_JOINT_COUNT = 22  # Those before the jaw, eyes and fingers.

PARENTS = np.array(
    [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 15, 15, 15]
    + [20 + (joint >= 40) if (joint - 25) % 3 == 0 else joint - 1 for joint in range(25, 55)]
)

_OTHER_SIDE = {"left": "right", "right": "left"}
MIRRORED = np.array([JOINT["_".join(_OTHER_SIDE.get(word, word) for word in name.split("_"))] for name in JOINT_NAMES])


def _descendants() -> np.ndarray:
    below = np.eye(JOINT_COUNT, dtype=bool)
    for joint in range(JOINT_COUNT - 1, 0, -1):
        below[PARENTS[joint]] |= below[joint]
    return below


MOVES = _descendants()  # (55, 55): MOVES[a, b] says that turning joint a moves joint b; true for a == b.


def mirror_pose(pose: np.ndarray) -> np.ndarray:
    """Swap left and right in axis-angle poses (..., 55, 3)."""
    return pose[..., MIRRORED, :] * np.array([1.0, -1.0, -1.0])
