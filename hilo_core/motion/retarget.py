"""Carries a BVH clip over to the SMPL-X skeleton."""

import re

import numpy as np

from ..avatar.engines import ENGINES
from ..body.skeleton import JOINT, JOINT_NAMES, PARENTS, SIDES
from ..body.skinning import to_local
from ..body.t_pose import t_pose_turns
from ..errors import HiloError
from ..rotations import to_axis_angles, unit
from .bvh import BvhClip

# For each joint, its names in CMU's, DAZ's and MakeHuman's skeletons.
_TRUNK = {
    "pelvis": ("Hips", "hip", "root"),
    "spine1": ("LowerBack", "abdomen", "spine04"),
    "spine2": ("Spine", "chest", "spine02"),
    "spine3": ("Spine1", "", "spine01"),
    "neck": ("Neck1", "neck", "neck01"),
    "head": ("Head", "head", "head"),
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
_NAMINGS = [
    *({joint: names[column] for joint, names in _SOURCE_NAMES.items() if names[column]} for column in range(3)),
    *({joint: engine.bones[joint] or "" for joint in JOINT_NAMES} for engine in ENGINES.values()),
    dict(zip(JOINT_NAMES, JOINT_NAMES)),
]
_NEEDED = [name for name in _SOURCE_NAMES if not name.startswith(("spine", "neck")) and "collar" not in name]


def retarget(clip: BvhClip) -> tuple[np.ndarray, np.ndarray]:
    """Axis-angle poses (T, 55, 3), and the pelvis's path (T, 3), Y up, in leg lengths."""
    source = _sources(clip.names)
    axes = _model_axes(clip.rest[source])
    turns, positions = axes @ clip.turns[:, source] @ axes.T, clip.positions[:, source] @ axes.T
    standing = clip.rest[source] @ axes.T
    if _is_t_pose(positions[0]):  # Such files' offsets splay the legs and roll the feet.
        turns, standing = turns @ np.swapaxes(turns[0], -1, -2), positions[0].copy()
    if not _legs_stand(standing, 0.7):
        raise HiloError("The clip's skeleton does not stand upright at rest; export it again from a T-pose.")
    standing[source < 0] = np.nan
    turns = turns @ np.swapaxes(t_pose_turns(standing), -1, -2)
    for joint in np.flatnonzero(source < 0):
        turns[:, joint] = turns[:, PARENTS[joint]]
    return to_axis_angles(to_local(turns)), positions[:, 0] / leg_length(standing)


def leg_length(joints: np.ndarray) -> float:
    """From hip to knee to ankle, given the joints (55, 3)."""
    leg = joints[[JOINT["left_hip"], JOINT["left_knee"], JOINT["left_ankle"]]]
    return float(np.linalg.norm(np.diff(leg, axis=0), axis=1).sum())


def _sources(names: list[str]) -> np.ndarray:
    """The file's joint (55,) for each of ours, or -1, by the naming that suits its trunk and limbs best."""

    def plain(name: str) -> str:
        return re.sub(r"^(.*:|mixamorig\d*_?|character\d*_)", "", name.lower())

    index = {plain(name): at for at, name in enumerate(names) if name}
    options = [{joint: index.get(plain(naming.get(joint, "")), -1) for joint in JOINT_NAMES} for naming in _NAMINGS]
    best = max(options, key=lambda found: sum(found[joint] >= 0 for joint in _SOURCE_NAMES))
    if missing := [joint.replace("_", " ") for joint in _NEEDED if best[joint] < 0]:
        raise HiloError(f"The clip's skeleton has no {missing[0]} under any of the usual bone names, such as Mixamo's.")
    return np.array(list(best.values()))


def _model_axes(rest: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) from a file's axes to the model's, given its rest joints (55, 3)."""
    left = rest[JOINT["left_hip"]] - rest[JOINT["right_hip"]]
    up = rest[JOINT["head"]] - rest[JOINT["pelvis"]]
    left, up = (np.sign(axis) * (np.abs(axis) == np.abs(axis).max()) for axis in (left, up))
    return np.stack([left, up, np.cross(left, up)])


def _is_t_pose(joints: np.ndarray) -> bool:
    left, right = (joints[JOINT[f"{side}_wrist"]] - joints[JOINT[f"{side}_shoulder"]] for side in SIDES)
    return unit(left)[0] > 0.97 and unit(right)[0] < -0.97 and _legs_stand(joints, 0.97)


def _legs_stand(joints: np.ndarray, least_cosine: float) -> bool:
    return all(unit(joints[JOINT[f"{s}_hip"]] - joints[JOINT[f"{s}_ankle"]])[1] > least_cosine for s in SIDES)
