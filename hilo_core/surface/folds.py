"""The paper's cloth refinement as one sparse linear solve: the surface takes on the normal maps' folds."""

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import cg

from ..cues.maps import ClothMaps
from ..mesh import Surface
from ..rotations import unit
from .smoothing import ramp, relaxed

_REACH = 0.025  # Metres. Relief much wider than this is left to the field.
_DEEPEST = 0.012  # Metres that a vertex can move.


def with_folds(surface: Surface, maps: ClothMaps) -> Surface:
    """Smooth the grid's steps away, and move the vertices so that the normals follow the maps where they see."""
    mean = surface.neighbour_mean()
    # Where the field is unsure it leaves burrs, around which the normals point every way.
    burrs = ramp(np.linalg.norm(mean @ surface.normals, axis=1), 0.75, 0.5)
    vertices = relaxed(surface, burrs, 12).vertices
    for step in (0.6, -0.62) * 3:  # Taubin's pair of steps smooths without shrinking.
        vertices = vertices + step * (mean @ vertices - vertices)
    normals = unit(mean @ Surface(vertices, surface.faces).normals)

    edges = sparse.triu(mean, format="coo")
    start, end = edges.row, edges.col
    spans = vertices[end] - vertices[start]
    spacing = np.sqrt(np.einsum("ni,ni->", spans, spans) / len(spans))
    wanted, trust = _seen_normals(vertices, normals, maps, spacing)
    # How much higher each edge's end has to get than its start, for the edge to lie flat under the wanted normals.
    slopes = wanted / np.maximum(np.einsum("ni,ni->n", wanted, normals), 0.6)[:, None]
    slopes = normals + trust[:, None] * (slopes - normals)
    rises = -np.einsum("ni,ni->n", slopes[start] + slopes[end], spans) / 2

    count, degrees = len(vertices), np.diff(mean.indptr)
    system = sparse.diags(degrees + 1.5 * (spacing / _REACH) ** 2 * (1 + 4 * (1 - trust))) - (mean != 0)
    heights, _ = cg(system, np.bincount(end, rises, count) - np.bincount(start, rises, count), rtol=0.01)
    return Surface(vertices + normals * (_DEEPEST * np.tanh(heights / _DEEPEST))[:, None], surface.faces)


def _seen_normals(
    vertices: np.ndarray, normals: np.ndarray, maps: ClothMaps, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's world normal (V, 3) in the map that faces it, and how far (V,) to trust that, from 0 to 1."""
    camera = maps.camera
    pixels, depths = camera.project(vertices), camera.to_view(vertices)[:, 2]
    facing = -np.einsum("ni,ni->n", normals, camera.rays(pixels)[1])
    cell = spacing * camera.focal / (1 if camera.orthographic else -np.median(depths))  # In pixels.
    wanted, trust = np.zeros_like(vertices), np.zeros(len(vertices))
    for image, sign in zip(maps.normals, (1, -1)):
        side = np.flatnonzero(sign * facing > 0)
        # Blurred, as folds finer than the mesh would alias.
        layers = cv2.GaussianBlur(np.dstack([image, maps.mask]).astype(np.float32), (0, 0), max(0.3 * cell, 0.1))
        samples = np.stack(
            [
                ndimage.map_coordinates(layer, pixels[side].T[::-1] - 0.5, order=1)
                for layer in layers.transpose(2, 0, 1)
            ],
            1,
        )
        wanted[side] = unit(samples[:, :3]) @ camera.rotation
        trust[side] = ramp(samples[:, 3], 0.5, 0.95) * _in_the_open(pixels[side] / cell, sign * depths[side], spacing)
    agreement = np.einsum("ni,ni->n", wanted, normals)
    return wanted, trust * ramp(np.abs(facing), 0.15, 0.5) * ramp(agreement, 0.2, 0.6)


def _in_the_open(cells: np.ndarray, heights: np.ndarray, spacing: float) -> np.ndarray:
    """1 for points (N,) that nothing covers, and 0 behind or just beside something nearer. `cells` are (N, 2)."""
    index = tuple((cells - cells.min(0)).astype(int).T)
    top = np.full(np.max(index, 1) + 1, -np.inf)
    np.maximum.at(top, index, heights)
    return ramp(ndimage.maximum_filter(top, 3)[index] - heights, 0.025 + 4 * spacing, 3 * spacing)
