"""Our own short clip, which takes every joint through the poses where a rig goes wrong."""

import numpy as np

from ..body.fingers import finger_angles, finger_pose, relaxed_hands
from ..body.skeleton import JOINT, JOINT_COUNT, mirror_pose
from .clip import Clip

_SECONDS_A_POSE = 0.7


def _pose(**degrees: tuple[float, float, float]) -> np.ndarray:
    pose = np.zeros((JOINT_COUNT, 3))
    for name, turn in degrees.items():
        pose[JOINT[name]] = np.radians(turn)
    return pose


def _both(**left: tuple[float, float, float]) -> np.ndarray:
    pose = _pose(**{f"left_{name}": turn for name, turn in left.items()})
    return pose + mirror_pose(pose)


def key_poses() -> dict[str, np.ndarray]:
    """The clip's poses (55, 3) by name, in order, from the T-pose."""
    arms_down = _both(collar=(0, 0, -10), shoulder=(0, 0, -62), elbow=(0, -15, 0)) + relaxed_hands()
    stride = arms_down + _pose(left_hip=(-30, 0, 0), left_knee=(10, 0, 0), right_hip=(20, 0, 0), right_knee=(15, 0, 0))
    stride += _pose(left_shoulder=(20, 12, 0), right_shoulder=(-20, 12, 0), left_ankle=(10, 0, 0))
    fist = finger_angles(1.0, 0.0)
    squat = _both(hip=(-85, 8, 8), knee=(100, 0, 0), ankle=(-30, 0, 0), collar=(0, -15, 0), shoulder=(0, -60, -10))
    return {
        "T": _pose(),
        "overhead": _both(collar=(0, 0, 25), shoulder=(0, 0, 50)),
        "fists": _both(shoulder=(0, -15, -20), elbow=(0, -100, 0), wrist=(-50, 0, 0)) + finger_pose(fist, fist),
        "squat": squat + _pose(pelvis=(15, 0, 0), spine1=(10, 0, 0), neck=(-15, 0, 0)),
        "twist": arms_down + _pose(spine1=(0, 15, 0), spine2=(0, 15, 0), neck=(0, 20, 0), head=(0, 25, 0)),
        "stride": stride,
        "other stride": mirror_pose(stride),
    }


def range_of_motion(fps: float) -> Clip:
    """The clip at `fps` frames a second. It ends as it starts."""
    poses = [*key_poses().values()]
    keys = Clip(np.stack([*poses, poses[0]]), None, 1 / _SECONDS_A_POSE)
    frames = np.linspace(0, len(poses), round(len(poses) * _SECONDS_A_POSE * fps) + 1)
    return keys.at(np.clip(frames - np.sin(2 * np.pi * frames) / (2 * np.pi), 0, len(poses)), fps)
