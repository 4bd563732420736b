"""Coarse-to-fine queries of a field, on any torch device."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..errors import HiloError
from ..mesh import Surface
from .marching_cubes import grid_places, marching_cubes

Values = Callable[[Tensor], Tensor]  # From points (N, 3) to values (N,) that are positive inside.
_FIRST_CELLS = 32  # Along the longest side. A forearm may slip between these; it is found by following the surface.
_OUTSIDE = -10.0
_INNER = np.s_[1:-1, 1:-1, 1:-1]


def extract_surface(
    values: Values, lower: np.ndarray, upper: np.ndarray, resolution: int, device: str | torch.device = "cpu"
) -> Surface:
    """The closed surface where `values` is zero, in the box from `lower` to `upper` (3,).

    `resolution`, a power of two plus one, is the number of grid points along the box's longest side. Both ends of
    every grid edge that the surface crosses are really queried, so the result is that of a dense grid, less any
    islands and bubbles that are small enough to hide between the first 33 points a side.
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
        grid, known = _doubled(grid, known)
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
    return fine, fine_known


def _query(values: Values, grid: Tensor, known: Tensor, indices: Tensor, origin: Tensor, step: float) -> None:
    """Fill the grid at flat indices."""
    found = values(origin + step * grid_places(indices, grid))
    grid.view(-1)[indices] = torch.where(found.abs() < 1e-3, 1e-3, found)  # A zero would make flat triangles.
    known.view(-1)[indices] = True


def _follow(values: Values, grid: Tensor, known: Tensor, origin: Tensor, step: float) -> None:
    """Query the ends of the edges that the surface seems to cross, and go on wherever a guess had the wrong sign."""
    flat, flat_known = grid.view(-1), known.view(-1)
    inside, ends = flat > 0, torch.zeros_like(flat_known)
    for stride in grid.stride():
        crossed = inside[:-stride] ^ inside[stride:]
        ends[:-stride] |= crossed
        ends[stride:] |= crossed
    wanted = (ends & ~flat_known).nonzero()[:, 0]
    steps = torch.tensor([sign * stride for stride in grid.stride() for sign in (1, -1)], device=grid.device)
    while len(wanted):
        _query(values, grid, known, wanted, origin, step)
        flipped = wanted[inside[wanted] != (flat[wanted] > 0)]
        inside[flipped] = ~inside[flipped]
        around = flipped[:, None] + steps
        wanted = around[(inside[around] != inside[flipped, None]) & ~flat_known[around]].unique()
