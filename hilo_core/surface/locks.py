"""Carves locks into hair, which the field makes as smooth as a helmet."""

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from ..body.fit import Fit
from ..body.skeleton import JOINT, MOVES
from ..cues.maps import PARTS
from ..mesh import Surface
from .smoothing import ramp

_DEPTH = 0.002  # Metres: the deviation of the relief.
_AROUND = 44  # Locks and gaps between them, about the head.
_REACH = 0.35  # Metres from the head's joint.


def with_locks(surface: Surface, fit: Fit) -> Surface:
    """The surface with ridges that fall from the crown, wherever hair stands well off the skin."""
    body, cues, head = fit.body, fit.cues, JOINT["head"]
    near = np.flatnonzero(np.linalg.norm(surface.vertices - body.joints[head], axis=1) < _REACH)
    points = surface.vertices[near]
    gaps, nearest = fit.nearest_vertices(points)
    _, skin, hair = cues.parts[cues.camera.cells(points)][:, : PARTS.index("hair") + 1].T
    hidden = np.einsum("ni,ni->n", surface.normals[near], points - cues.camera.position) > 0
    behind_face = skin * hidden * ((fit.model.weights @ MOVES[JOINT["neck"]])[nearest] > 0.5)
    across, up, forward = ((points - body.joints[head]) @ body.transforms[head, :, :3]).T
    share = ramp(hair + behind_face, 0.4, 0.8) * ramp(gaps, 0.016, 0.03) * ramp(np.hypot(across, forward), 0.03, 0.07)
    places = 50 * up, 2 * _AROUND * np.arctan2(across, -forward) / np.pi
    heights = _DEPTH * share * streaks((32, 4 * _AROUND), (2.5, 1.6), places)
    vertices = surface.vertices.copy()
    vertices[near] += heights[:, None] * surface.normals[near]
    return Surface(vertices, surface.faces)


def streaks(size: tuple[int, int], blur: tuple[float, float], places: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Fixed noise (N,) of deviation 1, at rows and columns (N,) of a grid that repeats. `blur` is in its cells."""
    noise = gaussian_filter(np.random.default_rng(0).normal(size=size), blur, mode="wrap")
    return map_coordinates(noise / noise.std(), places, order=1, mode="grid-wrap")
