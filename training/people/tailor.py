"""Garments cut to measure, in any length and looseness. Lengths are heights on the template, in metres."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from hilo_core.body.model import PosedBody
from hilo_core.body.skeleton import JOINT, MOVES
from hilo_core.body.skinning import skin
from hilo_core.mesh import Surface
from hilo_core.rotations import turn_between, unit

from .mannequin import BODY_VERTEX_COUNT, mannequin
from .wardrobe import base_mesh

_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_AROUND = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], 1)  # (x, z)


@dataclass(frozen=True)
class Cut:
    surface: Surface  # Posed.
    rest: np.ndarray  # (V, 3)
    hides: np.ndarray  # (mannequin's V,) bool: skin that it surely covers.


@dataclass(frozen=True)
class _Tights:
    """MakeHuman's skin-tight guide from neck to wrists and toes."""

    indices: np.ndarray  # (V,) into the mannequin.
    template: Surface
    weights: np.ndarray  # (V, 55)
    smooth: sparse.csr_matrix
    arm: np.ndarray  # (V,) the share of weight on the arms.


@cache
def _tights(assets: Path) -> _Tights:
    base, model = base_mesh(assets), mannequin()
    indices, faces = np.unique(base.faces[base.groups == "helper-tights"], return_inverse=True)
    template, weights = Surface(model.template[indices], faces.reshape(-1, 3)), model.weights[indices]
    return _Tights(indices, template, weights, template.neighbour_mean(), _arm_share()[indices])


@cache
def _arm_share() -> np.ndarray:
    return mannequin().weights[:, MOVES[JOINT["left_shoulder"]] | MOVES[JOINT["right_shoulder"]]].sum(1)


def top(
    assets: Path,
    body: PosedBody,
    hem: float,
    sleeve: float,
    neck: float,
    ease: float,
    loose: float,
    opening: float = 0.0,
) -> Cut:
    """A shirt or jacket. Sleeves end at x = `sleeve`, the neckline dips by `neck`, and `loose` runs from 0 to 1."""
    tights = _tights(assets)
    rest = _eased(tights, body, ease, 1 + int(6 * loose))
    heights = tights.template.vertices[:, 1]
    trunk = np.clip(1 - 2 * tights.arm, 0, 1) * np.clip((0.42 - heights) * 12, 0, 1) * (heights > -0.35)
    levels = np.linspace(0.4, -0.3, 24)
    radii = np.array([_outline(body.rest_vertices[_band(level)][:, ::2] - (0, 0.04)) for level in levels]) + ease
    for level in range(1, len(levels)):  # Cloth hangs from the chest and shoulder blades.
        radii[level] = np.maximum(radii[level], radii[level - 1] - 0.013 * (1 - loose) ** 2 + 0.0015 * loose)
    flat = rest[:, ::2] - (0, 0.04)
    angle = np.round(np.arctan2(*flat.T) / _ANGLES[1]).astype(int)
    ring = np.interp(-heights, -levels, np.arange(len(levels))).round().astype(int)
    short = np.maximum(gaussian_filter1d(radii, 1, axis=0)[ring, angle] - np.linalg.norm(flat, axis=1), 0)
    rest[:, ::2] += unit(flat) * (tights.smooth @ (short * trunk * min(1, 0.3 + 2 * loose)))[:, None]
    around_arm = rest[:, 1:] - body.rest_joints[JOINT["left_elbow"], 1:]
    width = (0.036 + 0.026 * loose + ease / 2) * np.interp(np.abs(rest[:, 0]), [0.4, 0.7], [1, 0.75])
    slack = np.maximum(width - np.linalg.norm(around_arm, axis=1), 0) * tights.arm
    rest[:, 1:] += unit(around_arm) * slack[:, None]

    def outside(points: np.ndarray) -> np.ndarray:
        x, y, z = points.T
        neckline = 0.545 - np.where(z > 0.02, neck, neck / 3) * np.clip(1 - (x / (0.07 + neck / 3)) ** 2, 0, 1)
        front = np.minimum(opening * (1 + y) - np.abs(x), z - 0.05) if opening else x - 9
        armhole = np.minimum(np.abs(x) - sleeve, y - 0.3)
        return np.max([hem - y, armhole, y - neckline, front], 0)

    posed = skin(rest, tights.weights, body.transforms)
    posed[:, 1] -= 0.7 * slack
    return _trimmed(tights, rest, posed, outside)


def trousers(assets: Path, body: PosedBody, waist: float, hem: float, ease: float, width: float, taper: float) -> Cut:
    """Trousers or shorts. A leg's radius is at least `width` at the thigh, and `taper` times that at the ankle."""
    tights = _tights(assets)
    rest = _eased(tights, body, ease, 6)
    leg = body.rest_joints[[JOINT["left_ankle"], JOINT["left_knee"], JOINT["left_hip"]]]
    side, heights = np.sign(tights.template.vertices[:, 0]), rest[:, 1]
    axis = np.stack(
        [side * np.interp(heights, leg[:, 1], leg[:, 0]), np.interp(heights, leg[:, 1], leg[:, 2]) - 0.012], 1
    )
    radius = width * np.interp(heights, [-0.85, -0.25, -0.05], [taper, 1, 0.6])
    slack = np.maximum(radius - np.linalg.norm(rest[:, ::2] - axis, axis=1), 0)
    rest[:, ::2] += unit(rest[:, ::2] - axis) * slack[:, None]
    rest[:, 0] = side * np.maximum(side * rest[:, 0], 0.001)
    posed = skin(rest, tights.weights, body.transforms)
    return _trimmed(tights, rest, posed, lambda points: np.maximum(points[:, 1] - waist, hem - points[:, 1]))


