"""Reads Biovision hierarchy files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import HiloError
from ..rotations import to_matrices

_MOTION = re.compile(r"\bMOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)
_MAX_JOINT_FRAMES = 10_000_000  # About 1 GB of matrices.


@dataclass(frozen=True)
class BvhClip:
    """A skeleton and its motion, in the file's own axes and units. Parents come before their children."""

    names: list[str]
    rest: np.ndarray  # (J, 3) joint positions with no rotation applied.
    turns: np.ndarray  # (T, J, 3, 3) rotations from rest, relative to the world.
    positions: np.ndarray  # (T, J, 3)
    frame_time: float  # Seconds.


def read_bvh(path: Path) -> BvhClip:
    """Raises `HiloError` for a file that is damaged or is not BVH."""
    try:
        return _parse(path.read_text("utf-8", errors="replace"))
    except ValueError as error:
        raise HiloError(f"{path} is not a readable BVH file: {error}.") from error


def _parse(text: str) -> BvhClip:
    if not (header := _MOTION.search(text)):
        raise ValueError("it has no MOTION section")
    names, parents, offsets, channels = _hierarchy(text[: header.start()].split())
    frames, frame_time, width = int(header[1]), float(header[2]), sum(map(len, channels))
    if frames * len(names) > _MAX_JOINT_FRAMES:
        raise ValueError(f"{frames} frames of {len(names)} joints are too many, so cut the clip shorter")
    values = np.array(text[header.end() :].split(), float)
    if not 0 < frames * width == len(values):
        raise ValueError(f"it promises {frames} frames of {width} values but holds {len(values)} values")
    if not (np.isfinite(values).all() and np.isfinite(offsets).all() and 0 < frame_time < np.inf):
        raise ValueError("a value is not finite, or the frame time is not above zero")
    columns = iter(values.reshape(frames, width).T)
    turns = np.tile(np.eye(3), (frames, len(names), 1, 1))
    rest, positions = offsets.copy(), np.tile(offsets, (len(turns), 1, 1))
    for joint, parent in enumerate(parents):
        for channel in channels[joint]:
            axis = "xyz".index(channel[0].lower())
            if channel.lower().endswith("position"):
                positions[:, joint, axis] = next(columns)
            else:
                turns[:, joint] = turns[:, joint] @ to_matrices(np.outer(np.radians(next(columns)), np.eye(3)[axis]))
        if parent >= 0:
            rest[joint] += rest[parent]
            positions[:, joint] = positions[:, parent] + np.einsum("tij,tj->ti", turns[:, parent], positions[:, joint])
            turns[:, joint] = turns[:, parent] @ turns[:, joint]
    return BvhClip(names, rest, turns, positions, frame_time)


def _hierarchy(words: list[str]) -> tuple[list[str], list[int], np.ndarray, list[list[str]]]:
    """Each joint's name, parent, offset (J, 3) and channels. End sites count as joints with no name."""
    names, parents, offsets, open_joints = [], [], [], [-1]
    channels: list[list[str]] = []
    for at, word in enumerate(words):
        if word in ("ROOT", "JOINT", "End") and words[at - 1] not in ("ROOT", "JOINT"):
            names.append("" if word == "End" else " ".join(words[at + 1 : words.index("{", at)]))
            parents.append(open_joints[-1])
            channels.append([])
            open_joints.append(len(names) - 1)
        elif word == "OFFSET":
            offsets.append(words[at + 1 : at + 4])
        elif word == "CHANNELS" and channels:
            channels[-1] = words[at + 2 : at + 2 + int("".join(words[at + 1 : at + 2]))]
        elif word == "}" and len(open_joints) > 1:
            open_joints.pop()
    if not names or len(open_joints) > 1 or len(offsets) != len(names):
        raise ValueError("its HIERARCHY section is incomplete")
    if not all(re.fullmatch("[xyz](position|rotation)", name.lower()) for joint in channels for name in joint):
        raise ValueError("it has a channel that is neither a position nor a rotation")
    return names, parents, np.array(offsets, float), channels
