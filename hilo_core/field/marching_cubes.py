"""Marching cubes on any torch device. The result is always closed and manifold."""

from functools import cache
from itertools import product

import torch
from torch import Tensor

Edge = tuple[int, int]  # Two corners of a cube, in order. Bit `axis` of a corner's number is its place along that axis.
_MOST_TRIANGLES = 5


def marching_cubes(grid: Tensor) -> tuple[Tensor, Tensor]:
    """Vertices (V, 3), in cells, and outward faces (F, 3) around the positive values of a contiguous grid (X, Y, Z).

    No value on the grid's border may be positive. Every vertex lies on an edge of the grid.
    """
    flat, strides = grid.view(-1), torch.tensor(grid.stride(), device=grid.device)
    cases = (flat > 0).to(torch.uint8)
    for axis, stride in enumerate(grid.stride()):  # A cell that wraps around a side has only border corners.
        cases = cases[:-stride] + 2 ** (2**axis) * cases[stride:]
    cells = ((cases != 0) & (cases != 255)).nonzero()[:, 0]
    cases = cases[cells].long()
    table = torch.tensor(_table(), device=grid.device)
    # An edge of the grid is numbered 3 * its lower end + its axis.
    offsets = 3 * (table[..., :3] * strides).sum(-1) + table[..., 3]
    cell, slot = (offsets[..., 0] != offsets[..., 1])[cases].nonzero().unbind(1)
    edges, faces = (3 * cells[cell, None] + offsets[cases[cell], slot]).unique(return_inverse=True)
    lower, axes = edges // 3, edges % 3
    first, second = flat[lower], flat[lower + strides[axes]]
    along = axes[:, None] == torch.arange(3, device=grid.device)
    return grid_places(lower, grid) + along * (first / (first - second))[:, None], faces


def grid_places(indices: Tensor, grid: Tensor) -> Tensor:
    """Flat indices (N,) into a grid (X, Y, Z) as places (N, 3)."""
    rows = indices // grid.shape[2]
    return torch.stack([rows // grid.shape[1], rows % grid.shape[1], indices % grid.shape[2]], 1)


@cache
def _table() -> list:
    """For each set of inside corners, triangles of edges as (x, y, z, axis): (256, 5, 3, 4), padded with zeros."""
    table = []
    for case in range(256):
        triangles = [
            [(low & 1, low >> 1 & 1, low >> 2, (high - low) >> 1) for low, high in triangle]
            for loop in _loops(case)
            for triangle in _fan(loop)
        ]
        table.append(triangles + [[(0, 0, 0, 0)] * 3] * (_MOST_TRIANGLES - len(triangles)))
    return table


def _loops(case: int) -> list[list[Edge]]:
    """The rings in which the surface meets a cube's sides.

    On each side a stroke cuts off each run of outside corners. That depends on the side alone, so neighbours agree.
    """
    following = {}
    for axis, far in product(range(3), range(2)):
        right, up = 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
        ring = [far << axis | corner for corner in (0, right, right | up, up)][:: 1 if far else -1]
        crossings = [
            ((min(here, there), max(here, there)), case >> here & 1)
            for here, there in zip(ring, ring[1:] + ring[:1])
            if (case >> here ^ case >> there) & 1
        ]
        for (edge, leaving), (next_edge, _) in zip(crossings, crossings[1:] + crossings[:1]):
            if leaving:
                following[next_edge] = edge
    loops = []
    while following:
        loop = [next(iter(following))]
        while (edge := following.pop(loop[-1])) != loop[0]:
            loop.append(edge)
        loops.append(loop)
    return loops


def _fan(loop: list[Edge]) -> list[tuple[Edge, Edge, Edge]]:
    """Triangles that fill a ring. No diagonal lies in a side of the cube, where the neighbour might use it too."""
    turns = (loop[start:] + loop[:start] for start in range(len(loop)))
    apex, *rim = next(turn for turn in turns if not any(_share_a_side(turn[0], edge) for edge in turn[2:-1]))
    return [(apex, here, there) for here, there in zip(rim, rim[1:])]


def _share_a_side(first: Edge, second: Edge) -> bool:
    return any(len({corner >> axis & 1 for corner in first + second}) == 1 for axis in range(3))
