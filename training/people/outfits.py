"""A random person: build, pose, skin, hair and clothes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hilo_core.body.fingers import finger_angles, finger_pose
from hilo_core.body.model import BodyParams

from .dresser import Dresser
from .mannequin import mannequin
from .piece import Piece
from .poses import free_arms, random_pose
from .split import Split

_OUTFITS = {  # The odds of each for men and for women.
    "separates": (0.56, 0.32),
    "suit": (0.22, 0.05),
    "long coat": (0.12, 0.1),
    "skirt": (0.02, 0.17),
    "dress": (0.05, 0.3),
    "tight": (0.03, 0.06),
}
_UNSEEN_OUTFITS = {"suit": (0.75, 0.35), "dress": (0.0, 0.4), "robe": (0.25, 0.25)}


@dataclass(frozen=True)
class DressedPerson:
    params: BodyParams
    pieces: list[Piece]
    outfit: str


def dressed_person(
    assets: Path, split: Split, random: np.random.Generator, pose: np.ndarray | None = None
) -> DressedPerson:
    """Draw a person who stands on y = 0, in the given pose (55, 3) or a random one."""
    model = mannequin()
    shape = random.normal(0, 0.9, len(model.shape_directions))
    shape[0], shape[1] = 1.1 - random.gamma(2, 0.58), random.choice([-0.95, 0.95]) + random.normal(0, 0.4)
    pose = free_arms(random_pose(assets, split, random) if pose is None else pose, shape)
    pose = pose + finger_pose(*(finger_angles(random.beta(1.6, 2.4), random.beta(1, 3)) for _ in range(2)))
    lowest = model.pose(BodyParams(shape, pose, np.zeros(3))).surface.vertices[model.coarse_faces, 1].min()
    params = BodyParams(shape, pose, np.array([0, 0.015 - lowest, 0]))
    dresser = Dresser(assets, split, random, model.pose(params), bool(shape[1] < 0))
    outfits = _OUTFITS if split == "train" else _UNSEEN_OUTFITS
    odds = np.array(list(outfits.values()))[:, int(dresser.female)]
    outfit = random.choice(list(outfits), p=odds / odds.sum()) if dresser.can_wear_skirt() else next(iter(outfits))
    dresser.dress(outfit)
    dresser.finish()
    return DressedPerson(params, dresser.pieces, outfit)
