"""Which pixels of a photo can be believed to show the part of the mesh that lies on them.

The mesh is some pixels off, so near its outline, and near an edge where one part passes before another,
a pixel may show what is on the other side. The closest are dropped, and the rest are judged by their colour.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from ...surface.smoothing import ramp
from .colours import likeness, quantised, tones
from .parts import PART_COUNT

BACKGROUND = 2 * PART_COUNT  # The region after those of `parts.sided`.
JUMP = 0.07  # Metres at rest between neighbouring pixels that make an edge.
MARGIN = 0.012  # Metres from an edge at which pixels start to count in full.
REACH = 0.035  # Metres by which the mesh may be off.
CELL = 16  # Pixels that share one histogram of the colours around them.


def pixel_trust(
    image: np.ndarray, mask: np.ndarray, regions: np.ndarray, rest: np.ndarray, pixel: float, slack: np.ndarray
) -> np.ndarray:
    """From 0 to 1 (H, W), for a photo (H, W, 3) and its person's mask (H, W) bool, at `pixel` metres a pixel.

    `regions` (H, W) and `rest` (H, W, 3) are renders of the mesh's sided parts, or `BACKGROUND`, and rest positions.
    `slack` (H, W) scales `MARGIN` and `REACH`.
    """
    inside = mask & (regions != BACKGROUND)
    if not inside.any():
        return np.zeros(mask.shape, np.float32)
    clear = _distance(~inside | _jumps(rest)) * pixel
    core = np.where(inside, ramp(clear, 0, REACH) ** 2, ramp(_distance(mask) * pixel, 0, REACH / 2))
    regions = np.where(inside, regions, BACKGROUND)
    entries, odds = _colour_odds(image, regions, core)

    rows, columns = np.nonzero(inside)
    own, odds = regions[inside], odds[rows // CELL, columns // CELL, entries[inside]]
    rival = np.zeros(len(own))
    for region in np.unique(regions):
        apart = _distance((regions == region) & (clear < 2 * pixel))[inside] * pixel / slack[inside]
        rival = np.maximum(rival, (own != region) * odds[:, region] * ramp(apart, 1.6 * REACH, 0))
    fitting = np.ones(mask.shape, np.float32)
    fitting[inside] = ramp(rival / (odds[np.arange(len(own)), own] + 0.01), 3.5, 2)
    # A stray colour fades out over a pixel or two, so its neighbours go with it.
    softened = cv2.GaussianBlur(cv2.erode(cv2.medianBlur(fitting, 3), np.ones((3, 3))), (0, 0), 0.8)
    return ramp((clear - pixel / 2) / slack, 0.3 * MARGIN, MARGIN).astype(np.float32) * softened


def _distance(marked: np.ndarray) -> np.ndarray:
    """Pixels (H, W) to the nearest marked one."""
    return np.minimum(cv2.distanceTransform((~marked).astype(np.uint8), cv2.DIST_L2, 5), marked.size)


def _jumps(rest: np.ndarray) -> np.ndarray:
    """The pixels (H, W) whose next neighbour, to the right or below, is far away on the body."""
    steps = (np.diff(rest, axis=axis, append=rest.take([-1], axis)) for axis in (0, 1))
    return np.maximum(*(np.einsum("hwi,hwi->hw", step, step) for step in steps)) > JUMP**2


def _colour_odds(image: np.ndarray, regions: np.ndarray, core: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's palette entry (H, W), and how common each entry is in each region near each cell (h, w, K, 13)."""
    palette, entries = quantised(image.reshape(-1, 3), 32)
    rows, columns = np.indices(regions.shape).reshape(2, -1) // CELL
    shape = (rows[-1] + 1, columns[-1] + 1, len(palette), BACKGROUND + 1)
    bins = np.ravel_multi_index((rows, columns, entries, regions.ravel()), shape)
    counts = gaussian_filter(np.bincount(bins, core.ravel(), np.prod(shape)).reshape(shape), (1.3, 1.3, 0, 0))
    alike = likeness(1.6 * tones(palette), 1.6 * tones(palette))
    return entries.reshape(regions.shape), alike @ counts / (counts.sum(2, keepdims=True) + 1e-6)
