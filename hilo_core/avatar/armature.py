"""Bones for the SMPL-X joints, and the rest poses that a character can have."""

from dataclasses import dataclass

import numpy as np

from ..body.skeleton import FINGERS, JOINT, JOINT_COUNT, JOINT_NAMES, PARENTS, SIDES
from ..body.skinning import joint_transforms, to_local
from ..rotations import to_axis_angles, to_matrices, unit

BONE_NAMES = ("root", *JOINT_NAMES)  # So joint j is bone j + 1.
BONE_PARENTS = np.r_[-1, PARENTS + 1]
_UP, _FORWARD = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0])
_ARM_DROP = {"T": 0.0, "A": np.radians(45)}


@dataclass(frozen=True)
class Bones:
    """The 56 bones of `BONE_NAMES` at rest, Y up. The two sides mirror each other as Blender expects."""

    heads: np.ndarray  # (56, 3)
    lengths: np.ndarray  # (56,)
    axes: np.ndarray  # (56, 3, 3) columns X, Y, Z. Y runs along the bone; +X bends spine, knees, elbows and fingers.


def bones(joints: np.ndarray) -> Bones:
    """The bones of a skeleton at rest, whose joints (55, 3) stand on y = 0. The root is at the origin."""
    size = joints[JOINT["head"], 1]
    along, bends = np.empty((JOINT_COUNT, 3)), np.tile(_FORWARD, (JOINT_COUNT, 1))
    for joint in range(JOINT_COUNT):
        children = np.flatnonzero(joint == PARENTS)
        along[joint] = joints[children[0]] - joints[joint] if len(children) else 0.8 * along[PARENTS[joint]]
    along[JOINT["pelvis"]] = joints[JOINT["spine1"]] - joints[JOINT["pelvis"]]
    along[JOINT["head"]] = 0.1 * size * _UP
    along[JOINT["jaw"]], bends[JOINT["jaw"]] = size * np.array([0.0, -0.025, 0.04]), -_UP
    for side in SIDES:
        hip, knee, ankle, toes, wrist, knuckle, eye = (
            JOINT[f"{side}_{name}"] for name in ("hip", "knee", "ankle", "foot", "wrist", "middle1", "eye_smplhf")
        )
        along[wrist] = joints[knuckle] - joints[wrist]
        along[toes], along[eye] = 0.035 * size * unit(along[ankle] * (1, 0, 1)), 0.015 * size * _FORWARD
        bends[[hip, knee]] = -_FORWARD
        bends[[ankle, toes, eye]] = -_UP
        forearm = along[PARENTS[wrist]]
        palm = np.cross(forearm, _FORWARD) * np.sign(forearm[0])
        bends[[wrist, *(JOINT[f"{side}_{finger}{segment}"] for finger in FINGERS for segment in (1, 2, 3))]] = palm
    along, bends = np.r_[[0.15 * size * _UP], along], np.r_[[_FORWARD], bends]
    x, y = unit(np.cross(along, bends)), unit(along)
    return Bones(np.r_[[np.zeros(3)], joints], np.linalg.norm(along, axis=1), np.stack([x, y, np.cross(x, y)], -1))


def rest_rotations(rest: str) -> np.ndarray:
    """The rotations (55, 3, 3), relative to the parent, that take the T-pose to the rest pose "T" or "A"."""
    pose = np.zeros((JOINT_COUNT, 3))
    for side, sign in zip(SIDES, (-1, 1)):
        pose[[JOINT[f"{side}_collar"], JOINT[f"{side}_shoulder"]], 2] = sign * _ARM_DROP[rest] * np.array([0.2, 0.8])
    return to_matrices(pose)


def from_rest(poses: np.ndarray, rest: str) -> np.ndarray:
    """Axis-angle poses (..., 55, 3) that start from the T-pose, restated to start from the rest pose "T" or "A"."""
    turns, rest_turns = (
        joint_transforms(rotations, np.zeros((JOINT_COUNT, 3)))[..., :3]
        for rotations in (to_matrices(poses), rest_rotations(rest))
    )
    return to_axis_angles(to_local(turns @ np.swapaxes(rest_turns, -1, -2)))
