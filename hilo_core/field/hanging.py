"""Works out how a skirt hangs.

Cloth falls straight down from the widest place above it, and flares to the front and the back much as to the sides.
"""

import cv2
import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d, grey_opening
from scipy.spatial import KDTree

from ..camera import Camera, values_at
from ..cues import cloth
from ..cues.cloth_inputs import edge_distances
from ..cues.maps import PARTS
from ..rotations import unit
from ..surface.smoothing import ramp
from .body_query import BodyQuery
from .skirt import SQUARENESS, STEP, Skirt

_SMALLEST = 0.05  # Square metres of the picture.
_SURE = 0.6  # The least mean of the skirt cue. Wide shorts get about 0.4.
_LEG_LEVELS = np.array([0.06, 0.28, 0.5])  # Ankles, knees and hips, as shares of the T-posed body's height.
_STEEPEST = 0.9  # The most that the thighs go sideways for each metre down. On a lap, cloth lies and does not hang.
_TAPER = np.array([0.2, 0.2, 0.08, 0.08])  # How fast each side may close in on the way down.
_FLARE = 0.55  # How much a skirt deepens for each metre that it widens.
_FLATTEST = 0.62  # Depth over width. What it lacks is added behind, where it can hide no hand.
_RIPPLE = 0.03  # Metres: the depth of the folds at the hem of a full skirt.
_INSET = np.array([0.004, 0.004, 0.014, 0.014])  # Metres. The network has the last word where it is sure.


def find_skirt(
    body: BodyQuery, camera: Camera, inputs: np.ndarray, points: np.ndarray, device: torch.device
) -> Skirt | None:
    """The skirt that a standing person wears, if any.

    `inputs` (h, w, C) are the cloth network's for this camera, and `points` (h, w, 2, 3) its front and back.
    """
    on_person = inputs[..., cloth.OUTLINE][..., 0] < 0
    cue = inputs[..., cloth.SKIRT][..., 0] * on_person
    count, labels = cv2.connectedComponents((cue > 0).view(np.uint8))
    if count == 1:
        return None
    shown = labels == 1 + np.bincount(labels.ravel())[1:].argmax()
    right = unit(np.cross([0, 1, 0], camera.rotation[2]))
    axes = np.stack([right, (0, 1, 0), np.cross(right, [0, 1, 0])])
    pixel = camera.pixel_width(body.middle)
    if shown.sum() * pixel**2 < _SMALLEST or cue[shown].mean() < _SURE or (legs := _legs(body, axes)) is None:
        return None
    points, arms = points[shown].reshape(-1, 3), body.surface.vertices[np.abs(body.values[:, 0] - 0.5) > 0.2]
    clear = KDTree(arms).query(points, distance_upper_bound=0.07)[0] > 0.07  # The rest have the arms' depths.
    points = points[clear] @ axes.T
    if (points[:, 1] < legs[:, -1, 1].mean()).sum() * pixel**2 < _SMALLEST:
        return None
    top = min(np.quantile(points[:, 1], 0.98), legs[:, -1, 1].mean() + 0.05)
    levels = np.arange(points[:, 1].min() - 0.1, top + 0.15, STEP)
    sections = _sections(points[points[:, 1] < top], levels, legs, top)
    columns = np.arange((sections[:, 0] - sections[:, 2]).min(), (sections[:, 0] + sections[:, 2]).max(), STEP)
    # The cue fades out before the hem does, and the parts are sharper.
    near = edge_distances(shown) * pixel
    fabric = inputs[..., cloth.PARTS][..., [PARTS.index("top") - 1, PARTS.index("bottom") - 1]].sum(2) > 0.5
    shown |= on_person & fabric & (near < 0.025)
    hem = _hem(sections, levels, columns, shown, camera.moved(axes, np.zeros(3)))
    if hem is None:
        return None
    covered = np.where(shown | ~on_person & (near < 0.08), 1, -1)
    tables = (torch.tensor(table, dtype=torch.float32, device=device) for table in (axes, sections, hem, covered))
    return Skirt((float(columns[0]), float(levels[0])), *tables)


