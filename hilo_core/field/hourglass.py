"""The paper's encoder of normal maps: 7.2 million parameters, and far too slow for a CPU. No shipped model has it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..layers import enlarged

_WIDTH, _STACKS, _DEPTH = 256, 2, 2


def _normed(width: int) -> list[nn.Module]:
    return [nn.GroupNorm(32, width), nn.ReLU()]


def _activated_first(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(*_normed(inputs), nn.Conv2d(inputs, outputs, kernel, padding="same", bias=False))


class _Block(nn.Module):
    """Three convolutions in a row, whose outputs are laid side by side and added to a shortcut."""

    def __init__(self, inputs: int = _WIDTH, outputs: int = _WIDTH) -> None:
        super().__init__()
        widths = (inputs, outputs // 2, outputs // 4, outputs // 4)
        self.steps = nn.ModuleList(_activated_first(*pair, 3) for pair in zip(widths, widths[1:]))
        self.shortcut = nn.Identity() if inputs == outputs else _activated_first(inputs, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        stages = [maps]
        for step in self.steps:
            stages.append(step(stages[-1]))
        return self.shortcut(maps) + torch.cat(stages[1:], 1)


class _Level(nn.Module):
    def __init__(self, depth: int) -> None:
        super().__init__()
        self.fine = _Block()
        self.coarse = nn.Sequential(nn.AvgPool2d(2), _Block(), _Level(depth - 1) if depth > 1 else _Block(), _Block())

    def forward(self, maps: Tensor) -> Tensor:
        return self.fine(maps) + functional.interpolate(self.coarse(maps), maps.shape[2:], mode="bicubic")


class Hourglass(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        first = [nn.Conv2d(3, 64, 7, 2, 3), *_normed(64), _Block(64, 128), nn.AvgPool2d(2)]
        self.stem = nn.Sequential(*first, _Block(128, 128), _Block(128))
        self.stacks = nn.ModuleList(
            nn.Sequential(_Level(_DEPTH), _Block(), nn.Conv2d(_WIDTH, _WIDTH, 1), *_normed(_WIDTH))
            for _ in range(_STACKS)
        )
        self.heads = nn.ModuleList(nn.Conv2d(_WIDTH, features, 1) for _ in range(_STACKS))
        self.returns = nn.ModuleList(nn.Conv2d(_WIDTH + features, _WIDTH, 1) for _ in range(_STACKS - 1))

    def forward(self, normals: Tensor) -> Tensor:
        """Each stack's features in turn, (B, 2 * features, h / 2, w / 2), of normal maps (B, 3, h, w)."""
        maps, outputs = self.stem(enlarged(normals, 2)), []  # The person is then about as tall as in the paper's maps.
        for index, (stack, head) in enumerate(zip(self.stacks, self.heads)):
            hidden = stack(maps)
            outputs.append(head(hidden))
            if index < len(self.returns):
                maps = maps + self.returns[index](torch.cat([hidden, outputs[-1]], 1))
        return torch.cat(outputs, 1)
