"""Tells a skirt or a coat from two legs that merely touch."""

from dataclasses import dataclass

import numpy as np

from ...body.model import PosedBody
from ...body.skeleton import JOINT, SIDES
from ...rays import RayCaster
from ...rotations import unit
from ...surface.smoothing import ramp
from .parts import reach

_STEP = 0.02  # Metres between the heights that are looked at.
# The surface's thickness between the legs, over that at the legs. A loose skirt sags, but is thicker than a bare leg.
_TIGHT, _LOOSE = 0.95, 0.7
_EASE = 0.035  # Metres thicker.
_SHORTEST = 0.07  # Metres below the crotch. Anything shorter is taken for a low crotch.
_SPREAD = 0.05  # Metres that each leg is moved aside, so that the two can be closed apart.


@dataclass(frozen=True)
class Fork:
    """Where the clothed legs part."""

    height: float  # In the model frame.
    skirt: bool

    def spread(self, heights: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """Moves (N, 3) that draw the legs apart below the fork. `sides` (N,) run from 1, left, to -1, right."""
        top = self.height + (0.0 if self.skirt else 0.06)
        return np.outer(_SPREAD * sides * ramp(heights, top, top - 0.15), [1.0, 0.0, 0.0])


def find_fork(clothed: RayCaster, body: PosedBody) -> Fork:
    """Follow the legs down for as long as the surface spans them without a groove."""
    rest = body.rest_vertices
    crotch = rest[np.abs(rest[:, 0]) < 0.01, 1].min()
    heights = np.arange(crotch - _STEP, body.rest_joints[JOINT["left_ankle"], 1], -_STEP)
    left, right = (_leg_axis(body, side, heights) for side in SIDES)
    through = unit(np.cross(left - right, np.gradient(left + right, axis=0)))
    origins = left[:, None] + np.linspace(-0.1, 1.1, 25)[:, None] * (right - left)[:, None]
    thickness = np.zeros(origins.shape[:2])
    for direction in (through, -through):
        distances, _, facing = reach(clothed, origins.reshape(-1, 3), direction.repeat(origins.shape[1], 0))
        thickness += np.where(facing > 0, distances, 0).reshape(thickness.shape)
    legs = np.minimum(thickness[:, :6].max(1), thickness[:, -6:].max(1))
    between = np.quantile(thickness[:, 6:-6], 0.15, axis=1)
    corners = rest[body.surface.faces]
    low, high = corners[..., 1].min(1), corners[..., 1].max(1)
    bare = np.array([np.ptp(corners[(low <= height) & (height <= high), :, 2]) for height in heights])
    spanned = ((between > _LOOSE * legs) & (between > bare + _EASE)) | ((between > _TIGHT * legs) & (legs > 0))
    apart = np.linalg.norm(left - right, axis=1) > 0.7 * bare  # Legs that the fit has merged leave no groove either.
    length = _STEP * np.r_[0, np.cumsum(np.where(spanned, apart, -1))].argmax()  # A fold or two does not end a skirt.
    return Fork(crotch - length, True) if length >= _SHORTEST else Fork(crotch, False)


def _leg_axis(body: PosedBody, side: str, heights: np.ndarray) -> np.ndarray:
    """The posed points (N, 3) of a leg's bones that lie at these heights (N,) when at rest."""
    chain = [JOINT[f"{side}_{name}"] for name in ("ankle", "knee", "hip")]
    return np.stack([np.interp(heights, body.rest_joints[chain, 1], axis) for axis in body.joints[chain].T], 1)
