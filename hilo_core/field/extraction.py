"""Coarse-to-fine queries of a field, on any torch device."""

from collections.abc import Callable
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..errors import HiloError
from ..mesh import Surface
from .marching_cubes import grid_places, marching_cubes

Values = Callable[[Tensor], Tensor]  # From points (N, 3) to values (N,) that are positive inside.
_FIRST_CELLS = 32  # Along the longest side. A forearm may slip between these; it is found by following the surface.
_EXACT_CELLS = 128
_OUTSIDE = -10.0
_INNER = np.s_[1:-1, 1:-1, 1:-1]


def extract_surface(
    values: Values,
    lower: np.ndarray,
    upper: np.ndarray,
    resolution: int,
    device: str | torch.device = "cpu",
    bend: float = 0.0,
) -> Surface:
    """The closed surface where `values` is zero, in the box from `lower` to `upper` (3,).

    `resolution`, a power of two plus one, is the number of grid points along the box's longest side. Both ends of
    every grid edge that the surface crosses are really queried, so the result is that of a dense grid, less any
    islands and bubbles that are small enough to hide between the first 33 points a side.

    With a `bend`, grids finer than 129 are only interpolated wherever the coarser one's second differences are less
    than that share of its first differences.
    """
    cells = min(_FIRST_CELLS, resolution - 1)
    step = float((upper - lower).max()) / cells
    shape = np.ceil((upper - lower) / step - 1e-6).astype(int) + 1
    origin = torch.tensor(lower, dtype=torch.float32, device=device)
    grid = torch.full(shape.tolist(), _OUTSIDE, device=device)  # The border stays outside, which closes the surface.
    known = _border(grid)
    _query(values, grid, known, (~known).view(-1).nonzero()[:, 0], origin, step)
    while cells < resolution - 1:
        cells, step = 2 * cells, step / 2
        bent = _bent(grid, known, bend) if bend and cells > _EXACT_CELLS else None
        grid, known = _doubled(grid, known)
        if bent is not None:
            known |= ~_around(bent, known)
        _follow(values, grid, known, origin, step)
    vertices, faces = marching_cubes(grid)
    if not len(faces):
        raise HiloError("No surface was found around the body; check the mask.")
    return Surface(lower + step * vertices.cpu().numpy().astype(float), faces.cpu().numpy())


def _border(grid: Tensor) -> Tensor:
    border = torch.ones_like(grid, dtype=torch.bool)
    border[_INNER] = False
    return border


def _doubled(grid: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The grid interpolated to half the spacing, and which of its values are no guesses."""
    shape = [2 * side - 1 for side in grid.shape]
    fine = functional.interpolate(grid[None, None], shape, mode="trilinear", align_corners=True)[0, 0].contiguous()
    fine_known = _border(fine)
    fine_known[::2, ::2, ::2] = known
    return _off_zero(fine), fine_known


def _steps(grid: Tensor) -> Tensor:
    """From a flat index to those of its neighbours (6,), in pairs along each axis."""
    return torch.tensor([sign * stride for stride in grid.stride() for sign in (1, -1)], device=grid.device)


def _ends(inside: Tensor, strides: tuple[int, ...]) -> Tensor:
    """Which points of a flattened grid of signs end an edge that the surface crosses."""
    ends = torch.zeros_like(inside)
    for stride in strides:
        crossed = inside[:-stride] ^ inside[stride:]
        ends[:-stride] |= crossed
        ends[stride:] |= crossed
    return ends


def _bent(grid: Tensor, known: Tensor, bend: float) -> Tensor:
    """The places (N, 3) beside the surface around which the values are far from linear."""
    flat = grid.view(-1)
    middles = (_ends(flat > 0, grid.stride()) & ~_border(grid).view(-1)).nonzero()
    beside = middles + _steps(grid)
    rises = flat[beside] - flat[middles]
    bends = rises.view(-1, 3, 2).sum(2).abs() * known.view(-1)[beside].view(-1, 3, 2).all(2)
    return grid_places(middles[bends.sum(1) > bend * (rises.amax(1) - rises.amin(1)), 0], grid)


def _around(places: Tensor, like: Tensor) -> Tensor:
    """Which points of the doubled grid `like` are within a step of the coarser one's inner places (N, 3)."""
    strides, marked = torch.tensor(like.stride(), device=like.device), torch.zeros_like(like)
    block = torch.tensor(list(product((-1, 0, 1), repeat=3)), device=like.device)
    marked.view(-1)[(2 * places * strides).sum(1, keepdim=True) + (block * strides).sum(1)] = True
    return marked


def _query(values: Values, grid: Tensor, known: Tensor, indices: Tensor, origin: Tensor, step: float) -> None:
    """Fill the grid at flat indices."""
    grid.view(-1)[indices] = _off_zero(values(origin + step * grid_places(indices, grid)))
    known.view(-1)[indices] = True


def _off_zero(values: Tensor) -> Tensor:
    """A zero would make flat triangles."""
    return values.masked_fill((values < 1e-3) & (values > -1e-3), 1e-3)


def _follow(values: Values, grid: Tensor, known: Tensor, origin: Tensor, step: float) -> None:
    """Query the ends of the edges that the surface seems to cross, and go on wherever a guess had the wrong sign."""
    flat, flat_known = grid.view(-1), known.view(-1)
    inside, steps = flat > 0, _steps(grid)
    wanted = (_ends(inside, grid.stride()) & ~flat_known).nonzero()[:, 0]
    while len(wanted):
        _query(values, grid, known, wanted, origin, step)
        flipped = wanted[inside[wanted] != (flat[wanted] > 0)]
        inside[flipped] = ~inside[flipped]
        around = flipped[:, None] + steps
        wanted = around[(inside[around] != inside[flipped, None]) & ~flat_known[around]].unique()
