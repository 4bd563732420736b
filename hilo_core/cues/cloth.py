"""The second image network: given the fitted body's maps, it predicts the front and the back of the clothes."""

import numpy as np
import torch
from torch import Tensor, nn

from ..layers import Doubling, Residual, halving, unfolded, unit_maps

STEP = 2  # Pixels of the crop to one of this network's.
# The channels of `cloth_inputs`. Depths are the view frame's z less that of the body's middle, and lengths are metres.
NORMALS, OUTLINE, PARTS, BODY_NORMALS, BODY_GAP, BULGE, BODY_DEPTHS, DRAPES = np.s_[
    :3, 3:4, 4:9, 9:15, 15:16, 16:17, 17:19, 19:23
]
WRAP_DEPTHS, WRAP_GAP, SKIRT, STANDOFF = np.s_[23:25, 25:26, 26:27, 27:28]  # The wrap's depths are less the body's.
CHANNELS = STANDOFF.stop
_SCALES = (1,) * 3 + (15,) + (1,) * 11 + (15, 2, 3, 3) + (15,) * 4 + (8, 8, 8, 1, 30)


class ClothNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scales = nn.Buffer(torch.tensor(_SCALES, dtype=torch.float32)[:, None, None], persistent=False)
        self.stem = halving(len(_SCALES), 32)
        self.down = nn.ModuleList([halving(32, 64), halving(64, 96)])
        self.middle = nn.Sequential(Residual(96), Residual(96, 2), Residual(96, 4))
        self.up = nn.ModuleList([Doubling(96, 64), Doubling(64, 32)])
        self.maps = nn.Conv2d(32, 4 * 12, 3, padding=1)
        self.drape = nn.Conv2d(32, 4 * 4, 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Front and back normals (B, 6, h, w), unit, and depths (B, 2, h, w), from `cloth_inputs` as (B, C, h, w)."""
        fine = self.stem(inputs * self.scales)
        coarse = self.down[0](fine)
        features = self.up[1](self.up[0](self.middle(self.down[1](coarse)), coarse), fine)
        front, back, offsets, shares = unfolded(self.maps(features)).float().contiguous().split([3, 3, 2, 4], 1)
        front, back = inputs[:, NORMALS] + 0.3 * front, back + 0.5 * inputs[:, BODY_NORMALS][:, 3:]
        shirt, skirt = (shares.sigmoid() * inputs[:, DRAPES]).chunk(2, 1)
        depths = inputs[:, BODY_DEPTHS] + shirt + skirt + 0.03 * offsets
        wrapped, eased = unfolded(self.drape(features)).float().contiguous().chunk(2, 1)
        outward = depths.new_tensor([1, -1])[:, None, None]
        rise = wrapped.tanh() * (outward * inputs[:, WRAP_DEPTHS]).relu() + eased * inputs[:, STANDOFF]
        return torch.cat([unit_maps(front), unit_maps(back)], 1), depths + outward * rise