def skirt(body: PosedBody, waist: float, hem: float, ease: float, flare: float, random: np.random.Generator) -> Cut:
    """A skirt or a coat's tails, draped over the posed legs ring by ring. It widens by `flare` metres a metre."""
    levels = np.linspace(waist, hem, 4 + int((waist - hem) / 0.035))
    bands = [body.surface.vertices[_band(level)] for level in levels]
    centres = gaussian_filter1d([(band.min(0) + band.max(0)) / 2 for band in bands], 0.7, axis=0, mode="nearest")
    downs = unit(gaussian_filter1d(np.gradient(centres, axis=0), 2.5, axis=0, mode="nearest"))
    pleats = gaussian_filter1d(random.normal(size=(len(levels), len(_ANGLES))), random.uniform(0.6, 1.5), mode="wrap")
    pleats = gaussian_filter1d(pleats, 7, axis=0)
    pleats *= random.uniform(0.5, 1.3) * (0.008 + 0.09 * flare) / pleats.std()
    frame, radii, step = body.transforms[0, :, :3], np.zeros(len(_ANGLES)), levels[0] - levels[1]
    posed, rest = [], []
    for level, band, centre, down, pleat in zip(levels, bands, centres, downs, pleats):
        frame = turn_between(-frame[:, 1], down) @ frame
        sag = (_AROUND @ frame[:, ::2].T)[:, 1]  # Cloth lies flat on top of raised legs.
        hanging = radii + step * (flare * down[1] ** 2 - 1.5 * np.maximum(sag, 0))
        radii = np.maximum(_outline((band - centre) @ frame[:, ::2]) + ease, hanging)
        ring = _AROUND * (radii + (pleat + 0.7 * pleats.std()) * (waist - level))[:, None]
        posed.append(centre + ring @ frame[:, ::2].T)
        rest.append(np.insert(ring, 1, level, 1))
    faces = tube_faces(len(levels), len(_ANGLES))
    heights = mannequin().template[:, 1]
    return Cut(
        Surface(np.concatenate(posed), faces),
        np.concatenate(rest),
        (heights < waist - 0.04) & (heights > max(hem + 0.2, -0.1)),
    )


def tube_faces(rings: int, around: int) -> np.ndarray:
    """The faces of rings that run downwards, each counter-clockwise seen from above."""
    here = np.arange((rings - 1) * around)
    beside = here - here % around + (here + 1) % around
    return np.concatenate(
        [np.stack([here, here + around, beside], 1), np.stack([beside, here + around, beside + around], 1)]
    )


@cache
def _band_of(millimetres: int) -> np.ndarray:
    near = (np.abs(mannequin().template[:, 1] - millimetres / 1000) < 0.025) & (_arm_share() < 0.15)
    return np.flatnonzero(near[:BODY_VERTEX_COUNT])


def _band(level: float) -> np.ndarray:
    """The vertices of the trunk and legs at one height of the template."""
    return _band_of(round(level * 200) * 5)


def _outline(points: np.ndarray) -> np.ndarray:
    """How far the convex hull of flat points (N, 2) reaches from the origin at each of the angles."""
    return ((points @ _AROUND.T).max(0) / np.maximum(_AROUND @ _AROUND.T, 1e-3)).min(1)


def _eased(tights: _Tights, body: PosedBody, ease: float, rounds: int) -> np.ndarray:
    """The tights' rest vertices, bridging the body's hollows and `ease` metres off it."""
    rest = body.rest_vertices[tights.indices]
    normals = Surface(rest, tights.template.faces).normals
    for _ in range(rounds):
        rest = rest + normals * np.maximum(((tights.smooth @ rest - rest) * normals).sum(1, keepdims=True), 0)
    normals = tights.smooth @ normals
    return rest + (ease - (0.7 * ease + 0.002) * np.maximum(normals[:, 1:2], 0)) * normals  # It rests on the shoulders.


def _trimmed(tights: _Tights, rest: np.ndarray, posed: np.ndarray, outside: Callable[[np.ndarray], np.ndarray]) -> Cut:
    """Keep the cloth where `outside`, a distance on the template, is negative, sliding border vertices onto the cut."""
    distance, faces = outside(tights.template.vertices), tights.template.faces
    faces = faces[(distance[faces] < 0).any(1)]
    outer, inner = np.concatenate([faces[:, pair] for pair in permutations(range(3), 2)]).T
    crossing = (distance[outer] >= 0) & (distance[inner] < 0)
    outer, inner = outer[crossing], inner[crossing]
    share = (distance[outer] / (distance[outer] - distance[inner]))[:, None]
    count = np.maximum(np.bincount(outer, minlength=len(rest)), 1)[outer, None]
    both = np.hstack([rest, posed])
    np.add.at(both, outer, (both[inner] - both[outer]) * share / count)
    used, faces = np.unique(faces, return_inverse=True)
    return Cut(Surface(both[used, 3:], faces.reshape(-1, 3)), both[used, :3], outside(mannequin().template) < -0.045)
