"""Decides where the body's face and ears show, and where the field's hair, hat and beard do.

A head is nearly star-shaped, so both surfaces move only along rays from between the ears. They meet along the edge of
the face, and each is tucked under the other on its far side.
"""

from functools import cache

import numpy as np

from ..body.model import PosedBody, open_body
from ..body.skeleton import JOINT, MOVES
from ..mesh import Surface
from ..rays import RayCaster
from ..rotations import unit
from .cutting import cut_away
from .smoothing import ramp, touching

_RADIUS = 0.085  # Metres, to turn angles on the head into lengths.
_FACE = np.radians([-14.0, 68.0, 54.0])  # The elevation of the face's middle, and its half width and half height.
_EAR = np.radians([20.0, 26.0])  # Half width and half height.
_BLEND = 0.02  # Metres outside the edge over which the field's surface comes to the body's.
_SKIN_GAP = 0.008  # Metres over the body's skin up to which the field's surface is taken for skin.
_EAR_COVER = 0.004  # Metres by which the field's surface must clear an ear to hide it.


def meet_at_face(surface: Surface, body: PosedBody) -> tuple[Surface, Surface]:
    """The field's surface with its face and bare ears sunk, and the body's closed head with all else sunk."""
    on_head, ears = _head_vertices()
    centre = body.surface.vertices[ears.ravel()].mean(0)
    head = cut_away(body.surface, touching(body.surface, ~on_head))
    near = np.linalg.norm(surface.vertices - centre, axis=1) < 0.19
    if not near.any():
        return surface, head
    field_caster = RayCaster(Surface(surface.vertices, surface.faces[touching(surface, near)]))
    ear_points = body.surface.vertices[ears]
    bare_ears = [
        ear.mean(0) - centre for ear in ear_points if np.quantile(_cover(field_caster, centre, ear), 0.1) < _EAR_COVER
    ]
    turn = body.transforms[JOINT["head"], :, :3]

    directions, gaps = unit(surface.vertices[near] - centre), -_cover(RayCaster(head), centre, surface.vertices[near])
    in_face, in_ear = _depths_inside(directions, turn, bare_ears)
    # What stands well off the skin is hair or a beard, the more surely the nearer it is to the face's edge.
    inside = np.maximum(in_face - 2 * np.maximum(gaps - _SKIN_GAP, 0), in_ear - 2 * np.maximum(gaps - 0.025, 0))
    vertices = surface.vertices.copy()
    vertices[near] -= directions * (ramp(inside, -_BLEND, 0) * gaps + np.clip(0.6 * inside, 0, 0.02))[:, None]

    directions, showing = unit(head.vertices - centre), np.maximum(-_cover(field_caster, centre, head.vertices), 0)
    outside = np.maximum(-np.maximum(*_depths_inside(directions, turn, bare_ears)), 0)
    sunk = ramp(outside, 0, _BLEND) * showing + 0.15 * outside + 20 * outside**2
    sunk = np.minimum(sunk, 0.7 * np.linalg.norm(head.vertices - centre, axis=1))
    return Surface(vertices, surface.faces), Surface(head.vertices - directions * sunk[:, None], head.faces)


@cache
def _head_vertices() -> tuple[np.ndarray, np.ndarray]:
    """Which vertices (V,) belong to the head and neck, and the indices (2, N) of those on the ears."""
    model = open_body()
    on_head = model.weights[:, MOVES[JOINT["neck"]]].sum(1) > 0.3
    sideways = np.where(model.template[:, 1] > model.joints[JOINT["head"], 1], model.template[:, 0], 0)
    ear_tips = model.template[[sideways.argmax(), sideways.argmin()]]
    order = np.argsort(np.linalg.norm((model.template - ear_tips[:, None]) * (3, 1, 1), axis=2))
    return on_head, order[:, :300]


def _cover(caster: RayCaster, centre: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far beyond each point (N, 3) the ray to it from the centre first meets a mesh, (N,). A miss gives 0."""
    hits = caster.cast(np.broadcast_to(centre, points.shape), unit(points - centre))
    beyond = np.linalg.norm(hits.blend(caster.surface.vertices) - centre, axis=1)
    return hits.scatter(beyond - np.linalg.norm(points[hits.mask] - centre, axis=1))


def _depths_inside(directions: np.ndarray, turn: np.ndarray, ears: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """How many metres inside the face, and inside one of the ears, each direction (N, 3) from the centre falls."""
    up = turn[:, 1]
    in_face = _inside_oval(directions, turn @ [0, np.sin(_FACE[0]), np.cos(_FACE[0])], up, _FACE[1:])
    in_ears = [_inside_oval(directions, unit(ear), up, _EAR) for ear in ears]
    return in_face, np.max([np.full(len(directions), -1.0), *in_ears], 0)


def _inside_oval(directions: np.ndarray, middle: np.ndarray, up: np.ndarray, half_angles: np.ndarray) -> np.ndarray:
    """The depth (N,) in metres of directions (N, 3) inside an upright oval around the direction `middle`."""
    sideways = unit(np.cross(up, middle))
    bearings = unit(directions @ np.c_[sideways, np.cross(middle, sideways)])
    edge = 1 / (np.linalg.norm(bearings / half_angles, axis=1) + 1e-9)
    return _RADIUS * (np.minimum(edge, half_angles.max()) - np.arccos(np.clip(directions @ middle, -1, 1)))
