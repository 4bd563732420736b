"""One closed surface from loose oriented pieces, by Poisson reconstruction on a grid."""

from itertools import product

import numpy as np
from scipy import fft
from skimage.measure import marching_cubes

from ...cores import CORES
from ...mesh import Surface

_MARGIN = 5  # Cells around the pieces.
_BLUR = 0.6  # Cells.


def closed(pieces: Surface, cell: float) -> Surface:
    """The surface where the pieces' winding number is a half: on them, and smoothly across the gaps between them."""
    points, areas = _samples(pieces, cell)
    lower = points.min(0) - _MARGIN * cell
    places = (points - lower) / cell
    shape = tuple(fft.next_fast_len(int(size) + _MARGIN + 1, real=True) for size in places.max(0))
    # The winding number steps down by one across each piece, so its Laplacian is minus the normals' divergence.
    sources = np.concatenate([places + sign * axis for axis in np.eye(3) / 2 for sign in (-1, 1)])
    strengths = np.concatenate([sign * flux for flux in areas.T / cell**2 for sign in (1, -1)])
    spectrum = fft.rfftn(_splat(sources, strengths, shape), workers=CORES)
    waves = np.ix_(fft.fftfreq(shape[0]), fft.fftfreq(shape[1]), fft.rfftfreq(shape[2]))
    squared = sum((2 * np.sin(np.pi * wave, dtype=np.float32)) ** 2 for wave in waves)
    spectrum *= np.exp(-0.5 * _BLUR**2 * squared) / np.maximum(squared, 1e-6)
    winding = fft.irfftn(spectrum, shape, workers=CORES)
    winding -= np.median(winding[:, :, 0])
    winding[[0, -1]] = winding[:, [0, -1]] = winding[:, :, [0, -1]] = 0
    vertices, faces, _, _ = marching_cubes(winding, 0.5, gradient_direction="ascent")
    return Surface(vertices * cell + lower, faces.astype(np.int64)).largest_part()


def _samples(surface: Surface, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """The middles (N, 3) and area vectors (N, 3) of the faces, after halving them until none spans two cells."""
    triangles, done = surface.vertices[surface.faces], []
    while len(triangles):
        middles = (triangles + triangles[:, [1, 2, 0]]) / 2
        large = ((middles - triangles) ** 2).sum(2).max(1) > cell**2
        done.append(triangles[~large])
        six = np.concatenate([triangles[large], middles[large]], 1)
        triangles = six[:, [[0, 3, 5], [1, 4, 3], [2, 5, 4], [3, 4, 5]]].reshape(-1, 3, 3)
    first, second, third = np.concatenate(done).transpose(1, 0, 2)
    return (first + second + third) / 3, np.cross(second - first, third - first) / 2


def _splat(places: np.ndarray, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A float32 grid with each value (N,) shared among the eight grid points around its place (N, 3)."""
    low = places.astype(int)
    start, above = np.ravel_multi_index(tuple(low.T), shape), (places - low).T.astype(np.float32, order="C")
    x, y, z = np.stack([1 - above, above], 1)
    grid, x = np.zeros(np.prod(shape), np.float32), x * values.astype(np.float32)
    for i, j, k in product((0, 1), repeat=3):
        np.add.at(grid, start + np.ravel_multi_index((i, j, k), shape), x[i] * y[j] * z[k])
    return grid.reshape(shape)
