"""Carries weave, pattern and small folds from seen cloth to unseen cloth, in tiles of the UV image."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from .colours import ramp, tones
from .parts import ARM
from .texels import Texels
from .zones import SKIN, Places

PLAIN = 13  # Texels of about 4 mm. What is under half as wide is grain, and what is wider is plain colour.
TILE = 24  # Texels.
SEEN = 0.6  # The least trust in a texel that lends its grain.
LEVEL = 0.04  # Metres along the trunk or a limb within which a tile is lined up with its source, for stripes.


def split(texels: Texels, colours: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image (S, S, 3) uint8 as plain colours (N, 3) and an image of grain, mirrored past where it is seen."""
    seen = texels.image(trust > SEEN) & texels.mask
    if seen.any():
        edge = distance_transform_edt(~seen, return_distances=False, return_indices=True)
        mirrored = np.clip(2 * edge - np.indices(seen.shape), 0, len(seen) - 1)
        colours = colours[tuple(np.where(seen[tuple(mirrored)], mirrored, edge))]
    plain = cv2.medianBlur(colours, PLAIN)
    return texels.values(plain).astype(np.float32), colours.astype(np.float32) - plain


def carried(
    vertices: Places, texels: Texels, grain: np.ndarray, trust: np.ndarray, colours: np.ndarray, materials: np.ndarray
) -> np.ndarray:
    """Grain (N, 3) for every texel, out of the seen grain (S, S, 3) of its guessed colour (N, 3) and material (N,)."""
    seen, (rows, columns) = (trust > SEEN) & (texels.areas > 0), np.nonzero(texels.mask)
    donors = np.flatnonzero(seen & (rows % 3 == 0) & (columns % 3 == 0) & (materials != SKIN))
    if len(donors) < 4:
        return np.zeros_like(colours)
    strength = np.sqrt(np.einsum("hwi,hwi->hw", grain, grain)) + 0.5
    local, wide = (cv2.blur(strength, (side, side)) for side in (5, TILE))
    # A pattern covers its garment. A print, a row of buttons or a belt does not, so it stands out from the usual.
    usual = np.full(len(materials), 1e-3, np.float32)
    for material in np.unique(materials[donors]):
        usual[materials == material] = np.percentile(texels.values(local)[donors[materials[donors] == material]], 40)
    odd = np.maximum(np.log(texels.values(wide) / usual), 0)
    covered = texels.values(cv2.blur((texels.image(seen) & texels.mask).astype(np.float32), (TILE, TILE)))

    x, y, _ = (texels.within @ vertices.points).T
    arm = texels.within @ vertices.parts[:, ARM] > 0.5
    along = np.where(arm, 1 + np.abs(x), y)
    traits = np.c_[np.where(arm, 0.75 - np.abs(x), y) / LEVEL, 3 * arm, tones(colours), 10 * materials]
    tree = KDTree(np.c_[traits[donors], 4 * odd[donors], 4 * (1 - covered[donors])])
    random = np.random.default_rng(0)
    total, weights = np.zeros_like(colours), np.zeros(len(colours), np.float32)
    for shift in (0, TILE // 2):  # Two tilings, each of which covers the other's joins.
        tiles, anchors, inward = _tiled(rows + shift, columns + shift, 2 * materials + arm)
        choices = tree.query(np.c_[traits[anchors], np.zeros((len(anchors), 2))], 4)[1]
        picks = donors[choices[np.arange(len(anchors)), random.integers(4, size=len(anchors))]]
        sources = _sources(texels, along, tiles, anchors, picks)
        limit = np.minimum(1, 3 * usual / strength.take(sources)) * ramp(local.take(sources) / usual, 5, 2.5)
        total += (inward**3 * limit)[:, None] * grain.reshape(-1, 3).take(sources, 0)
        weights += inward**3
    return total / weights[:, None]


def _tiled(rows: np.ndarray, columns: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each texel's tile (N,), each tile's most central texel (T,), and each texel's depth in its tile (N,).

    Texels of different kinds (N,) are in different tiles.
    """
    (down, across) = np.abs(np.stack([rows, columns]) % TILE - np.float32(TILE - 1) / 2)
    order = np.argsort((down + across).astype(np.uint8), kind="stable")
    keys = np.ravel_multi_index((rows // TILE, columns // TILE, kinds), (64, 64, 16)).astype(np.uint16)
    used, firsts = np.unique(keys[order], return_index=True)
    return np.searchsorted(used, keys), order[firsts], TILE / 2 - np.maximum(down, across)


def _sources(
    texels: Texels, along: np.ndarray, tiles: np.ndarray, anchors: np.ndarray, picks: np.ndarray
) -> np.ndarray:
    """The flat pixel index (N,) that each texel copies, if each tile's anchor (T,) copies its pick (T,)."""
    places, levels, size = np.array(np.nonzero(texels.mask)), texels.image(along), len(texels.mask)
    sources = np.clip(places + (places[:, picks] - places[:, anchors]).take(tiles, 1), 0, size - 1)
    # Islands bend, so slide each source along the limb until it is level with its texel.
    slopes = np.array(np.gradient(levels))[:, *places[:, picks]]
    steps = slopes / ((slopes**2).sum(0) + 1e-6)
    offsets = along[picks] - along[anchors]
    errors = along + np.where(np.abs(offsets) < LEVEL, 0, offsets)[tiles] - levels[*sources]
    sources += np.rint(steps.take(tiles, 1) * np.where(np.abs(errors) < 3 * LEVEL, errors, 0)).astype(int)
    return np.ravel_multi_index(tuple(sources), (size, size), mode="clip")
