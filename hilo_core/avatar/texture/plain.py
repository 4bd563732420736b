"""Tells the plain colour of what is seen from its grain: weave, pattern and small folds."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from ...cues.maps import PARTS
from .parts import BOTTOM, SHOES, TOP
from .places import Places
from .texels import Texels

SEEN = 0.6  # The least trust in a texel whose grain counts.
FOLD = 20  # Levels of 255. Stronger grain would look like dirt elsewhere, unless it is a pattern.
FINE, CLOTH, PATTERN = 5, 13, 35  # Texels of about 4 mm. What is under half as wide is grain.


@dataclass(frozen=True)
class Grain:
    """What is left of the seen colours without their plain colour, mirrored past where they are seen."""

    image: np.ndarray  # (S, S, 3) in levels of 255.
    strength: np.ndarray  # (S, S) its mean size nearby.
    usual: np.ndarray  # (6,) the strength that is usual for each material; next to zero for skin and hair.


def split(
    vertices: Places, texels: Texels, colours: np.ndarray, materials: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, Grain]:
    """An image (S, S, 3) uint8 of materials (N,) as plain colours (N, 3) and grain."""
    seen, kinds = texels.image(trust > SEEN) & texels.mask, texels.image(materials)
    if seen.any():
        edge = distance_transform_edt(~seen, return_distances=False, return_indices=True)
        mirrored = np.clip(2 * edge - np.indices(seen.shape), 0, len(seen) - 1)
        sources = tuple(np.where(seen[tuple(mirrored)], mirrored, edge))
        colours, kinds = colours[sources], kinds[sources]
    # A pattern covers a top's flanks and sleeves. A print, a tie or a row of buttons does not.
    flanks = texels.image(texels.within @ (vertices.above("pelvis") * (1 - vertices.middle())) > 0.5)
    plain, cloth, ground = (cv2.medianBlur(colours, side) for side in (FINE, CLOTH, PATTERN))
    colours = colours.astype(np.float32)
    busy, limits = _nearby(size(colours - ground)), np.full(seen.shape, FOLD, np.float32)
    telling = {material: seen & (kinds == material) & (flanks | (material != TOP)) for material in (TOP, BOTTOM, SHOES)}
    for material in (TOP, BOTTOM):
        patterned = _is_pattern(busy[telling[material]], ground[telling[material]])
        np.copyto(plain, ground if patterned else cloth, where=(kinds == material)[..., None])
        limits[kinds == material] = np.inf if patterned else FOLD
    grain = colours - plain
    sizes = size(grain)
    strength, usual = _nearby(np.minimum(sizes, limits)), np.full(len(PARTS), 1e-3, np.float32)
    for material, where in telling.items():
        usual[material] = np.median(strength[where]) if where.any() else 1
    grain *= np.minimum(1, limits / sizes)[..., None]
    return texels.values(plain).astype(np.float32), Grain(grain, strength, usual)


def size(grain: np.ndarray) -> np.ndarray:
    """How far (...,) grain (..., 3) strays from the plain colour; never zero."""
    return np.sqrt(np.einsum("...i,...i->...", grain, grain)) + 0.5


def _nearby(sizes: np.ndarray) -> np.ndarray:
    return cv2.blur(sizes, (CLOTH, CLOTH))


def _is_pattern(busy: np.ndarray, ground: np.ndarray) -> bool:
    """Whether cloth strays (N,) far from its ground colour (N, 3), and by more than that colour varies."""
    return len(busy) > 0 and np.median(busy) > max(2.2 * FOLD, size(ground - np.median(ground, 0)).mean())
