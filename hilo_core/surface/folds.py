"""The paper's cloth refinement as one sparse linear solve: the surface takes on the maps' folds and outline."""

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import cg

from ..camera import values_at
from ..cues.cloth_inputs import outline_distances
from ..cues.maps import ClothMaps
from ..mesh import Surface
from ..rotations import unit
from .smoothing import ramp, relaxed

_REACH = 0.025  # Metres. Relief much wider than this is left to the field.
_DEEPEST = 0.012  # Metres that a vertex can move.
_RIM = 0.25  # The greatest cosine with the line of sight of a vertex on the outline.
_SNAP = 0.6  # How firmly the outline holds a vertex, against each of its edges.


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
    camera = maps.camera
    pixels, depths = camera.project(vertices), camera.to_view(vertices)[:, 2]
    facing = -np.einsum("ni,ni->n", normals, camera.rays(pixels)[1])
    pixel = (1 if camera.orthographic else -np.median(depths)) / camera.focal
    wanted, trust = _seen_normals(maps, pixels, depths, facing, spacing, spacing / pixel)
    agreement = np.einsum("ni,ni->n", wanted, normals)
    trust *= ramp(agreement, 0.2, 0.6)
    gaps, on_outline = _to_outline(maps, pixels, normals, facing, pixel, spacing / pixel)
    # How much higher each edge's end has to get than its start, for the edge to lie flat under the wanted normals.
    slopes = wanted / np.maximum(agreement, 0.6)[:, None]
    slopes = normals + trust[:, None] * (slopes - normals)
    rises = -np.einsum("ni,ni->n", slopes[start] + slopes[end], spans) / 2

    count, degrees = len(vertices), np.diff(mean.indptr)
    held = 1.5 * (spacing / _REACH) ** 2 * (1 + 4 * (1 - trust)) + _SNAP * on_outline
    system = sparse.diags(degrees + held) - (mean != 0)
    pulls = np.bincount(end, rises, count) - np.bincount(start, rises, count) + _SNAP * on_outline * gaps
    heights, _ = cg(system, pulls, rtol=0.01)
    return Surface(vertices + normals * (_DEEPEST * np.tanh(heights / _DEEPEST))[:, None], surface.faces)


def _seen_normals(
    maps: ClothMaps, pixels: np.ndarray, depths: np.ndarray, facing: np.ndarray, spacing: float, cell: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's world normal (V, 3) in the map that faces it, and how far (V,) to trust that, from 0 to 1."""
    wanted, trust = np.zeros((len(pixels), 3)), np.zeros(len(pixels))
    for image, sign in zip(maps.normals, (1, -1)):
        side = np.flatnonzero(sign * facing > 0)
        # Blurred, as folds finer than the mesh would alias.
        layers = cv2.GaussianBlur(np.dstack([image, maps.mask]).astype(np.float32), (0, 0), max(0.3 * cell, 0.1))
        samples = np.stack([values_at(layer, pixels[side]) for layer in layers.transpose(2, 0, 1)], 1)
        wanted[side] = unit(samples[:, :3]) @ maps.camera.rotation
        trust[side] = ramp(samples[:, 3], 0.5, 0.95) * _in_the_open(pixels[side] / cell, sign * depths[side], spacing)
    return wanted, trust * ramp(np.abs(facing), 0.15, 0.5)


def _to_outline(
    maps: ClothMaps, pixels: np.ndarray, normals: np.ndarray, facing: np.ndarray, pixel: float, cell: float
) -> tuple[np.ndarray, np.ndarray]:
    """How many metres (V,) each vertex lies within the outline, and how surely (V,) it belongs on it, from 0 to 1."""
    rim, (gaps, sure) = np.abs(facing) < _RIM, np.zeros((2, len(pixels)))
    outline, outward = outline_distances(maps.mask), normals[rim] @ maps.camera.rotation[:2].T * (1, -1)
    here, beyond = values_at(outline, pixels[rim]), values_at(outline, pixels[rim] + outward)
    gaps[rim] = -here * pixel
    # The edge of a limb that has the trunk behind it is not the outline, however near that is.
    corner, covered = pixels.min(0) - 3 * cell, np.zeros((np.ptp(pixels, axis=0) / cell).astype(int) + 8, bool)
    covered[*((pixels - corner) / cell).astype(int).T] = True
    free = ~covered[*((pixels[rim] - corner) / cell + 2.2 * outward).astype(int).T]
    sure[rim] = ramp(np.abs(facing[rim]), _RIM, 0) * ramp(beyond - here, 0.4, 0.8) * free
    return gaps, sure * ramp(np.abs(gaps), 2 * _DEEPEST, _DEEPEST)


def _in_the_open(cells: np.ndarray, heights: np.ndarray, spacing: float) -> np.ndarray:
    """1 for points (N,) that nothing covers, and 0 behind or just beside something nearer. `cells` are (N, 2)."""
    index = tuple((cells - cells.min(0)).astype(int).T)
    top = np.full(np.max(index, 1) + 1, -np.inf)
    np.maximum.at(top, index, heights)
    return ramp(ndimage.maximum_filter(top, 3)[index] - heights, 0.025 + 4 * spacing, 3 * spacing)
