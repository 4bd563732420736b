"""Reshapes the body's head, so that its eyes, nose, mouth and jaw lie where the photo shows them."""

from dataclasses import replace
from functools import cache

import numpy as np
from safetensors.numpy import load_file
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from ..camera import Camera
from ..mesh import Surface, interpolate
from ..photo.person import Landmarks, Person
from ..rotations import best_rotation, to_axis_angles, unit
from .model import BODY_FILE, PosedBody, open_body
from .skeleton import JOINT, MOVES
from .skinning import unskin

ANCHORS_FILE = BODY_FILE.with_name("face.safetensors")
_FARTHEST = 0.05  # Metres. Landmarks further than this from the body's face are someone else's, or wrong.
_MOST_TURN = 0.6  # Radians, likewise.
_SIZES = (0.85, 1.2)  # The least and the most that the head is scaled by.
_SYMMETRY = 0.9  # The correlation between the reshaping of the left side and of the right.
_WARPS = ((0.06, 0.004), (0.018, 0.002))  # The width and the likely size, in metres, of coarse and of fine reshaping.


def face_anchors() -> tuple[np.ndarray, np.ndarray]:
    """Where MediaPipe's face landmarks lie on the open body: vertex indices (468, 3) and their weights (468, 3)."""
    return _labels()["corners"].astype(np.int64), _labels()["weights"].astype(float)


def face_turn(face: Landmarks, camera: Camera) -> np.ndarray:
    """The rotation (3, 3) from the model's axes to the world's of a head whose landmarks a camera saw."""
    plain, seen = interpolate(open_body().template, *face_anchors()), _sighted(face, camera, -1.0)
    return best_rotation(plain - plain.mean(0), seen - seen.mean(0))


def with_face(body: PosedBody, person: Person) -> PosedBody:
    """The open body with its head fitted to the face landmarks, posed and at rest; unchanged if there are none."""
    if person.face is None:
        return body
    camera, model = person.camera, open_body()
    anchors = interpolate(body.surface.vertices, *face_anchors())
    origins, rays = camera.rays(person.face.pixels)
    middle = anchors.mean(0)
    seen = _sighted(person.face, camera, camera.to_view(middle)[2])
    turn = best_rotation(anchors - middle, seen - seen.mean(0))
    if np.linalg.norm(seen.mean(0) - middle) > _FARTHEST or np.linalg.norm(to_axis_angles(turn)) > _MOST_TURN:
        return body
    scale = np.clip(np.linalg.norm(seen - seen.mean(0)) / np.linalg.norm(anchors - middle), *_SIZES)

    head, share = _head()
    placed = scale * (body.surface.vertices - middle) @ turn.T + seen.mean(0)
    anchors = interpolate(placed, *face_anchors())
    misses = origins + rays * np.einsum("ni,ni->n", anchors - origins, rays)[:, None] - anchors
    facing = -np.einsum("ni,ni->n", unit(anchors - body.joints[JOINT["head"]]), rays)
    pixel = camera.pixel_width(middle)
    errors = (0.0015 + pixel) / np.clip(facing + 0.3, 0.05, 1)  # The far side's landmarks are guesses.
    to_world = turn @ body.transforms[JOINT["head"], :, :3]
    seen_axes = camera.aimed(rays.mean(0)).rotation[:2]
    placed[head] += _warp(misses @ seen_axes.T, errors, seen_axes @ to_world) @ to_world.T

    vertices, rest = body.surface.vertices.copy(), body.rest_vertices.copy()
    vertices[head] += share[:, None] * (placed[head] - vertices[head])
    rest[head] = unskin(vertices[head], model.weights[head], body.transforms)
    return replace(body, surface=Surface(vertices, model.faces), rest_vertices=rest)


def _sighted(face: Landmarks, camera: Camera, z: float) -> np.ndarray:
    """The landmarks as world points (468, 3) around the view frame's `z`.

    Their own depths are good enough to turn the head, but not to shape it.
    """
    origins, rays = camera.rays(face.pixels)
    size = np.std(face.pixels, 0).sum() * -z / camera.focal / np.std(face.points[:, :2], 0).sum()
    relief = size * (face.points[:, 2] - face.points[:, 2].mean())
    return origins + rays * ((z + relief) / (rays @ camera.rotation[2]))[:, None]


@cache
def _labels() -> dict[str, np.ndarray]:
    return load_file(ANCHORS_FILE)


@cache
def _head() -> tuple[np.ndarray, np.ndarray]:
    """The vertices (N,) that move with the head, and how fully (N,)."""
    share = open_body().weights[:, MOVES[JOINT["head"]]].sum(1)
    return np.flatnonzero(share), share[share > 0]


def _warp(misses: np.ndarray, errors: np.ndarray, seen_axes: np.ndarray) -> np.ndarray:
    """Smooth moves (N, 3) of the head's vertices in the model frame, by Gaussian process regression.

    The anchors' `misses` (468, 2) are known only along the picture's two `seen_axes` (2, 3). Faces are nearly
    symmetric, so a face seen from one side does not come out crooked from the front.
    """
    (sideways, head_sideways), (others, head_others) = (np.split(part, [len(misses)]) for part in _covariances())
    system = np.kron(np.outer(seen_axes[:, 0], seen_axes[:, 0]), sideways - others) + np.kron(np.eye(2), others)
    system[np.diag_indices_from(system)] += np.tile(errors**2, 2)
    pulls = cho_solve(cho_factor(system, check_finite=False), misses.T.ravel()).reshape(2, -1).T @ seen_axes
    return np.c_[head_sideways @ pulls[:, 0].astype(np.float32), head_others @ pulls[:, 1:].astype(np.float32)]


@cache
def _covariances() -> tuple[np.ndarray, np.ndarray]:
    """How moves of the anchors and then of the head go with the anchors', (468 + N, 468): in X, and in Y or Z."""
    # A fourth coordinate that jumps between the lips lets them part, although they touch.
    places = np.c_[open_body().template, 0.03 * _labels()["jaw"]]
    anchors = interpolate(places, *face_anchors())
    squared = cdist(np.r_[anchors, places[_head()[0]]], np.r_[anchors, anchors * (-1, 1, 1, 1)], "sqeuclidean")
    exponents = -0.5 * squared.astype(np.float32)
    both = np.sum([size**2 * np.exp(np.maximum(exponents / width**2, -30)) for width, size in _WARPS], 0)
    direct, mirrored = np.hsplit(both, 2)
    return direct - _SYMMETRY * mirrored, direct + _SYMMETRY * mirrored
