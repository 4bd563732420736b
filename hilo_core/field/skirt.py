"""A hanging skirt or long coat, as a term of the field.

The network is unsure how deep a skirt is at its hem, and hedges with a ragged taper.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..layers import sampled_map
from .channels import LOGITS

STEP = 0.015  # Metres between the levels of the skirt, and between the places along its hem.
SQUARENESS = 2.1  # The exponent of the section; 2 would be an ellipse.
_ON_LEG = 0.012  # Metres from the skin that count as the leg, behind the front of the hem.


@dataclass(frozen=True)
class Skirt:
    """A stack of rounded sections that is cut off at a hem. Its own frame is the world's, turned to face the camera."""

    lower: tuple[float, float]  # The least x and y of the tables.
    axes: Tensor  # (3, 3) rows: right, up and towards the camera.
    # (L, 6) at each level: the middle's x, its z at x = 0, half the width and the depth, dz / dx, and the folds' depth.
    sections: Tensor
    hem: Tensor  # (X, 2) its y at each x, at the back and at the front.
    shown: Tensor  # (h, w) positive where the picture shows the skirt, or the background beside it.

    def corners(self) -> np.ndarray:
        """World points (N, 3) at the back and the front of its sections."""
        x, z, width, depth, slant, _ = self.sections.cpu().numpy().T
        z, depth = z + slant * x, np.hypot(depth, slant * width)
        y = self.lower[1] + STEP * np.arange(len(x))
        points = np.r_[np.c_[x, y, z - depth], np.c_[x, y, z + depth]]
        return points[np.tile(depth > 0.03, 2)] @ self.axes.cpu().numpy()

    def applied(self, logits: Tensor, points: Tensor, places: Tensor, distances: Tensor) -> Tensor:
        """The logits (N,) of world points (N, 3) with the skirt added, and with no rags under it.

        `places` (N, 5) are as from `BodyQuery.places`, and `distances` (N,) are those to the body.
        """
        x, y, z = (points @ self.axes.T).T
        sections = _between(self.sections, (y - self.lower[1]) / STEP)
        across, ahead = ((torch.stack([x, z - sections[:, 4] * x], 1) - sections[:, :2]) / sections[:, 2:4]).T
        back, front = _between(self.hem, (x - self.lower[0]) / STEP).T
        over_hem = y - torch.lerp(back, front, (0.5 + ahead).clamp(0, 1))
        radius = (across.abs() ** SQUARENESS + ahead.abs() ** SQUARENESS) ** (1 / SQUARENESS)
        angle = torch.atan2(ahead, across)
        # The photo has the front's folds and the outline. Those behind are made up.
        folds = (13 * angle + 2.2 * (3 * angle).sin() + 1.5 * y).sin() * (-2 * ahead).clamp(0, 1)
        within = (1 - radius) * sections[:, 2:4].amin(1) - 0.002 + sections[:, 5] * folds
        inside = torch.minimum(within, over_hem)
        allowed = torch.maximum(torch.maximum(over_hem, _ON_LEG - distances), -0.05 * sampled_map(self.shown, places))
        return torch.maximum(torch.minimum(logits, LOGITS * allowed), LOGITS * inside)


def _between(table: Tensor, places: Tensor) -> Tensor:
    """Rows (N, C) of a table (L, C), interpolated at fractional places (N,). Beyond it, its ends repeat."""
    places = places.clamp(0, len(table) - 1.001)
    rows = places.long()
    return torch.lerp(table[rows], table[rows + 1], (places - rows)[:, None])
