"""How far the surface may stray from the body, whatever the network says.

The network follows the mask. Where a limb is fitted a little beside its pixels, or something hides it, that would
starve the limb and grow a lump next to it.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from ..cues import cloth
from ..layers import sampled_map
from .channels import COORDINATES, DISTANCE, LOGITS

_CORE = 0.015  # Metres. Deeper than this in the body is always inside, so that no limb can come loose.
_FOOT_CORE = 0.003  # The same in a foot, which is often hidden.
_FOOT_SLACK, _LIMB_SLACK = 0.008, 0.02  # Metres by which the surface may stand further off than the cues say.
_WINDOW = 9  # Pixels of the cloth network, about 8 cm, within which the cues' greatest stand-off counts.


class Leeway:
    """Bounds on the logits. The outer one holds on the arms and below the thighs."""

    def __init__(self, inputs: np.ndarray, device: torch.device) -> None:
        """`inputs` (h, w, C) are the cloth network's."""
        # Skirts are left free. So are fits and weights of format 1, whose drape is zero.
        standoff = inputs[..., cloth.STANDOFF] + 0.3 * (inputs[..., cloth.SKIRT] >= 0) * (
            inputs[..., cloth.OUTLINE] < 0
        )
        widest = cv2.GaussianBlur(cv2.dilate(standoff.astype(np.float32), np.ones((_WINDOW, _WINDOW))), (0, 0), 2)
        self._standoff = torch.tensor(widest.clip(0.012), device=device)

    def outer(self, places: Tensor, body: Tensor) -> Tensor:
        """The greatest logits (N,) at places (N, 5) that have the body's features (N, 8)."""
        across, height, _ = body[:, COORDINATES].T
        free = torch.minimum(_above(height, 0.2, 0.4), _above((across - 0.5).abs(), 0.2, 0.1))
        slack = _FOOT_SLACK + (_LIMB_SLACK - _FOOT_SLACK) * _above(height, 0.04, 0.1) + 0.5 * free**2
        return LOGITS * (1.2 * sampled_map(self._standoff, places) + slack - body[:, DISTANCE][:, 0])

    def inner(self, body: Tensor) -> Tensor:
        """The least logits (N,)."""
        height = body[:, COORDINATES][:, 1]
        return LOGITS * (-_FOOT_CORE - (_CORE - _FOOT_CORE) * _above(height, 0.06, 0.2) - body[:, DISTANCE][:, 0])


def _above(values: Tensor, start: float, end: float) -> Tensor:
    return ((values - start) / (end - start)).clamp(0, 1)
