"""Carries weave, pattern and small folds from seen cloth to unseen cloth, in tiles of the UV image."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from ...body.skeleton import JOINT
from ...cores import each, side_by_side
from ...surface.locks import streaks
from ...surface.smoothing import ramp
from .colours import tones
from .parts import ARM, BOTTOM, HAIR, SKIN, TOP
from .places import Places
from .plain import SEEN, Grain, size
from .texels import Texels

_CELL = 0.003  # Metres.
_CHUNK = 16_384  # Texels.
TILE = 24  # Texels.
CHOICES = 16  # Each tile takes one of this many best sources, or the same few would repeat.
LEVEL = 0.04  # Metres along the trunk or a limb within which a tile is lined up with its source, for stripes.


def carried(
    vertices: Places, texels: Texels, grain: Grain, trust: np.ndarray, colours: np.ndarray, materials: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Grain (N, 3) and weave (N, Z, Z) for every texel, from cloth of its guessed colour (N, 3) and material (N,)."""
    seen, (rows, columns) = (trust > SEEN) & (texels.areas > 0), np.nonzero(texels.mask)
    donors = np.flatnonzero(seen & (rows % 3 == 0) & (columns % 3 == 0) & (materials != SKIN) & (materials != HAIR))
    total, weave = np.zeros_like(colours), np.zeros((len(colours), *grain.weave.shape[2:]), np.float32)
    if len(donors) < CHOICES:
        return total, weave
    usual = grain.usual[materials]
    odd = np.abs(np.maximum(np.log(texels.values(grain.strength) / usual), -0.4))
    covered = texels.values(cv2.blur((texels.image(seen) & texels.mask).astype(np.float32), (TILE, TILE)))

    x, y, _ = (texels.within @ vertices.points).T
    arm = texels.within @ vertices.parts[:, ARM] > 0.5
    along = np.where(arm, 1 + np.abs(x), y)
    traits = np.c_[np.where(arm, 0.75 - np.abs(x), y) / LEVEL, 3 * arm, tones(colours), 10 * materials]
    tree = KDTree(np.c_[traits[donors], 4 * odd[donors], 4 * (1 - covered[donors])])
    random = np.random.default_rng(0)
    # Two tilings, each of which covers the other's joins.
    tilings, opposite = side_by_side(
        lambda: [_tiled(rows + shift, columns + shift, 2 * materials + arm) for shift in (0, TILE // 2)],
        lambda: _opposite(vertices, texels, grain, seen, materials),
    )
    scale = (1 - opposite[1]) * (texels.within @ vertices.face() < 0.5) / sum(inward**3 for *_, inward in tilings)
    copies = [opposite]
    for tiles, anchors, inward in tilings:
        choices = tree.query(np.c_[traits[anchors], np.zeros((len(anchors), 2))], CHOICES)[1]
        picks = donors[choices[np.arange(len(anchors)), random.integers(CHOICES, size=len(anchors))]]
        copies.append((_sources(texels, along, tiles, anchors, picks), scale * inward**3))

    def add_copies(start: int) -> None:
        part = slice(start, start + _CHUNK)
        limit = (3 + usual[part] / 5) * usual[part]
        for sources, shares in ((sources[part], shares[part]) for sources, shares in copies):
            copied = grain.image.reshape(-1, 3).take(sources, 0)
            shares = (shares * ramp(grain.strength.take(sources) / usual[part], 4, 2)).astype(np.float32)
            total[part] += (shares / np.hypot(1, size(copied) / limit))[:, None] * copied
            weave[part] += shares[:, None, None] * grain.weave.reshape(-1, *weave.shape[1:]).take(sources, 0)

    each(add_copies, range(0, len(total), _CHUNK))
    return total, weave


def strands(vertices: Places, texels: Texels, materials: np.ndarray) -> np.ndarray:
    """Factors (N,) about 1 that draw strands, falling from the crown, where the material (N,) is hair."""
    hair, factors = materials == HAIR, np.ones(len(materials), np.float32)
    across, up, forward = (texels.within[hair] @ vertices.from_eyes.T).T
    places = 120 * (up + forward / 2), 80 * np.arctan2(across, -forward - 0.07) / np.pi
    factors[hair] = np.exp(0.13 * streaks((64, 160), (3, 0.6), places))
    return factors


def _opposite(
    vertices: Places, texels: Texels, grain: Grain, seen: np.ndarray, materials: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The flat pixel index (N,) straight through the body from each texel, and how far (N,) to copy from there.

    Tiles would scramble a plaid or a skirt's pleats. But on a plain top, what is opposite is a pocket or a print.
    """
    points, pixels = texels.within @ vertices.points, np.flatnonzero(texels.mask)
    cells = np.ravel_multi_index(((points[:, :2] - points[:, :2].min(0)) / _CELL).astype(int).T, (1024, 1024), "clip")
    strength, patterned = texels.values(grain.strength) / grain.usual[materials], texels.values(grain.patterns)
    on_legs = np.isin(materials, (TOP, BOTTOM)) & (
        points[:, 1] < vertices.body.rest_joints[JOINT["left_hip"], 1] - 0.15
    )
    donors = np.flatnonzero(seen & (patterned & (strength > 0.5) | on_legs))
    table = np.full(1024**2, -1, np.int32)
    for step in (1025, 1024, 1, 0):  # Texels are no finer than the cells, so some would stay empty.
        table[np.minimum(cells[donors] + step, len(table) - 1)] = donors
    found = table[cells]
    fitting = (found >= 0) & (materials[found] == materials) & (np.abs(points[found, 2] - points[:, 2]) > 0.04)
    share = texels.values(cv2.blur(texels.image(fitting.astype(np.float32)), (5, 5)))
    return pixels[found], ramp(share, 0.5, 0.9) * fitting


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
    places, levels, side = np.array(np.nonzero(texels.mask)), texels.image(along), len(texels.mask)
    sources = np.clip(places + (places[:, picks] - places[:, anchors]).take(tiles, 1), 0, side - 1)
    # Islands bend, so slide each source along the limb until it is level with its texel.
    slopes = np.array(np.gradient(levels))[:, *places[:, picks]]
    steps = slopes / ((slopes**2).sum(0) + 1e-6)
    offsets = along[picks] - along[anchors]
    errors = along + np.where(np.abs(offsets) < LEVEL, 0, offsets)[tiles] - levels[*sources]
    sources += np.rint(steps.take(tiles, 1) * np.where(np.abs(errors) < 3 * LEVEL, errors, 0)).astype(int)
    return np.ravel_multi_index(tuple(sources), (side, side), mode="clip")
