"""The decoder over the frozen backbone, and the branch that sharpens its maps."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..body.skeleton import BODY_JOINT_COUNT
from ..layers import Doubling, Residual, attend, enlarged, halving, unfolded
from .backbone import LAYERS, WIDTH
from .maps import PARTS

SURFACE_CHANNELS = (1, len(PARTS), 3)  # The mask's logit, the parts' logits, and normals that are not yet unit.
GUESSED_SHAPES = 8
_TOKEN_WIDTH, _QUERIES, _DETAIL_WIDTH = 192, 4, 32


class Coarse(NamedTuple):
    """The decoder's outputs. Maps are (B, C, H / 4, W / 4); lengths are metres."""

    features: Tensor  # For the detail branch.
    surface: Tensor  # SURFACE_CHANNELS.
    body_mask: Tensor  # Logits.
    body: Tensor  # Template coordinates, and depth from the pelvis.
    log_spread: Tensor  # Of the coordinates' error, and of the depth's.
    drape: Tensor  # As `Cues.drape`, but with half the logit of being a skirt.
    rotations: Tensor  # (B, 22, 3, 3), near rotations; the first turns the model into the view frame.
    shape: Tensor  # (B, GUESSED_SHAPES)
    up: Tensor  # (B, 3) view frame.
    nearness: Tensor  # (B,) one over the distance to the pelvis.


class CueNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 8, 4, 2), nn.SiLU())
        self.hinted = nn.Conv2d(32 + 4, 48, 3, padding=1)
        self.down = nn.ModuleList([halving(48, 96), nn.Conv2d(96, _TOKEN_WIDTH, 2, 2)])
        self.tokens = nn.Linear(len(LAYERS) * WIDTH, _TOKEN_WIDTH)
        self.places = nn.Parameter(torch.randn(1, _TOKEN_WIDTH, 14, 9) * 0.1)
        self.queries = nn.Sequential(nn.Linear(198, 256), nn.SiLU(), nn.Linear(256, _QUERIES * _TOKEN_WIDTH))
        self.attention = nn.Sequential(_Attention(), _Attention(), _Attention())
        self.up = nn.ModuleList([Doubling(_TOKEN_WIDTH, 96), Doubling(96, 48)])
        self.maps = nn.Conv2d(48, sum(SURFACE_CHANNELS) + 7, 1)
        self.whole = nn.Sequential(
            nn.Linear(_QUERIES * _TOKEN_WIDTH, 384),
            nn.SiLU(),
            nn.Linear(384, 9 * BODY_JOINT_COUNT + GUESSED_SHAPES + 4),
        )
        self.detail_context = nn.Conv2d(48, _DETAIL_WIDTH, 1)
        self.detail_stem = nn.Conv2d(6, _DETAIL_WIDTH, 4, 2, 1)
        self.detail_body = nn.Sequential(Residual(_DETAIL_WIDTH), Residual(_DETAIL_WIDTH, 2))
        self.detail_maps = nn.Conv2d(_DETAIL_WIDTH, 4 * sum(SURFACE_CHANNELS), 1)
        self.drape = nn.Conv2d(48, 2, 3, padding=1)

    def forward(self, images: Tensor, tokens: Tensor, hints: Tensor, landmarks: Tensor) -> Coarse:
        """Images (B, 3, H, W) and hints (B, 4, H / 4, W / 4) run from 0 to 1; landmarks are (B, 198)."""
        quarter = self.hinted(torch.cat([self.stem(4 * images - 2), 2 * hints], 1))
        eighth = self.down[0](quarter)
        grid = tokens.shape[1:3]
        local = self.down[1](eighth) + functional.interpolate(self.places, grid, mode="bilinear")
        cells = (self.tokens(tokens) + local.permute(0, 2, 3, 1).to(eighth.dtype)).flatten(1, 2)
        cells = self.attention(torch.cat([self.queries(landmarks).unflatten(1, (_QUERIES, -1)), cells], 1))
        cells = functional.layer_norm(cells, (_TOKEN_WIDTH,))
        features = self.up[1](self.up[0](cells[:, _QUERIES:].unflatten(1, grid).permute(0, 3, 1, 2), eighth), quarter)
        whole = self.whole(cells[:, :_QUERIES].flatten(1))
        with torch.autocast(images.device.type, enabled=False):  # bfloat16 would round coordinates to 4 mm.
            surface, mask, body, spread = self.maps(features.float()).split([sum(SURFACE_CHANNELS), 1, 4, 2], 1)
        turns, shape, up, nearness = whole.float().split([9 * BODY_JOINT_COUNT, GUESSED_SHAPES, 3, 1], 1)
        rotations = 0.3 * turns.unflatten(1, (-1, 3, 3)) + torch.eye(3, device=whole.device)
        up = functional.normalize(0.2 * up + up.new_tensor([0, 1, 0]))
        body = body * body.new_tensor([0.2, 0.2, 0.08, 0.1])[:, None, None]
        drape = self.drape(features).float() * body.new_tensor([1, 0.01])[:, None, None]
        return Coarse(
            features, surface, mask, body, spread - 2.5, drape, rotations, shape, up, 0.3 + 0.1 * nearness[:, 0]
        )

    def sharpen(self, images: Tensor, features: Tensor, surface: Tensor) -> Tensor:
        """The surface channels at full resolution, for matching windows of the images and the coarse maps."""
        # Shading is a ratio of brightnesses, so the logarithm shows a fold alike on dark and on light cloth.
        logs = (images + 0.04).log()
        contrast = logs - enlarged(functional.avg_pool2d(logs, 8), 8)
        maps = self.detail_stem(torch.cat([4 * images - 2, 5 * contrast], 1)) + enlarged(
            self.detail_context(features), 2
        )
        return unfolded(self.detail_maps(self.detail_body(maps))) + enlarged(surface, 4)


class _Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project, self.merge = nn.Linear(_TOKEN_WIDTH, 3 * _TOKEN_WIDTH), nn.Linear(_TOKEN_WIDTH, _TOKEN_WIDTH)
        self.mix = nn.Sequential(nn.Linear(_TOKEN_WIDTH, 384), nn.SiLU(), nn.Linear(384, _TOKEN_WIDTH))

    def forward(self, cells: Tensor) -> Tensor:
        cells = cells + self.merge(attend(self.project(functional.layer_norm(cells, (_TOKEN_WIDTH,))), 3))
        return cells + self.mix(functional.layer_norm(cells, (_TOKEN_WIDTH,)))