def _legs(body: BodyQuery, axes: np.ndarray) -> np.ndarray | None:
    """Each leg's ankle, knee and hip (2, 3, 3) in the skirt's frame, if the legs run downwards."""
    points, (across, height) = body.surface.vertices @ axes.T, body.values[:, :2].T
    bands = np.abs(height - _LEG_LEVELS[:, None]) < 0.03
    legs = np.array([[points[band & side].mean(0) for band in bands] for side in (across < 0.5, across > 0.5)])
    x, y, z = np.diff(legs, axis=1).T
    return legs if (np.hypot(x, z)[1] < _STEEPEST * y[1]).all() and y[0].mean() > 0 else None


def _sections(points: np.ndarray, levels: np.ndarray, legs: np.ndarray, top: float) -> np.ndarray:
    """`Skirt.sections` at rising levels (L,), around points (N, 3) of the cloth below `top`."""
    left, right = (np.stack([np.interp(levels, leg[:, 1], leg[:, axis]) for axis in (0, 2)], 1) for leg in legs)
    line = gaussian_filter1d((left + right) / 2, 0.08 / STEP, 0, mode="nearest")
    rows = ((points[:, 1] - levels[0]) / STEP).round().astype(int)
    x, z = (points[:, ::2] - line[rows]).T
    both, spread = (gaussian_filter1d(np.bincount(rows, x * v, len(levels)), 0.1 / STEP) for v in (z, x))
    slants = both / (spread + 1e-6)  # Of someone who is turned, or takes a step.
    reaches = np.full((len(levels), 4), -1.0)  # From that line: left, right, back and front.
    np.maximum.at(reaches, rows, np.c_[x, z - slants[rows] * x].repeat(2, 1) * (-1, 1, -1, 1))
    start = max(rows.max() - 3, rows.min())
    reaches[start:] = reaches[start:].max(0)
    drop = np.maximum(top - levels, 0)[:, None]
    reaches = np.maximum.accumulate((reaches + _TAPER * drop)[::-1])[::-1] - _TAPER * drop

    # A skirt that is only stretched by a stride grows no deeper.
    loose = reaches[:, :2].mean(1) - np.abs(left - right)[:, 0] / 2
    hips = np.searchsorted(levels, top - 0.1)
    flare = np.maximum(loose - loose[hips], 0)[:, None] * (drop > 0.1)
    reaches[:, 2:] = np.maximum(reaches[:, 2:], (reaches[hips, 2:] + _FLARE * flare) * ramp(flare, 0, 0.02))
    # What it lacks in roundness is added behind, where it can hide no hand.
    lacking = 2 * _FLATTEST * (loose[:, None] + 0.08) - reaches[:, 2:].sum(1, keepdims=True)
    reaches[:, 2:3] += np.maximum(lacking, 0) * ramp(drop, 0, 0.4)
    reaches = gaussian_filter1d(reaches, 0.03 / STEP, 0, mode="nearest")
    reaches -= _INSET + 5 * np.maximum(levels - top + 0.12, 0)[:, None] ** 2  # It starts inside the hips.
    halves = (reaches[:, 1::2] + reaches[:, ::2]) / 2
    halves[halves.min(1) < 0.03] = 1e-3  # No section at all.
    fullness = 0.25 + 0.75 * ramp(flare.max(), 0, 0.08)
    middles = line + (reaches[:, 1::2] - reaches[:, ::2]) / 2
    middles[:, 1] -= slants * line[:, 0]
    return np.c_[middles, halves, slants, _RIPPLE / 2 * fullness * ramp(drop, 0.05, 0.5)]


def _hem(
    sections: np.ndarray, levels: np.ndarray, columns: np.ndarray, skirt: np.ndarray, camera: Camera
) -> np.ndarray | None:
    """`Skirt.hem` at the columns (X,): where the sections' front leaves the skirt's pixels (h, w)."""
    x, z, width, depth, slant = sections.T[:5, :, None]
    across = (columns - x) / width
    ahead = z + slant * columns + depth * np.maximum(1 - np.abs(across) ** SQUARENESS, 0) ** (1 / SQUARENESS)
    pixels = camera.project(np.stack(np.broadcast_arrays(columns, levels[:, None], ahead), -1))
    shown = values_at(skirt * 1.0, pixels) > 0.5
    found = shown.sum(0) > 2
    if found.sum() < 3:
        return None
    hem = np.interp(columns, columns[found], levels[shown.argmax(0)][found]) - STEP / 2
    back = grey_opening(hem, round(0.35 / STEP), mode="nearest")  # The notches through which legs show are in front.
    return np.c_[gaussian_filter1d(back, 2.0, mode="nearest"), gaussian_filter1d(hem, 1.0, mode="nearest")]
