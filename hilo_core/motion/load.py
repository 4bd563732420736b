"""Puts a motion file on a character: at the right speed, at its size, with the feet on the floor."""

from pathlib import Path

import numpy as np

from ..avatar.armature import from_rest
from ..body.fingers import relaxed_hands
from ..body.skeleton import JOINT
from ..body.skinning import apply, joint_transforms
from ..errors import HiloError
from ..rotations import to_axis_angles, to_matrices
from .amass import MAX_BYTES, read_npz
from .bvh import read_bvh
from .clip import Clip
from .range_of_motion import range_of_motion
from .retarget import leg_length, retarget

MAX_SECONDS = 600
_FEET = [JOINT[name] for name in ("left_ankle", "right_ankle", "left_foot", "right_foot")]
_FINGERS = slice(JOINT["left_index1"], None)
_FLESH, _HOVER = 0.02, 0.06  # In leg lengths: a joint's least height, and the gap below which feet are drawn down.


def load_motion(path: Path | str | None, joints: np.ndarray, rest: str, fps: float) -> tuple[np.ndarray, np.ndarray]:
    """Poses (F, 55, 3) and translations (F, 3) for `Character.transforms`, at `fps` frames a second.

    `path` is a `.bvh` or `.npz` file, or None for the range-of-motion clip. `joints` (55, 3) are the character's, in
    its `rest` pose, "T" or "A". The motion starts over the origin, facing +Z.
    """
    clip = range_of_motion(fps) if path is None else _tidied(_read(Path(path))).resampled(fps)
    poses, leg = from_rest(clip.poses, rest), leg_length(joints)
    posed = apply(joint_transforms(to_matrices(poses), joints), joints)
    clearance = np.full(len(joints), _FLESH * leg)
    clearance[_FEET] = joints[_FEET, 1]
    gaps = (posed[..., 1] - clearance).min(1)
    if clip.path is None:
        translations = (joints[_FEET] - posed[:, _FEET]).mean(1)
        translations[:, 1] = -gaps
        return poses, translations
    translations = (clip.path - clip.path[0]) * leg
    # Other proportions than the actor's leave the feet a little above or below the floor; jumps are kept.
    lifts = translations[:, 1] + gaps
    lifts = np.maximum(lifts - np.percentile(lifts, 10), 0)
    translations[:, 1] = lifts * np.minimum(lifts / (_HOVER * leg), 1) ** 2 - gaps
    return poses, translations


def _read(path: Path) -> Clip:
    if path.suffix.lower() not in (".bvh", ".npz"):
        raise HiloError(f"{path} is not a motion file: its name must end in .bvh or .npz.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HiloError(f"{path} is larger than {MAX_BYTES // 10**6} MB; cut the clip shorter.")
        if path.suffix.lower() == ".npz":
            clip = read_npz(path)
        else:
            bvh = read_bvh(path)
            clip = Clip(*retarget(bvh), 1 / bvh.frame_time)
    except OSError as error:
        raise HiloError(f"Cannot read {path}: {error.strerror or error}.") from error
    if clip.fps <= 0:
        raise HiloError(f"{path} states a frame rate of {clip.fps:g}, which cannot be played.")
    if (len(clip.poses) - 1) / clip.fps > MAX_SECONDS:
        raise HiloError(f"{path} lasts more than {MAX_SECONDS // 60} minutes; cut the clip shorter.")
    return clip


def _tidied(clip: Clip) -> Clip:
    """Without a leading calibration frame, facing +Z at the start, and with relaxed fingers if it has none."""
    start = int(len(clip.poses) > 2 and np.abs(clip.poses[0, 1:]).max() < 0.4 and np.abs(clip.poses[1, 1:]).max() > 0.9)
    poses = clip.poses[start:].copy()
    if np.abs(poses[:, _FINGERS]).max() < 1e-6:
        poses += relaxed_hands()
    x, _, z = to_matrices(poses[0, 0])[:, 0]  # The line of the hips stays level even in a bow.
    turn = to_matrices(np.array([0.0, np.arctan2(z, x), 0.0]))
    poses[:, 0] = to_axis_angles(turn @ to_matrices(poses[:, 0]))
    return Clip(poses, None if clip.path is None else clip.path[start:] @ turn.T, clip.fps)
