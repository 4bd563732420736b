"""Frozen DINOv2-small. It runs from the checkpoint's tensors, as importing `transformers` takes seconds."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..layers import attend

LAYERS = (5, 9, 12)
WIDTH = 384
CELL = 16  # Pixels of the crop to one token.
_PATCH, _HEADS = 14, 6


class Backbone(nn.Module):
    def __init__(self, checkpoint: dict[str, Tensor]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_Block(checkpoint, f"encoder.layer.{i}.") for i in range(LAYERS[-1]))
        self.patches = _layer(*(checkpoint[f"embeddings.patch_embeddings.projection.{n}"] for n in ("weight", "bias")))
        places = checkpoint["embeddings.position_embeddings"]
        self.start = nn.Buffer(checkpoint["embeddings.cls_token"] + places[:, :1])
        self.places = nn.Buffer(places[:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2))
        self.colours = nn.Buffer(torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None])
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """Normalised tokens (B, H / 16, W / 16, 3 * 384) of sRGB images (B, H, W, 3) uint8."""
        grid = (images.shape[1] // CELL, images.shape[2] // CELL)
        pixels = functional.interpolate(
            images.permute(0, 3, 1, 2) / 255, (grid[0] * _PATCH, grid[1] * _PATCH), mode="bilinear"
        )
        patches = functional.unfold((pixels - self.colours[0]) / self.colours[1], _PATCH, stride=_PATCH).mT
        places = functional.interpolate(self.places.float(), grid, mode="bicubic").flatten(2).mT
        tokens = self.patches(patches.to(self.start.dtype)) + places
        tokens, kept = torch.cat([self.start.expand(len(images), -1, -1), tokens], 1), []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth in LAYERS:
                kept.append(functional.layer_norm(tokens[:, 1:], (WIDTH,)))
        return torch.cat(kept, -1).unflatten(1, grid)


class _Block(nn.Module):
    """One transformer layer, with its norms' and layer scales' factors folded into the linear layers."""

    def __init__(self, checkpoint: dict[str, Tensor], prefix: str) -> None:
        super().__init__()

        def read(*names: str) -> tuple[Tensor, Tensor]:
            weight, bias = (
                torch.cat([checkpoint[f"{prefix}{n}.{kind}"] for n in names]) for kind in ("weight", "bias")
            )
            return weight, bias

        def after_norm(norm: str, *names: str) -> nn.Linear:
            (gain, shift), (weight, bias) = read(norm), read(*names)
            return _layer(weight * gain, bias + weight @ shift)

        def before_scale(name: str, scale: str) -> nn.Linear:
            (weight, bias), gain = read(name), checkpoint[f"{prefix}{scale}.lambda1"]
            return _layer(weight * gain[:, None], bias * gain)

        self.project = after_norm("norm1", *(f"attention.attention.{name}" for name in ("query", "key", "value")))
        self.merge = before_scale("attention.output.dense", "layer_scale1")
        self.widen = after_norm("norm2", "mlp.fc1")
        self.narrow = before_scale("mlp.fc2", "layer_scale2")

    def forward(self, tokens: Tensor) -> Tensor:
        """The running sum `tokens` (B, N, 384) stays float32, whatever the weights are."""
        dtype = self.project.weight.dtype
        tokens = tokens + self.merge(
            attend(self.project(functional.layer_norm(tokens, (WIDTH,), eps=1e-6).to(dtype)), _HEADS)
        )
        return tokens + self.narrow(
            functional.gelu(self.widen(functional.layer_norm(tokens, (WIDTH,), eps=1e-6).to(dtype)))
        )


def _layer(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight[0].numel(), len(weight), device="meta")
    layer.weight, layer.bias = nn.Parameter(weight.flatten(1)), nn.Parameter(bias)
    return layer
