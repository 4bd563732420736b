"""HiLo's occupancy network."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..cues import cloth
from ..layers import Residual, halving
from .channels import COORDINATES, CUBE, DISTANCE, NORMAL, VISIBILITY
from .encoding import encode_distance
from .hourglass import Hourglass

_WIDTHS = (512, 256, 128, 1)
_FEATURES = 6  # Of the normal maps, and of the voxels.
_DISTANCE_UNIT = CUBE / 2 * math.sqrt(3)  # Half the cube's diagonal.
_OPENING = 0.1  # The share of training over which the bands open.
_PICTURE_CHANNELS, _DRAPE_CHANNELS = 9, 8


@dataclass(frozen=True)
class FieldConfig:
    """With `picture` and `held` off, the defaults are the paper's 39 channels. The rest make its other variants."""

    bands: int = 10
    progressive: bool = True
    held: bool = True  # Each band runs for one period on either side of the body's surface.
    distance: bool = True  # The signed distance to the body.
    gain: float = 1.0  # Multiplies that distance, whose unit is otherwise 1.8 m.
    nearest: bool = True  # The coordinates and normal of the nearest point of the body.
    voxels: bool = True
    interaction: bool = True
    picture: bool = True  # Distances to the outline and to the predicted front and back, and where skin and hair are.
    drape: bool = True  # With `picture`: distances to the body's wrap, where skirts are and how far clothes stand off.
    cloth_maps: bool = True  # Off, the encoder gets the image network's front normals, which owe nothing to the body.
    depth: bool = False  # The point's own z, as in PIFu.
    uncertainty: bool = False  # D-IF's head.
    hourglass: bool = False  # The paper's encoder.

    @property
    def channels(self) -> int:
        return (
            _FEATURES
            + self.distance * (1 + 2 * self.bands)
            + self.nearest * 6
            + self.depth
            + self.voxels * _FEATURES
            + self.picture * (_PICTURE_CHANNELS + self.drape * _DRAPE_CHANNELS)
        )


class Context(NamedTuple):
    """What is worked out once for each of B people."""

    maps: Tensor  # (B, 12, h, w), or 12 for each hourglass stack: features of the front and back normals.
    picture: Tensor  # (B, C, H, W): outline, skin, hair, front and back depth, and any maps for `drape`.
    volume: Tensor  # (B, 6, 16, 16, 16)
    summaries: tuple[Tensor, ...]  # For each layer, the global voxel feature (B, C) of its gate.

    def stacks(self) -> list["Context"]:
        """One for each stack of the encoder. Training scores them all, and `features` reads the last."""
        return [self._replace(maps=maps) for maps in self.maps.split(2 * _FEATURES, 1)]


class SpatialInteraction(nn.Module):
    """Equation 7's module: it scales each point's vector by how well it agrees with the whole body's voxels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lift = nn.Linear(_FEATURES, width)

    def summarise(self, voxels: Tensor) -> Tensor:
        """The global feature (B, C) of voxel features (B, M, 6)."""
        return functional.leaky_relu(self.lift(voxels), 0.2).mean(1) * self.lift.out_features**-0.5

    @staticmethod
    def gate(vectors: Tensor, summary: Tensor) -> Tensor:
        """The gated vectors (B, N, C)."""
        return vectors * torch.sigmoid(vectors @ summary[..., None])


class Rectifier(nn.Module):
    """D-IF's head, equation F of the paper: a second network corrects a draw from the first one's Gaussian."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.deviation = nn.Sequential(nn.Linear(_WIDTHS[-2], 1), nn.Softplus())
        self.correction = nn.Sequential(
            nn.Linear(channels + 3, 256), nn.LeakyReLU(), nn.Linear(256, 128), nn.LeakyReLU(), nn.Linear(128, 1)
        )

    def forward(self, mean: Tensor, hidden: Tensor, features: Tensor) -> Tensor:
        """The corrected `mean` (B, N, 1), given the last hidden layer and the inputs. Only training draws at random."""
        deviation = self.deviation(hidden) / 4
        coarse = mean + deviation * torch.randn_like(mean) if self.training else mean
        return coarse + self.correction(torch.cat([coarse, features, mean, deviation], -1))


