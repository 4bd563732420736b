"""Faces and shoes are nearly symmetric, so what a photo shows of one side can stand in for the other."""

from dataclasses import dataclass

import numpy as np

from ...body.model import PosedBody
from ...body.skeleton import JOINT, SIDES
from ...body.skinning import apply
from ...surface.smoothing import ramp
from .features import EYES
from .parts import FOOT, HEAD
from .places import Places

_FLIP = np.diag([-1.0, 1, 1, 1])


@dataclass(frozen=True)
class Twins:
    """M of some places, and the points that should look like them, as posed."""

    chosen: np.ndarray  # (M,) indices.
    shares: np.ndarray  # (M,) from 0 to 1.
    rest: np.ndarray  # (M, 3)
    points: np.ndarray  # (M, 3)
    normals: np.ndarray  # (M, 3)


def face_twins(places: Places, normals: np.ndarray) -> Twins:
    """The other side of the head, for places with posed normals (N, 3)."""
    chosen = np.flatnonzero(places.parts[:, HEAD] > 0.5)
    rest, transform = places.points[chosen] * (-1, 1, 1), places.body.transforms[JOINT["head"]]
    # Each eye is mirrored back about its own middle, or the two would look in opposite directions.
    lids = places.face_marks[list(EYES[1]), :2]
    off = np.c_[np.abs(rest[:, 0]), rest[:, 1]] - (lids.min(0) + lids.max(0)) / 2
    within = np.linalg.norm(off / np.ptp(lids, axis=0), axis=1) + (places.from_eyes[2, chosen] < -0.03)
    rest[:, 0] -= 2 * off[:, 0] * np.sign(rest[:, 0]) * ramp(within, 0.58, 0.45)
    turn = transform[:, :3] @ _FLIP[:3, :3] @ transform[:, :3].T
    shares = ramp(places.parts[chosen, HEAD], 0.5, 0.9)
    return Twins(chosen, shares, rest, apply(transform, rest), normals[chosen] @ turn)


def shoe_twins(places: Places, normals: np.ndarray) -> list[Twins]:
    """For each shoe: the other shoe, its own other side, and the other shoe's other side."""
    body, chosen = places.body, np.flatnonzero(places.parts[:, FOOT] > 0.1)
    side, shares = (places.points[chosen, 0] < 0).astype(int), ramp(places.parts[chosen, FOOT], 0.1, 0.5)
    ankles = body.transforms[[JOINT[f"{name}_ankle"] for name in SIDES]]
    along, twins = np.stack([_along_foot(body, name) for name in SIDES]), []
    for motions, ends in ((np.stack([_FLIP] * 2), ankles[::-1]), (along, ankles), (_FLIP @ along, ankles[::-1])):
        rest = apply(motions[side, :3], places.points[chosen])
        turns = ends[..., :3] @ motions[:, :3, :3] @ ankles[..., :3].swapaxes(1, 2)
        turned = np.einsum("nij,nj->ni", turns[side], normals[chosen])
        twins.append(Twins(chosen, shares, rest, apply(ends[side], rest), turned))
    return twins


def _along_foot(body: PosedBody, side: str) -> np.ndarray:
    """The reflection (4, 4) in the upright plane through the ankle and the ball of a foot."""
    ankle, ball = (body.rest_joints[JOINT[f"{side}_{name}"]] for name in ("ankle", "foot"))
    normal = np.cross(ball - ankle, [0, 1, 0])
    plane = np.r_[normal, -normal @ ankle] / np.linalg.norm(normal)
    return np.eye(4) - 2 * np.outer(plane * (1, 1, 1, 0), plane)
