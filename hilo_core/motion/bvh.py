"""Reads Biovision hierarchy files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..rotations import to_matrices


@dataclass(frozen=True)
class BvhClip:
    """A skeleton and its motion, in the file's own axes and units. Parents come before their children."""

    names: list[str]
    rest: np.ndarray  # (J, 3) joint positions with no rotation applied.
    turns: np.ndarray  # (T, J, 3, 3) rotations from rest, relative to the world.
    positions: np.ndarray  # (T, J, 3)
    frame_time: float  # Seconds.


def read_bvh(path: Path) -> BvhClip:
    hierarchy, motion = path.read_text(errors="replace").split("MOTION")
    names, parents, offsets, channels = _hierarchy(hierarchy.split())
    words = motion.split()
    columns = iter(np.array(words[5:], float).reshape(int(words[1]), -1).T)
    turns = np.tile(np.eye(3), (int(words[1]), len(names), 1, 1))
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
    return BvhClip(names, rest, turns, positions, float(words[4]))


def _hierarchy(words: list[str]) -> tuple[list[str], list[int], np.ndarray, list[list[str]]]:
    """Each joint's name, parent, offset (J, 3) and channels. End sites count as joints with no name."""
    names, parents, offsets, open_joints = [], [], [], [-1]
    channels: list[list[str]] = []
    for at, word in enumerate(words):
        if word in ("ROOT", "JOINT", "End"):
            names.append("" if word == "End" else words[at + 1])
            parents.append(open_joints[-1])
            channels.append([])
            open_joints.append(len(names) - 1)
        elif word == "OFFSET":
            offsets.append(words[at + 1 : at + 4])
        elif word == "CHANNELS":
            channels[-1] = words[at + 2 : at + 2 + int(words[at + 1])]
        elif word == "}":
            open_joints.pop()
    return names, parents, np.array(offsets, float), channels
