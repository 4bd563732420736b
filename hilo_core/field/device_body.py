"""`BodyQuery` for points that are tensors on a device."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .body_query import BodyQuery
from .triangle_search import TriangleSearch

Query = Callable[[Tensor], Tensor]  # Of world points (N, 3) float32.


def body_features(body: BodyQuery, device: torch.device) -> Query:
    """`body.at` by the faster route for the device: on a CPU, the trees of libigl and Embree."""
    if device.type == "cpu":
        return lambda points: torch.from_numpy(body.at(points.numpy()))
    return torch_features(body, device)


def torch_features(body: BodyQuery, device: torch.device) -> Query:
    """`body.at` in torch alone."""
    values = torch.tensor(body.values, dtype=torch.float32, device=device)
    return partial(_features, TriangleSearch(body.surface, device), values)


def body_places(body: BodyQuery, device: torch.device) -> Query:
    """`body.places` in torch alone."""
    camera = body.camera
    x, y, divisor = camera.matrix()
    in_picture = np.stack([2 * x / camera.size[0] - divisor, 2 * y / camera.size[1] - divisor])
    rows = np.r_[in_picture, np.c_[camera.rotation, -camera.rotation @ body.middle], [divisor]]
    return partial(_places, torch.tensor(rows, dtype=torch.float32, device=device))


def _features(search: TriangleSearch, values: Tensor, points: Tensor) -> Tensor:
    distance, corners, weights = search.nearest(points)
    coordinates, normal, visibility = (values[corners] * weights[..., None]).sum(1).split(3, 1)
    signed = torch.where(search.contains(points), -distance, distance)
    return torch.cat([signed[:, None], coordinates, functional.normalize(normal), visibility], 1)


def _places(rows: Tensor, points: Tensor) -> Tensor:
    in_picture, offsets, divisor = functional.linear(points, rows[:, :3], rows[:, 3]).split([2, 3, 1], 1)
    return torch.cat([in_picture / divisor, offsets], 1)
