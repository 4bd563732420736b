"""The parts of the body that are unwrapped and coloured as units, and the materials that cover them."""

import numpy as np

from ...body.skeleton import JOINT, JOINT_COUNT, MOVES
from ...cues.maps import PARTS

TRUNK, HEAD, ARM, HAND, LEG, FOOT = range(6)
PART_COUNT = 6
OTHER, SKIN, HAIR, TOP, BOTTOM, SHOES = map(PARTS.index, ("other", "skin", "hair", "top", "bottom", "shoes"))


def _joint_parts() -> np.ndarray:
    parts = np.full(JOINT_COUNT, TRUNK)
    parts[MOVES[JOINT["head"]]] = HEAD
    for part, joint in ((ARM, "shoulder"), (HAND, "wrist"), (LEG, "hip"), (FOOT, "ankle")):
        parts[MOVES[JOINT[f"left_{joint}"]] | MOVES[JOINT[f"right_{joint}"]]] = part
    return parts


def part_weights(weights: np.ndarray) -> np.ndarray:
    """How much each point belongs to each part, (N, 6), from its skin weights (N, 55)."""
    return weights @ np.eye(PART_COUNT, dtype=weights.dtype)[_joint_parts()]


def sided(parts: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Labels (N,) from 0 to 11 that tell left limbs from right ones, for parts (N,) at rest points (N, 3)."""
    return parts + PART_COUNT * ((parts > HEAD) & (points[:, 0] < 0))
