"""Decides where the body's face and ears show, and where the field's hair, hat and beard do.

A head is nearly star-shaped, so both surfaces move only along rays from between the ears. They meet along the edge of
the face, and each is tucked under the other on its far side.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..body.model import PosedBody, open_body
from ..body.skeleton import JOINT, MOVES
from ..camera import values_at
from ..cues.maps import PARTS, Cues
from ..mesh import Surface
from ..rays import RayCaster
from ..rotations import unit
from .cutting import cut_away
from .smoothing import ramp, relaxed, touching

_RADIUS = 0.085  # Metres, to turn angles on the head into lengths.
_FACE_MIDDLE = unit(np.array([0, -0.25, 1]))
_FACE, _EAR = np.radians([68.0, 54.0]), np.radians([20.0, 26.0])  # Half width and half height.
_BLEND = 0.02  # Metres outside the edge over which the field's surface comes to the body's.
_SKIN_GAP = 0.008  # Metres over the body's skin up to which the field's surface is always taken for skin.
_WIDEST_GAP = 0.045  # And up to which it is, where skin is known to show.
_EAR_COVER = 0.004  # Metres by which the field's surface must clear an ear to hide it.


@dataclass(frozen=True)
class _Head:
    centre: np.ndarray  # (3,) between the ears.
    turn: np.ndarray  # (3, 3) from the model's axes to the world's.
    bare_ears: np.ndarray  # (E, 3) the middles of those that show.

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.turn

    def depths_inside(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many metres (N,) inside the face, and inside a bare ear, the ray through each point (N, 3) falls."""
        directions, in_ear = unit(self.local(points)), np.full(len(points), -1.0)
        for ear in unit(self.local(self.bare_ears)):
            in_ear = np.maximum(in_ear, _inside_oval(directions, ear, _EAR))
        return _inside_oval(directions, _FACE_MIDDLE, _FACE), in_ear


def meet_at_face(surface: Surface, body: PosedBody, cues: Cues | None) -> tuple[Surface, Surface]:
    """The field's surface with its face and bare ears sunk, and the body's closed head with all else sunk."""
    on_head, on_ears = _head_vertices()
    ears, skull = body.surface.vertices[on_ears], cut_away(body.surface, touching(body.surface, ~on_head))
    centre = ears.mean((0, 1))
    near = np.linalg.norm(surface.vertices - centre, axis=1) < 0.19
    if not near.any():
        return surface, skull
    field = RayCaster(Surface(surface.vertices, surface.faces[touching(surface, near)]))
    bare = np.array([np.quantile(_cover(field, centre, ear), 0.1) < _EAR_COVER for ear in ears])
    if cues:
        shown, facing = (values.mean(1) for values in _skin_seen(cues, centre, ears))
        bare |= np.where(facing > 0.9, shown, shown[::-1]) > 0.4  # The far ear is taken to be like the near one.
    head = _Head(centre, body.transforms[JOINT["head"], :, :3], ears.mean(1)[bare])
    vertices = surface.vertices.copy()
    vertices[near] = _under_face(vertices[near], head, RayCaster(skull), cues)
    moved = ramp(np.linalg.norm(vertices - surface.vertices, axis=1), 0.003, 0.015)
    vertices = relaxed(Surface(vertices, field.surface.faces), moved, 8).vertices  # Rounds the hairline's cliff off.
    return Surface(vertices, surface.faces), Surface(_under_hair(skull.vertices, head, field), skull.faces)


def _under_face(points: np.ndarray, head: _Head, skull: RayCaster, cues: Cues | None) -> np.ndarray:
    """The field's points (N, 3), brought to the body's skin at the edge of the face and sunk within it."""
    gaps, (in_face, in_ear) = -_cover(skull, head.centre, points), head.depths_inside(points)
    height = head.local(points)[:, 1]
    skin = ramp(height, 0.06, 0.035) * ramp(height, -0.08, -0.055) * ramp(in_face, 0.005, 0.025)  # Brows to lips.
    if cues:
        skin = np.maximum(skin, np.multiply(*_skin_seen(cues, head.centre, points)))
    # What stands well off the skin is hair or a beard, the more surely the nearer it is to the face's edge.
    in_face -= 2 * np.maximum(gaps - _SKIN_GAP - skin * (_WIDEST_GAP - _SKIN_GAP), 0)
    inside = np.maximum(in_face, in_ear - 2 * np.maximum(gaps - _WIDEST_GAP, 0))
    sunk = ramp(inside, -_BLEND, 0) * gaps + np.clip(0.6 * inside, 0, 0.02)
    return points - unit(points - head.centre) * sunk[:, None]


def _under_hair(points: np.ndarray, head: _Head, field: RayCaster) -> np.ndarray:
    """The body's points (N, 3), sunk ever deeper under the field's surface outside the face and the bare ears."""
    outside = np.maximum(-np.maximum(*head.depths_inside(points)), 0)
    showing = np.maximum(-_cover(field, head.centre, points), 0)
    sunk = ramp(outside, 0, _BLEND) * showing + 0.15 * outside + 20 * outside**2
    offsets = points - head.centre
    return points - offsets * np.minimum(sunk / np.linalg.norm(offsets, axis=1), 0.7)[:, None]


def _skin_seen(cues: Cues, centre: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For points (..., 3) on the head: the odds of skin at their pixels, and 1 unless they are on its far side."""
    pixels = cues.camera.project(points)
    odds = cues.parts[..., PARTS.index("skin")].astype(np.float32)
    skin = values_at(odds, pixels)
    return skin, ramp((unit(points - centre) * cues.camera.rays(pixels)[1]).sum(-1), 0.5, 0.1)


def _cover(caster: RayCaster, centre: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far beyond each point (N, 3) the ray to it from the centre first meets a mesh, (N,). A miss gives 0."""
    hits = caster.cast(np.broadcast_to(centre, points.shape), unit(points - centre))
    beyond = np.linalg.norm(hits.blend(caster.surface.vertices) - centre, axis=1)
    return hits.scatter(beyond - np.linalg.norm(points[hits.mask] - centre, axis=1))


def _inside_oval(directions: np.ndarray, middle: np.ndarray, half_angles: np.ndarray) -> np.ndarray:
    """The depth (N,) in metres of directions (N, 3) inside an upright oval around the direction `middle`."""
    sideways = unit(np.cross([0, 1, 0], middle))
    bearings = unit(directions @ np.c_[sideways, np.cross(middle, sideways)])
    edge = 1 / np.maximum(np.linalg.norm(bearings / half_angles, axis=1), 1 / half_angles.max())
    return _RADIUS * (edge - np.arccos(np.clip(directions @ middle, -1, 1)))


@cache
def _head_vertices() -> tuple[np.ndarray, np.ndarray]:
    """Which vertices (V,) belong to the head and neck, and the indices (2, N) of those on the ears."""
    model = open_body()
    sideways = np.where(model.template[:, 1] > model.joints[JOINT["head"], 1], model.template[:, 0], 0)
    ear_tips = model.template[[sideways.argmax(), sideways.argmin()]]
    order = np.argsort(np.linalg.norm((model.template - ear_tips[:, None]) * (3, 1, 1), axis=2))
    return model.weights[:, MOVES[JOINT["neck"]]].sum(1) > 0.3, order[:, :300]
