"""Parts that the networks share. Convolutions have no norms, which on a CPU cost as much as they do."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional


class Residual(nn.Module):
    """Two 3x3 convolutions beside a shortcut."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.second = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(functional.silu(self.first(maps)))


def halving(inputs: int, outputs: int) -> nn.Module:
    """Halves the resolution. Its even kernel keeps pixel centres where `Doubling` expects them."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 4, 2, 1), nn.SiLU())


class Doubling(nn.Module):
    """Doubles the resolution, and adds the finer maps from the way down."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.spread = nn.Conv2d(inputs, 4 * outputs, 1)
        self.blend = Residual(outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.blend(unfolded(self.spread(coarse)) + fine)


def unfolded(maps: Tensor) -> Tensor:
    """Maps (B, 4 * C, H, W) as (B, C, 2 * H, 2 * W). Unlike `pixel_shuffle`, its gradient keeps channels last."""
    cells = maps.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1))
    return cells.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def attend(projected: Tensor, heads: int) -> Tensor:
    """Self-attention (B, N, C) from queries, keys and values (B, N, 3 * C). Twice as fast as torch's in bfloat16."""
    queries, keys, values = projected.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4).contiguous()
    return ((queries * keys.shape[-1] ** -0.5 @ keys.mT).softmax(-1) @ values).transpose(1, 2).flatten(2)


def enlarged(maps: Tensor, factor: int) -> Tensor:
    """Maps (B, C, H, W), bilinearly."""
    return functional.interpolate(maps, scale_factor=factor, mode="bilinear")


def unit_maps(maps: Tensor) -> Tensor:
    """Maps (B, C, H, W) of unit vectors. torch's `normalize` is many times slower across channels."""
    return maps * (maps.square().sum(1, keepdim=True) + 1e-12).rsqrt()


def channels_last(maps: Tensor) -> np.ndarray:
    """The first of a batch of maps (B, C, H, W) as an image (H, W, C)."""
    return maps[0].permute(1, 2, 0).contiguous().cpu().numpy()


def sampled_map(image: Tensor, places: Tensor) -> Tensor:
    """Bilinear samples (N,) of a map (h, w) at places (N, 2 or more) whose x and y run from -1 to 1 across it."""
    return functional.grid_sample(image[None, None], places[None, None, :, :2], align_corners=False).view(-1)
