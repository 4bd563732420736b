"""Carries a BVH clip over to the SMPL-X skeleton."""

import numpy as np

from ..body.skeleton import JOINT, JOINT_COUNT, JOINT_NAMES, PARENTS
from ..body.skinning import to_local
from ..body.t_pose import t_pose_turns
from ..rotations import to_axis_angles, unit
from .bvh import BvhClip

# For each joint, its names in CMU's, DAZ's and MakeHuman's skeletons; the first that a file has is taken.
_TRUNK = {
    "pelvis": ("Hips", "hip", "root"),
    "spine1": ("LowerBack", "abdomen", "spine04"),
    "spine2": ("Spine", "chest", "spine02"),
    "spine3": ("Spine1", "spine01"),
    "neck": ("Neck1", "neck", "neck01"),
    "head": ("Head", "head"),
}
_LIMBS = {
    "hip": ("{Side}UpLeg", "{s}Thigh", "upperleg02.{S}"),
    "knee": ("{Side}Leg", "{s}Shin", "lowerleg01.{S}"),
    "ankle": ("{Side}Foot", "{s}Foot", "foot.{S}"),
    "collar": ("{Side}Shoulder", "{s}Collar", "clavicle.{S}"),
    "shoulder": ("{Side}Arm", "{s}Shldr", "upperarm02.{S}"),
    "elbow": ("{Side}ForeArm", "{s}ForeArm", "lowerarm01.{S}"),
    "wrist": ("{Side}Hand", "{s}Hand", "wrist.{S}"),
}
_SOURCE_NAMES = _TRUNK | {
    f"{side.lower()}_{joint}": tuple(name.format(Side=side, S=side[0], s=side[0].lower()) for name in names)
    for side in ("Left", "Right")
    for joint, names in _LIMBS.items()
}


def retarget(clip: BvhClip) -> tuple[np.ndarray, np.ndarray]:
    """Axis-angle poses (T, 55, 3) with straight fingers, and the pelvis's path (T, 3), Y up, in leg lengths."""
    source = np.full(JOINT_COUNT, -1)
    for joint, name in enumerate(JOINT_NAMES):
        source[joint] = next((clip.names.index(n) for n in _SOURCE_NAMES.get(name, ()) if n in clip.names), -1)
    axes = _model_axes(clip.rest[source])
    turns, positions = axes @ clip.turns[:, source] @ axes.T, clip.positions[:, source] @ axes.T
    standing = clip.rest[source] @ axes.T
    if _is_t_pose(positions[0]):  # Such files' offsets splay the legs and roll the feet.
        turns, standing = turns @ np.swapaxes(turns[0], -1, -2), positions[0].copy()
    standing[source < 0] = np.nan
    turns = turns @ np.swapaxes(t_pose_turns(standing), -1, -2)
    for joint in np.flatnonzero(source < 0):
        turns[:, joint] = turns[:, PARENTS[joint]]
    leg = standing[[JOINT["left_hip"], JOINT["left_knee"], JOINT["left_ankle"]]]
    return to_axis_angles(to_local(turns)), positions[:, 0] / np.linalg.norm(np.diff(leg, axis=0), axis=1).sum()


def _model_axes(rest: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) from a file's axes to the model's, given its rest joints (55, 3)."""
    left = rest[JOINT["left_hip"]] - rest[JOINT["right_hip"]]
    up = rest[JOINT["head"]] - rest[JOINT["pelvis"]]
    left, up = (np.sign(axis) * (np.abs(axis) == np.abs(axis).max()) for axis in (left, up))
    return np.stack([left, up, np.cross(left, up)])


def _is_t_pose(joints: np.ndarray) -> bool:
    arms = unit(joints[[JOINT["left_wrist"], JOINT["right_shoulder"]]] - joints[[JOINT["left_shoulder"], JOINT["right_wrist"]]])
    legs = unit(joints[[JOINT["left_hip"], JOINT["right_hip"]]] - joints[[JOINT["left_ankle"], JOINT["right_ankle"]]])
    return bool((arms[:, 0] > 0.97).all() and (legs[:, 1] > 0.97).all())
