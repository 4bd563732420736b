"""Reads motion in the `.npz` files of AMASS and of SMPL-X tools."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from ..body.skeleton import BODY_JOINT_COUNT, JOINT, JOINT_COUNT
from ..errors import HiloError
from ..frames import Y_UP_TO_Z_UP, to_y_up
from ..rotations import to_axis_angles, to_matrices
from .clip import Clip

MAX_BYTES = 500_000_000
_LEG = 0.8  # Metres from hip to ankle in an average SMPL body; the actor's own would need the gated model.
_PATH, _RATE = ("trans", "transl"), ("mocap_frame_rate", "mocap_framerate", "fps")
_PARTS = {  # For files that store the pose in parts: where each starts, and how many joints it may have.
    **{name: (0, (1,)) for name in ("root_orient", "global_orient")},
    **{name: (1, (21, 23)) for name in ("pose_body", "body_pose")},
    "pose_hand": (JOINT["left_index1"], (30,)),
    "left_hand_pose": (JOINT["left_index1"], (15,)),
    "right_hand_pose": (JOINT["right_index1"], (15,)),
}


def read_npz(path: Path) -> Clip:
    """An SMPL, SMPL-H or SMPL-X motion, Y up or Z up. Without a stated rate it plays at 30 frames a second."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise HiloError(f"{path} unpacks to more than {MAX_BYTES // 10**6} MB; cut the clip shorter.")
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: file[name].astype(float) for name in ("poses", *_PARTS, *_PATH, *_RATE) if name in file}
        poses = _poses(arrays)
        shifts = next((arrays[name].reshape(len(poses), 3) / _LEG for name in _PATH if name in arrays), None)
        fps = next((arrays[name].item() for name in _RATE if name in arrays), 30.0)
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ValueError("some values are not finite")
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise HiloError(f"{path} is not an SMPL-X or AMASS motion: {str(error).rstrip('.')}.") from error
    turns = to_matrices(poses[:, 0])
    _, along_y, along_z = np.percentile(turns[:, :, 1], 90, axis=0)  # Where the spine points when most upright.
    if along_y < max(along_z, 0.5):
        poses[:, 0] = to_axis_angles(Y_UP_TO_Z_UP.T @ turns)
        shifts = None if shifts is None else to_y_up(shifts)
    return Clip(poses, shifts, fps)


def _poses(arrays: dict[str, np.ndarray]) -> np.ndarray:
    """Axis-angle poses (T, 55, 3)."""
    main = next((arrays[name] for name in ("poses", "pose_body", "body_pose") if name in arrays), None)
    if main is None or main.size == 0:
        raise ValueError("it holds no poses")
    poses = np.zeros((len(np.atleast_2d(main)), JOINT_COUNT, 3))
    if "poses" in arrays:
        given = main.reshape(len(poses), -1, 3)
        if given.shape[1] not in (22, 24, 52, 55):
            raise ValueError(f"its poses have {given.shape[1]} joints, not 22, 24, 52 or 55")
        poses[:, :BODY_JOINT_COUNT] = given[:, :BODY_JOINT_COUNT]
        if extra := {52: 30, 55: 33}.get(given.shape[1]):  # SMPL-H has no jaw or eyes, and SMPL no fingers.
            poses[:, -extra:] = given[:, -extra:]
        return poses
    for name, (start, counts) in _PARTS.items():
        # Hands stored as principal components have other sizes, and are left out: their basis is gated.
        if name in arrays and arrays[name].size in [3 * count * len(poses) for count in counts]:
            poses[:, start : start + counts[0]] = arrays[name].reshape(len(poses), -1, 3)[:, : counts[0]]
        elif name in arrays and start <= 1:
            raise ValueError(f"its {name} has the shape {arrays[name].shape}")
    return poses
