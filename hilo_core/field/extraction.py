"""Coarse-to-fine queries of a field, and marching cubes."""

from collections.abc import Callable

import numpy as np
import torch
from skimage.measure import marching_cubes
from torch import Tensor
from torch.nn import functional

from ..errors import HiloError
from ..mesh import Surface

Values = Callable[[Tensor], Tensor]  # From points (N, 3) to values (N,) that are positive inside.
_FIRST_CELLS = 64  # Along the longest side: fine enough that no forearm slips between the points.
_OUTSIDE = -10.0


def extract_surface(
    values: Values, lower: np.ndarray, upper: np.ndarray, resolution: int, device: str | torch.device = "cpu"
) -> Surface:
    """The closed surface where `values` is zero, in the box from `lower` to `upper` (3,).

    `resolution`, a power of two plus one, is the number of grid points along the box's longest side. Every corner of
    every cell that the surface crosses is really queried, so the result is that of a dense grid.
    """
    cells = min(_FIRST_CELLS, resolution - 1)
    step = float((upper - lower).max()) / cells
    shape = np.ceil((upper - lower) / step - 1e-6).astype(int) + 1
    origin = torch.tensor(lower, dtype=torch.float32, device=device)
    grid = torch.empty(*shape, device=device)
    _query(values, grid, torch.arange(grid.numel(), device=device), origin, step)
    while cells < resolution - 1:
        cells, step = 2 * cells, step / 2
        grid = _refined(values, grid, origin, step)
    if grid.max() <= 0:
        raise HiloError("No surface was found around the body; check the mask.")
    vertices, faces, _, _ = marching_cubes(grid.cpu().numpy(), 0.0, gradient_direction="ascent")
    return Surface(lower + step * vertices.astype(float), faces.astype(np.int64))


def _query(values: Values, grid: Tensor, indices: Tensor, origin: Tensor, step: float) -> None:
    """Fill the grid at flat indices. Its border counts as outside, which closes the surface."""
    places = torch.stack(torch.unravel_index(indices, grid.shape), 1)
    inner = ((places > 0) & (places < places.new_tensor(grid.shape) - 1)).all(1)
    found = values(origin + step * places[inner])
    grid.view(-1)[indices] = _OUTSIDE
    grid.view(-1)[indices[inner]] = torch.where(found.abs() < 1e-3, 1e-3, found)  # A zero would make flat triangles.


def _refined(values: Values, coarse: Tensor, origin: Tensor, step: float) -> Tensor:
    """The grid with half the spacing: queried along the surface, as far as that turns out to go, and else interpolated."""
    shape = [2 * side - 1 for side in coarse.shape]
    grid = functional.interpolate(coarse[None, None], shape, mode="trilinear", align_corners=True)[0, 0].contiguous()
    known = torch.zeros_like(grid, dtype=torch.bool)
    known[::2, ::2, ::2] = True
    flat, known = grid.view(-1), known.view(-1)
    bits = torch.cartesian_prod(*[torch.arange(2, device=grid.device)] * 3)
    corners = (bits * bits.new_tensor(grid.stride())).sum(1)
    cells = (2 * (_crossed(coarse).nonzero() * bits.new_tensor(grid.stride())).sum(1, keepdim=True) + corners).flatten()
    while len(cells):
        around = cells[:, None] + corners
        inside = flat[around] > 0
        around = around[inside.any(1) & ~inside.all(1)]
        wanted = around[~known[around]].unique()
        before = flat[wanted] > 0
        _query(values, grid, wanted, origin, step)
        known[wanted] = True
        cells = (wanted[before != (flat[wanted] > 0), None] - corners).unique()
        cells = cells[(cells >= 0) & (cells < len(flat) - corners[-1])]
    return grid


def _crossed(grid: Tensor) -> Tensor:
    """Which cells have corners on both sides of the surface."""
    some = every = grid > 0
    for axis in range(3):
        some, every = some.unfold(axis, 2, 1), every.unfold(axis, 2, 1)
        some, every = some[..., 0] | some[..., 1], every[..., 0] & every[..., 1]
    return some & ~every
