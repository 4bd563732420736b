"""Exact nearest points and containment for a closed mesh, in float32 on any torch device.

A GPU cannot walk a tree well. So each point tests all triangles of its few most promising clusters at once, and only
the points for which some other cluster might still matter try again with more.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..devices import in_chunks
from ..mesh import Surface
from ..rotations import turn_between, unit

_CLUSTER_SIZE = 8  # Triangles, at most.
_FIRST_CLUSTERS = 12
_CHUNK_PAIRS = 2**18  # Of a point and a cluster; about 0.5 GB in all.
# The search's own frame. Rays go along its +Z, which is askew so that they run along no side of a box.
_TURN = turn_between(unit(np.array([0.11, 0.13, 1.0])), np.array([0.0, 0.0, 1.0]))


class TriangleSearch:
    def __init__(self, surface: Surface, device: torch.device) -> None:
        def tensor(array: np.ndarray) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=device)

        middle = surface.vertices.mean(0)
        faces = surface.faces[np.linalg.norm(surface.area_vectors, axis=1) > 0]
        corners = ((surface.vertices - middle) @ _TURN.T)[faces]
        clusters, is_copy = _clustered(corners.mean(1))
        corners = corners[clusters]  # (C, S, 3, 3)
        centres = (corners.min((1, 2)) + corners.max((1, 2))) / 2
        self._middle, self._turn, self._centres = tensor(middle), tensor(_TURN), tensor(centres)
        self._radii = tensor(np.linalg.norm(corners - centres[:, None, None], axis=3).max((1, 2)) + 1e-4)
        self._faces = torch.tensor(faces[clusters], device=device).flatten(0, 1)
        self._halves = tensor(np.linalg.norm(np.roll(corners, -1, 2) - corners, axis=3) / 2)
        self._frames = tensor(_frames(corners))
        self._shadows = torch.cat([tensor(_shadows(corners) * ~is_copy[..., None, None]), self._frames[:, :, 6:]], 2)

    def nearest(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The distance (N,) from points (N, 3) to the mesh, and the nearest place as corners and weights (N, 3)."""
        points = self._local(points)
        face = self._widening(self._nearest_face, points).long()
        heights, halves = _heights(self._frames.flatten(0, 1)[face], points), self._halves.flatten(0, 1)[face]
        squared, over_face, to_edges = _squared_distances(heights, halves)
        on_edge = to_edges.argmin(1, keepdim=True) == torch.arange(3, device=points.device)
        along = (0.5 + heights[:, :3] / (2 * halves)).clamp(0, 1)
        from_edge = on_edge * (1 - along) + (on_edge * along).roll(1, 1)
        areas = (-heights[:, 3:6] * halves).roll(-1, 1)  # A corner weighs as the triangle over the opposite edge.
        weights = torch.where(over_face[:, None], functional.normalize(areas, p=1, eps=1e-30), from_edge)
        return squared.sqrt(), self._faces[face], weights

    def contains(self, points: Tensor) -> Tensor:
        """Whether each point (N, 3) is inside. Crossings count with their sign, so parts may sink into each other."""
        return self._widening(self._winding, self._local(points)) > 0.5

    def _local(self, points: Tensor) -> Tensor:
        return (points - self._middle) @ self._turn.T

    def _widening(self, test: Callable[[Tensor, int], Tensor], points: Tensor, count: int = _FIRST_CLUSTERS) -> Tensor:
        """The answers (N,) of `test`, which gives NaN where `count` clusters were too few to be sure."""
        count = min(count, len(self._centres))
        answers = in_chunks(lambda chunk: test(chunk, count), _CHUNK_PAIRS // count, points)
        if count < len(self._centres) and len(unsure := answers.isnan().nonzero()[:, 0]):
            answers[unsure] = self._widening(test, points[unsure], 4 * count)
        return answers

    def _promising(self, gaps: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The clusters (N, count) with the least gaps (N, C) to their centres, and a bound (N,) on all the others."""
        bounds, clusters = (gaps - self._radii).topk(count, largest=False)
        return clusters, bounds[:, -1] + (torch.inf if count == len(self._centres) else 0)

    def _nearest_face(self, points: Tensor, count: int) -> Tensor:
        clusters, bound = self._promising(torch.cdist(points, self._centres), count)
        squared = _squared_distances(_heights(self._frames[clusters], points), self._halves[clusters])[0]
        (least, best), size = squared.flatten(1).min(1), squared.shape[2]
        face = clusters.gather(1, best[:, None] // size)[:, 0] * size + best % size
        return torch.where(least.sqrt() <= bound, face, torch.nan)

    def _winding(self, points: Tensor, count: int) -> Tensor:
        clusters, bound = self._promising(torch.cdist(points[:, :2], self._centres[:, :2]), count)
        sides = _heights(self._shadows[clusters], points).sign()
        turning = sides[..., :3].sum(-1)  # 3 or -3 in a triangle's shadow, and 2 or -2 on its edge, which counts half.
        crossings = turning.sign() * (turning.abs() - 1).relu() / 2 * (turning * sides[..., 3] < 0)
        return torch.where(bound > 0, crossings.sum((1, 2)), torch.nan)


def _clustered(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices (C, S) of points (F, 3) in compact groups, by halving, and which of them only repeat one to fill up."""
    count = 2 ** max(0, int(np.ceil(np.log2(len(centres) / _CLUSTER_SIZE))))
    groups = np.arange(count * -(-len(centres) // count))[None]
    while len(groups) < count:
        places = centres[groups % len(centres)]
        along = places[np.arange(len(groups)), :, np.ptp(places, axis=1).argmax(1)]
        groups = np.take_along_axis(groups, along.argsort(1), 1).reshape(2 * len(groups), -1)
    return groups % len(centres), groups >= len(centres)


def _frames(corners: np.ndarray) -> np.ndarray:
    """Planes (..., 7, 4) of triangles (..., 3, 3): across each edge's middle, outward from each edge, and its own."""
    edges = np.roll(corners, -1, -2) - corners
    along = unit(edges)
    normal = unit(np.cross(along[..., :1, :], along[..., 1:2, :]))
    directions = np.concatenate([along, np.cross(along, normal), normal], -2)
    through = np.concatenate([corners + edges / 2, corners, corners[..., :1, :]], -2)
    return np.concatenate([directions, -(directions * through).sum(-1, keepdims=True)], -1)


def _shadows(corners: np.ndarray) -> np.ndarray:
    """Planes (..., 3, 4) along Z through each edge. A neighbour's is exactly the negative, so no ray slips between."""
    (x, y, _), (next_x, next_y, _) = np.moveaxis(corners, -1, 0), np.moveaxis(np.roll(corners, -1, -2), -1, 0)
    return np.stack([y - next_y, next_x - x, np.zeros_like(x), x * next_y - next_x * y], -1)


def _heights(planes: Tensor, points: Tensor) -> Tensor:
    """How far each point (N, 3) is above its own planes (N, ..., 4). A matrix product might round twins apart."""
    x, y, z = points.T.reshape(3, len(points), *[1] * (planes.dim() - 2))
    return planes[..., 3].addcmul(planes[..., 0], x).addcmul_(planes[..., 1], y).addcmul_(planes[..., 2], z)


def _squared_distances(heights: Tensor, halves: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """From heights (..., 7) over `_frames` and half edge lengths (..., 3): the squared distance to each triangle,
    whether the point is over its face, and the squared distances (..., 3) within its plane to its edges."""
    to_edges = (heights[..., :3].abs() - halves).relu().square() + heights[..., 3:6].square()
    over_face = heights[..., 3:6].amax(-1) < 0
    return heights[..., 6].square() + to_edges.amin(-1) * ~over_face, over_face, to_edges
