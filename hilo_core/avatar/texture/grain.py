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


def split(texels: Texels, colours: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image (S, S, 3) uint8 as plain colours (N, 3) and an image of grain, mirrored past where it is seen."""
    seen = texels.image(trust > 0.6) & texels.mask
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
    size, seen = len(grain), (trust > 0.6) & (texels.areas > 0)
    rows, columns = np.nonzero(texels.mask)
    donors = np.flatnonzero(seen & (rows % 3 == 0) & (columns % 3 == 0) & (materials != SKIN))
    if len(donors) < 8:
        return np.zeros_like(colours)
    strength = np.sqrt(np.einsum("hwi,hwi->hw", grain, grain)) + 0.5
    local, wide = (texels.values(cv2.blur(strength, (side, side))) for side in (5, TILE))
    # A pattern covers its garment. A print, a row of buttons or a belt does not, so it stands out from the usual.
    usual = np.full(materials.max() + 1, 1e-3, np.float32)
    for material in np.unique(materials[donors]):
        usual[material] = np.percentile(local[donors][materials[donors] == material], 40)
    odd = np.maximum(np.log(wide / usual[materials]), 0)
    covered = texels.values(cv2.blur((texels.image(seen) & texels.mask).astype(np.float32), (TILE, TILE)))
    arm = vertices.parts[:, ARM]
    along = texels.within @ np.c_[
        np.abs(vertices.points[:, 0]) * arm / 0.03, vertices.points[:, 1] * (1 - arm) / 0.03, 3 * arm
    ].astype(np.float32)
    shades = tones(colours)
    traits = np.c_[along, shades, 10 * materials.astype(np.float32)]
    tree = KDTree(np.c_[traits[donors], 4 * odd[donors], 4 * (1 - covered[donors])])

    total, weights = np.zeros_like(colours), np.zeros((len(colours), 1), np.float32)
    for shift in (0, TILE // 2):
        (tile_rows, down), (tile_columns, across) = np.divmod(rows + shift, TILE), np.divmod(columns + shift, TILE)
        tiles = (tile_rows * (size // TILE + 2) + tile_columns) * len(usual) + materials
        inward = np.minimum(np.minimum(down, TILE - 1 - down), np.minimum(across, TILE - 1 - across))
        anchors = np.zeros(tiles.max() + 1, int)  # Each tile's most central texel.
        order = np.argsort(
            np.abs(2 * down - TILE).astype(np.uint8) + np.abs(2 * across - TILE).astype(np.uint8), kind="stable"
        )[::-1]
        anchors[tiles[order]] = order
        used = np.flatnonzero(np.bincount(tiles))
        choices = tree.query(np.c_[traits[anchors[used]], np.zeros((len(used), 2))], 4)[1]
        picks = np.zeros_like(anchors)
        picks[used] = donors[choices[np.arange(len(used)), np.random.default_rng(shift).integers(4, size=len(used))]]
        from_rows, from_columns = (
            np.clip(axis + (axis[picks] - axis[anchors])[tiles], 0, size - 1) for axis in (rows, columns)
        )
        sources = from_rows * size + from_columns
        weight = ((inward + 0.5) ** 3).astype(np.float32)[:, None]
        limit = np.minimum(1, 3 * usual[materials] / strength.ravel()[sources]) * ramp(
            local[texels.nearest.ravel()[sources]] / usual[materials], 5, 2.5
        )
        total += weight * limit[:, None] * grain.reshape(-1, 3).take(sources, 0)
        weights += weight
    return total / weights
