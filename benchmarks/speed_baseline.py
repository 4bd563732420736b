"""The paper's extraction, written plainly, on our weights."""

import os
from functools import partial
from pathlib import Path
from unittest.mock import patch

import igl
import mcubes
import numpy as np
import torch
from scipy.ndimage import maximum_filter
from torch import Tensor
from torch.nn import functional

from hilo_core import Settings, pipeline
from hilo_core.body.fit import Fit
from hilo_core.field.field import Field
from hilo_core.mesh import Surface
from hilo_core.networks import Networks, load_networks
from training.evaluation.metrics import chamfer

from .speed_doors import timed

_DILATIONS = (9, 7, 3)  # Of the band on the grids of 65, 129 and 257 points a side. That of 33 is dense.


class PlainField(Field):
    def logits(self, points: Tensor) -> Tensor:
        """The same field, but every point goes through libigl's signed distance and the network."""
        body, places = self._body.surface, self._places(points)
        found = igl.signed_distance(
            points.double().numpy(), body.vertices, body.faces, igl.SIGNED_DISTANCE_TYPE_FAST_WINDING_NUMBER
        )
        logits = self._predicted(points, places, torch.from_numpy(self._body.features(*found[:3])))
        return logits.where(self._is_near(places), -10)


@torch.inference_mode()
def plain_surface(fit: Fit, networks: Networks, levels: int) -> Surface:
    """In float32, over a cube, with `levels` of the three finer grids queried and the rest interpolated."""
    with patch.dict(os.environ, HILO_FLOAT32="1"):
        field = PlainField.of(fit, networks)
        lower, upper = field.bounds
        side = (upper - lower).max()
        corner = lower - side / 256 * np.round(128 * (1 - (upper - lower) / side))  # Centred, on our grid's points.
        grid = field.occupancy(corner + np.indices([33] * 3).reshape(3, -1).T * side / 32).reshape(33, 33, 33)
        known = np.ones_like(grid, bool)
        for level, dilation in enumerate(_DILATIONS):
            coarse, coarse_known, grid = grid, known, _doubled(grid)
            if level < levels:
                known = np.zeros_like(grid, bool)
                known[::2, ::2, ::2] = coarse_known
                sides = _doubled((coarse > 0.5).astype(np.float32))
                band = maximum_filter((sides > 0) & (sides < 1), dilation) & ~known
                grid[band] = field.occupancy(corner + np.argwhere(band) * side / (len(grid) - 1))
                known |= band
    vertices, faces = mcubes.marching_cubes(grid, 0.5)
    return Surface(corner + vertices * side / (len(grid) - 1), faces.astype(np.int64)).largest_part()


def _doubled(grid: np.ndarray) -> np.ndarray:
    size = 2 * len(grid) - 1
    fine = functional.interpolate(torch.from_numpy(grid)[None, None], size, mode="trilinear", align_corners=True)
    return fine[0, 0].numpy()


def _our_surface(fit: Fit, networks: Networks, float32: bool) -> Surface:
    with patch.dict(os.environ, {"HILO_FLOAT32": "1"} if float32 else {}):
        return Field.of(fit, networks).surface(257)


def compare(photos: list[Path]) -> dict[str, list[float]]:
    """For each way: the medians of its seconds, of their ratio to ours, and of its Chamfer to our surface in mm."""
    ways = {
        "ours": partial(_our_surface, float32=False),
        "ours in float32": partial(_our_surface, float32=True),
        "the paper's": partial(plain_surface, levels=3),
        "the paper's, queried at 129 and interpolated": partial(plain_surface, levels=2),
    }
    fits, networks = [pipeline.fit(photo, Settings(device="cpu")) for photo in photos], load_networks(None, "cpu")
    _our_surface(fits[0], networks, float32=False)  # Warms up.
    figures = []
    for fit in fits:
        runs = [timed(way, fit, networks) for way in ways.values()]
        figures.append([[seconds, seconds / runs[0][0], 10 * chamfer(one, runs[0][1])] for seconds, one in runs])
    return dict(zip(ways, np.median(figures, 0).tolist()))