class FieldNetwork(nn.Module):
    def __init__(self, config: FieldConfig = FieldConfig()) -> None:
        super().__init__()
        self.config, channels = config, config.channels
        self.normal_encoder = (
            Hourglass(_FEATURES)
            if config.hourglass
            else nn.Sequential(halving(3, 16), Residual(16, 2), nn.Conv2d(16, _FEATURES, 1))
        )
        self.voxel_stem = nn.Sequential(nn.Conv3d(3, 16, 4, 2, 1), nn.ReLU())
        self.voxel_body = nn.Sequential(nn.Conv3d(16, 16, 3, padding=1), nn.ReLU(), nn.Conv3d(16, _FEATURES, 1))
        gated = (channels, *_WIDTHS[:-1])
        self.gates = nn.ModuleList(SpatialInteraction(width) for width in gated)
        self.layers = nn.ModuleList(nn.Linear(width + channels * (i >= 2), _WIDTHS[i]) for i, width in enumerate(gated))
        self.rectifier = Rectifier(channels) if config.uncertainty else None

    def context(self, inputs: Tensor, normals: Tensor, depths: Tensor, voxels: Tensor) -> Context:
        """From `ClothNetwork`'s input and outputs, and `BodyQuery.voxels` as (B, 3, 32, 32, 32)."""
        outline = inputs[:, cloth.OUTLINE]
        if not self.config.cloth_maps:
            normals = inputs[:, cloth.NORMALS].repeat(1, 2, 1, 1)
        maps = self.normal_encoder((normals * (outline < 0)).unflatten(1, (2, 3)).flatten(0, 1))
        volume = self.voxel_body(self.voxel_stem(voxels)).float()
        pooled = functional.avg_pool3d(volume, 2).flatten(2).mT
        picture = [outline, inputs[:, cloth.PARTS][:, :2], depths]
        if self.config.picture and self.config.drape:
            picture += [inputs[:, cloth.BODY_DEPTHS] + inputs[:, cloth.WRAP_DEPTHS], inputs[:, cloth.WRAP_GAP.start :]]
        return Context(
            maps.float().unflatten(1, (-1, _FEATURES)).unflatten(0, (-1, 2)).transpose(1, 2).flatten(1, 3),
            torch.cat(picture, 1),
            volume,
            tuple(gate.summarise(pooled) for gate in self.gates),  # type: ignore[operator]
        )

    def features(self, context: Context, places: Tensor, body: Tensor, progress: float = 1.0) -> Tensor:
        """Input vectors (B, N, channels) from `BodyQuery`'s places (B, N, 5) and features (B, N, 8)."""
        config, visible = self.config, body[..., VISIBILITY] >= 0.1
        front, back = _sampled(context.maps[:, -2 * _FEATURES :], places[:, None, :, :2]).chunk(2, -1)
        parts = [torch.where(visible, front, back)]
        if config.distance:
            beta = config.bands * (progress / _OPENING if config.progressive else 1)
            parts.append(
                encode_distance(body[..., DISTANCE] / (_DISTANCE_UNIT / config.gain), config.bands, beta, config.held)
            )
        if config.nearest:
            parts += [body[..., COORDINATES], body[..., NORMAL]]
        if config.depth:
            parts.append(places[..., 4:] * (2 / CUBE))
        if config.voxels:
            parts.append(_sampled(context.volume, places[:, None, None, :, 2:] * (2 / CUBE)))
        if config.picture:
            outline, skin_and_hair, depths, drape = _sampled(context.picture, places[:, None, :, :2]).tensor_split(
                [1, 3, 5], -1
            )
            gaps = torch.cat([outline, places[..., 4:] - depths], -1)
            parts += [(gaps / 0.012).tanh(), (gaps / 0.06).tanh(), skin_and_hair, visible.float()]
            if config.drape:
                wrap, beside, skirt, standoff = drape.split([2, 1, 1, 1], -1)
                gaps, beyond = places[..., 4:] - wrap, body[..., DISTANCE] - standoff
                parts += [
                    (gaps / 0.025).tanh(),
                    (gaps / 0.12).tanh(),
                    8 * beside,
                    skirt,
                    20 * standoff,
                    (beyond / 0.02).tanh(),
                ]
        return torch.cat(parts, -1)

    def forward(self, context: Context, features: Tensor) -> Tensor:
        """The logits (B, N) of being inside."""
        hidden = features = features.to(context.summaries[0].dtype)
        for depth, (layer, summary) in enumerate(zip(self.layers, context.summaries)):
            if self.config.interaction:
                hidden = SpatialInteraction.gate(hidden, summary)
            before, hidden = hidden, layer(torch.cat([hidden, features], -1) if depth >= 2 else hidden)
            if depth < len(_WIDTHS) - 1:
                hidden = functional.leaky_relu_(hidden)
        if self.rectifier:
            hidden = self.rectifier(hidden, before, features)
        return 4 * hidden[..., 0].float()


def _sampled(grid: Tensor, places: Tensor) -> Tensor:
    return functional.grid_sample(grid, places, padding_mode="border", align_corners=False).flatten(2).mT
