"""Corrects what the image network says of each pixel by how clothes are worn."""

import numpy as np

from ...body.skeleton import JOINT
from .colours import likeness, quantised, tones
from .parts import ARM, BOTTOM, SKIN, TOP
from .places import Places
from .texels import Texels

_RING = 0.03  # Metres along an arm.
_PATCH = 0.0003  # Square metres of a ring that tell what it wears.
_CUFF = 0.08  # Metres before the wrist, where watches and bands are worn.
_THIGH = 0.2  # Metres below the hips.
_STRIP = 0.05  # Metres.
_LEAST = 0.005  # Square metres of cloth that tell a garment's colour.
_UNLIKE = 0.25  # How much better the legs' colours must fit the legs than the chest, from 0 to 1.


def with_trousers(
    vertices: Places, texels: Texels, colours: np.ndarray, materials: np.ndarray, trust: np.ndarray, skirted: bool
) -> np.ndarray:
    """The materials (N,), with a top that runs down the legs cut in two where its colours (N, 3) change.

    The network often takes trousers for the end of a one-piece suit. If the person is `skirted`, a top that
    shares the legs with a bottom is a coat.
    """
    joints, heights = vertices.body.rest_joints, texels.within @ vertices.points[:, 1]
    seen = np.flatnonzero(((materials == TOP) | (materials == BOTTOM)) & (trust > 0))
    if not len(seen):
        return materials
    heights, weights, as_top = heights[seen], (trust * texels.areas)[seen], materials[seen] == TOP
    # Where the frame cuts the legs off, the lowest strip must speak for them.
    lowest = np.quantile(heights, 0.01) + _STRIP
    low = heights < np.clip(lowest, joints[JOINT["left_hip"], 1] - _THIGH, joints[JOINT["spine1"], 1])
    high = heights > joints[JOINT["spine2"], 1]
    if min(weights @ low, weights @ high) < _LEAST or not (weights @ (low & as_top)):
        return materials
    palette, entries = quantised(colours[seen], 16)
    shades = tones(palette) * (0.5, 1, 1)
    below, above, doubted = (
        np.bincount(entries, weights * where, len(palette)) / (weights @ where) for where in (low, high, low & as_top)
    )
    leaning, mistaken = likeness(shades, shades) @ (below - above), weights @ (low & as_top) / (weights @ low)
    materials = materials.copy()
    if mistaken > 0.15 and (doubted @ leaning > _UNLIKE or mistaken < 0.8 and not skirted):
        thighs = heights < joints[JOINT["left_hip"], 1] - _THIGH / 3
        materials[seen[low | thighs | ~high & (leaning[entries] > 0)]] = BOTTOM
    materials[seen[low & (leaning[entries] > _UNLIKE / 2)]] = BOTTOM
    return materials


def strays(vertices: Places, texels: Texels, materials: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Which texels (N,) show skin within a sleeve, or cloth beyond its end, unless the other arm does so too.

    They belong to a hand, a bag or the trunk, which the arm was fitted over.
    """
    across, arm = (texels.within @ np.c_[vertices.points[:, 0], vertices.parts[:, ARM]]).T
    reach = vertices.body.rest_joints[JOINT["left_wrist"], 0] - _CUFF
    own = np.flatnonzero((arm > 0.5) & (np.abs(across) < reach) & np.isin(materials, (SKIN, TOP, BOTTOM)))
    sides, rings, bare = (across[own] < 0) * 1, (np.abs(across[own]) / _RING).astype(int), materials[own] == SKIN
    shown = np.zeros((2, int(reach / _RING) + 1))  # The area of skin less that of cloth, in each ring of each arm.
    np.add.at(shown, (sides, rings), (trust * texels.areas)[own] * (2 * bare - 1))
    shown = np.tanh(shown / _PATCH)  # A thick sleeve must not outvote the other, bare arm.
    ends = np.pad(shown + 0.4 * shown[::-1], ((0, 0), (1, 0))).cumsum(1).argmin(1)
    astray = np.zeros(len(materials), bool)
    matched = shown[1 - sides, rings] * (2 * bare - 1) > 0.8
    astray[own] = np.where(bare, rings < ends[sides] - 1, rings > ends[sides]) & ~matched
    return astray
