"""Tells the plain colour of what is seen from its grain: weave, pattern and small folds."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from ...cores import each
from ...cues.maps import PARTS
from ...rotations import unit
from ...surface.smoothing import ramp
from .parts import BOTTOM, SHOES, SKIN, TOP
from .places import Places
from .texels import Texels, resized

SEEN = 0.6  # The least trust in a texel whose grain counts.
FOLD = 20  # Levels of 255. Stronger grain would look like dirt elsewhere, unless it is a pattern.
_LEAST = 1000  # Texels that tell a pattern. A strap against skin is as busy, but smaller.
FINE, CLOTH, PATTERN = 5, 13, 35  # Texels of about 4 mm. What is under half as wide is grain.


@dataclass(frozen=True)
class Grain:
    """What is left of the seen colours without their plain colour, mirrored past where they are seen."""

    image: np.ndarray  # (S, S, 3) in levels of 255.
    weave: np.ndarray  # (S, S, Z, Z): the changes of lightness within each texel, which only a sharp photo has.
    strength: np.ndarray  # (S, S) its mean size nearby.
    patterns: np.ndarray  # (S, S) bool: where it is a pattern, and not mere folds.
    usual: np.ndarray  # (6,) the strength that is usual for each material; next to zero for skin and hair.


def split(
    vertices: Places, texels: Texels, photos: np.ndarray, materials: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, Grain]:
    """A square uint8 image of any size, which shows materials (N,), as plain colours (N, 3) and grain."""
    colours, weave = resized(photos, len(texels.mask)), _weave(photos, len(texels.mask))
    first, faint = colours, (trust <= SEEN) & (materials == SKIN)
    seen, kinds = texels.image(trust > SEEN) & texels.mask, texels.image(materials)
    if seen.any():
        edge = distance_transform_edt(~seen, return_distances=False, return_indices=True)
        mirrored = np.clip(2 * edge - np.indices(seen.shape), 0, len(seen) - 1)
        sources = np.ravel_multi_index(tuple(np.where(seen[tuple(mirrored)], mirrored, edge)), seen.shape)
        colours, weave, kinds = (
            image.reshape(-1, *image.shape[2:]).take(sources, 0) for image in (colours, weave, kinds)
        )
    # A pattern covers a top's flanks and sleeves. A print, a tie or a row of buttons does not.
    flanks = texels.image(texels.within @ (vertices.above("pelvis") * (1 - vertices.middle())) > 0.5)
    ground, cloth, plain = each(partial(cv2.medianBlur, colours), (PATTERN, CLOTH, FINE))
    colours = colours.astype(np.float32)
    busy, patterns = _nearby(size(colours - ground)), np.zeros_like(seen)
    telling = {material: seen & (kinds == material) & (flanks | (material != TOP)) for material in (TOP, BOTTOM, SHOES)}
    for material in (TOP, BOTTOM):
        patterned = _is_pattern(busy[telling[material]], ground[telling[material]])
        np.copyto(plain, ground if patterned else cloth, where=(kinds == material)[..., None])
        patterns |= patterned & (kinds == material)
    grain = np.where(patterns[..., None], colours - plain, _folds(colours - plain, plain))
    # The edge of a collar or a neckline is no part of the cloth.
    edges = cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, np.ones((5, 5))).astype(np.float32)
    clear = np.maximum(ramp(size(edges), 55, 25), patterns)[..., None]
    grain, weave = grain * clear, weave * clear[..., None]
    strength, usual = _nearby(size(grain)), np.full(len(PARTS), 1e-3, np.float32)
    for material, where in telling.items():
        usual[material] = np.median(strength[where]) if where.any() else 1
    # A small hand is never well seen, and would take the colour of its sleeve.
    plain = np.where(faint[:, None], texels.values(first), texels.values(plain))
    return plain.astype(np.float32), Grain(grain, weave, strength, patterns, usual)


def size(grain: np.ndarray) -> np.ndarray:
    """How far (...,) grain (..., 3) strays from the plain colour; never zero."""
    return np.sqrt(np.einsum("...i,...i->...", grain, grain)) + 0.5


def _folds(grain: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """Grain (S, S, 3) as soft changes of the plain colour's (S, S, 3) lightness."""
    hues = unit(plain + np.float32(20))
    amounts = np.einsum("hwi,hwi->hw", grain, hues)
    return hues * (amounts / np.hypot(1, amounts / FOLD))[..., None]


def _weave(photos: np.ndarray, side: int) -> np.ndarray:
    zoom = int(np.clip(len(photos) // side, 1, 4))
    grey = resized(cv2.cvtColor(photos, cv2.COLOR_RGB2GRAY), zoom * side)
    weave = cv2.subtract(grey, resized(resized(grey, side), zoom * side), dtype=cv2.CV_8S)
    return weave.reshape(side, zoom, side, zoom).swapaxes(1, 2)


def _nearby(sizes: np.ndarray) -> np.ndarray:
    return cv2.blur(sizes, (CLOTH, CLOTH))


def _is_pattern(busy: np.ndarray, ground: np.ndarray) -> bool:
    """Whether cloth strays (N,) far from its ground colour (N, 3), and by more than that colour varies."""
    return len(busy) > _LEAST and np.median(busy) > max(2.2 * FOLD, size(ground - np.median(ground, 0)).mean())
