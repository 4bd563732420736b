"""Poses the wrists and fingers from the hand landmarks.

A hand's 23 angles are the forearm's twist, the wrist's bend up and away from the thumb, and then the fingers' (5, 4).
They are the left hand's; the right is its mirror image.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from ..camera import Camera
from ..mesh import Surface
from ..photo.person import Landmarks, Person
from ..rays import RayCaster
from ..rotations import best_rotation, to_axis_angles, to_matrices, turn_between, unit
from . import fingers
from .model import BodyModel, BodyParams
from .skeleton import JOINT, MOVES, SIDES
from .skinning import apply, joint_transforms

_ORDER = np.r_[0, (np.array([5, 9, 17, 13, 1])[:, None] + np.arange(4)).ravel()]  # MediaPipe's points, by `FINGERS`.
_PALM = [0, 1, 5, 9, 13]  # The wrist and four knuckles, in that order.
_LOWEST = np.r_[np.radians([-125, -70, -20]), fingers.LOWEST.ravel()]
_HIGHEST = np.r_[np.radians([125, 70, 35]), fingers.HIGHEST.ravel()]
_DEPTH_ERROR = 0.018  # Metres, of a landmark.
_FLIP_COST = 6.0  # Squared deviations that it takes to believe that the landmarks' depths are reversed.
_WORST_MISS = 0.016  # Metres, root mean square. Landmarks that no real hand comes closer to are ignored.
_FARTHEST = 0.09  # Metres. Landmarks further than this from the body's hand are another hand's.
_CLEARANCE = 0.025  # Metres from the bare body to the bones of a hand that rests on its clothes.
_DEEPEST = 0.15  # Metres. A hand further behind the body's surface than this is really behind it.
_X = np.array([1.0, 0.0, 0.0])


def pose_hands(model: BodyModel, params: BodyParams, person: Person) -> BodyParams:
    """Fit each hand that has believable landmarks, and nudge its arm to lay it on them. The others stay as they are."""
    vertices, joints = model.rest(params.shape)
    chains = np.concatenate([joints[fingers.LEFT_FINGERS], vertices[fingers.fingertips(), None]], 1)
    bones = np.diff(chains, axis=1, prepend=np.tile(joints[JOINT["left_wrist"]], (5, 1, 1)))
    for side, seen in zip(SIDES, (person.left_hand, person.right_hand)):
        if seen is None:
            continue
        fitted = _with_hand(params, joints, bones, side, seen, person.camera)
        if fitted is not params and (buried := _buried(model, fitted, side, person.camera)) > 0:
            fitted = _with_hand(fitted, joints, bones, side, seen, person.camera, buried)
        params = fitted
    return params


def _buried(model: BodyModel, params: BodyParams, side: str, camera: Camera) -> float:
    """How many metres a hand that the photo shows has to come forward, to lie on the clothes and not in the body."""
    body = model.pose(params)
    on_arms = model.weights[:, MOVES[[JOINT["left_elbow"], JOINT["right_elbow"]]].any(0)].sum(1) > 0
    others = Surface(body.surface.vertices, model.coarse_faces[~on_arms[model.coarse_faces].any(1)])
    hand = body.joints[MOVES[JOINT[f"{side}_wrist"]]]
    hits = RayCaster(others).cast(*camera.rays(camera.project(hand)))
    depths = camera.to_view(hits.blend(others.vertices))[:, 2] - camera.to_view(hand[hits.mask])[:, 2]
    buried = float(np.median(hits.scatter(depths + _CLEARANCE)))
    return buried if buried < _DEEPEST else 0.0


def _with_hand(
    params: BodyParams,
    joints: np.ndarray,
    bones: np.ndarray,
    side: str,
    seen: Landmarks,
    camera: Camera,
    forward: float = 0.0,
) -> BodyParams:
    shoulder, elbow, wrist = arm = [JOINT[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist")]
    mirror = np.diag([1.0 if side == "left" else -1.0, 1, 1])
    local = to_matrices(params.pose)
    transforms = joint_transforms(local, joints, params.translation)
    turns, places = transforms[..., :3], apply(transforms, joints)
    bend = turn_between(_X, local[elbow] @ _X)  # The elbow without its twist.
    forearm = turns[shoulder] @ bend @ mirror  # From the left hand's axes to the world.

    # Work in the axes of a camera aimed at the hand, as the landmark model saw it.
    aimed = camera.aimed(places[wrist] - camera.position)
    centre = aimed.to_view(places[wrist])
    rays = camera.rays(seen.pixels[_ORDER])[1] @ aimed.rotation.T
    target = np.c_[rays[:, :2] * centre[2] / rays[:, 2:], seen.points[_ORDER, 2]]
    error = 0.005 - centre[2] / camera.focal
    twist = _wrist_angles(forearm.T @ turns[wrist] @ mirror)[0]
    angles, miss = _solve(bones, aimed.rotation @ forearm, target, error, twist)
    shift = (target - _points(bones, angles) @ (aimed.rotation @ forearm).T).mean(0)[:2]
    if miss > _WORST_MISS or np.linalg.norm(shift) > _FARTHEST:
        return params

    at_shoulder, at_elbow = _reach(places[arm], np.r_[shift, forward] @ aimed.rotation)
    half_twist = to_matrices(_X * angles[0] / 2)  # Shared with the elbow, or skinning would wring the wrist thin.
    upper, lower = at_shoulder @ turns[shoulder], at_shoulder @ at_elbow @ turns[shoulder] @ bend @ half_twist
    hand = forearm @ _wrist_rotation(angles) @ mirror
    pose = np.where(MOVES[wrist, :, None], fingers.finger_pose(*[angles[3:].reshape(5, 4)] * 2), params.pose)
    pose[arm] = to_axis_angles(np.stack([local[shoulder] @ turns[shoulder].T @ upper, upper.T @ lower, lower.T @ hand]))
    return replace(params, pose=pose)


def _solve(
    bones: np.ndarray, to_view: np.ndarray, target: np.ndarray, error: float, twist: float
) -> tuple[np.ndarray, float]:
    """The likeliest angles (23,) for landmarks (21, 3) with `error` metres in x and y, and how far they miss there.

    A left palm looks like the back of a right hand, and a model that mistakes one for the other reverses the depths.
    So both readings are fitted, and the way that fingers and wrists bend decides.
    """
    targets = (target - target.mean(0)) * np.array([[[1, 1, 1]], [[1, 1, -1]]])
    usual = np.r_[twist, 0, 0, fingers.finger_angles().ravel()]

    def residuals(angles: np.ndarray) -> np.ndarray:
        points = _points(bones, angles) @ to_view.T
        points -= points.mean(-2, keepdims=True)
        size = (points * targets)[..., :2].sum((-2, -1)) / (points[..., :2] ** 2).sum((-2, -1))
        misses = (points * np.clip(size, 0.85, 1.15)[..., None, None] - targets) / (error, error, _DEPTH_ERROR)
        beyond = 20 * (angles - np.clip(angles, _LOWEST, _HIGHEST))
        return np.concatenate([misses.reshape(*angles.shape[:-1], -1), (angles - usual) @ _whitening(), beyond], -1)

    starts = np.tile(usual, (2, 1))
    palm, palms = _points(bones, 0 * usual)[_PALM], (targets @ to_view)[:, _PALM]
    starts[:, :3] = [_wrist_angles(best_rotation(palm, seen - seen.mean(0))) for seen in palms]
    angles = np.clip(_gauss_newton(residuals, np.clip(starts, _LOWEST, _HIGHEST)), _LOWEST, _HIGHEST)
    final = residuals(angles)
    best = ((final**2).sum(1) + (0, _FLIP_COST)).argmin()
    misses = final[best, : target.size].reshape(-1, 3)[:, :2] * error
    return angles[best], np.sqrt((misses**2).sum(1).mean())


def _gauss_newton(residuals: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Lower the sum of squares of `residuals`, from (..., S, D) to (..., S, R), for several starts (S, D) at once."""
    identity = np.eye(values.shape[1])
    for damping in np.geomspace(20, 2, 10):
        probes = residuals(values + 1e-5 * np.r_[0 * identity[:1], identity][:, None])
        slopes = ((probes[1:] - probes[0]) / 1e-5).transpose(1, 0, 2)
        values = (
            values
            - np.linalg.solve(slopes @ slopes.transpose(0, 2, 1) + damping * identity, slopes @ probes[0, ..., None])[
                ..., 0
            ]
        )
    return values


def _points(bones: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """The wrist, at the origin, and each finger's joints and tip (..., 21, 3), from bones (5, 4, 3) at rest."""
    batch = angles.shape[:-1]
    local = fingers.finger_rotations(angles[..., 3:].reshape(*batch, 5, 4))
    turns = [np.broadcast_to(_wrist_rotation(angles)[..., None, :, :], (*batch, 5, 3, 3))]
    for segment in range(3):
        turns.append(turns[-1] @ local[..., segment, :, :])
    chains = (np.stack(turns, -3) @ bones[..., None]).cumsum(-3).reshape(*batch, 20, 3)
    return np.concatenate([np.zeros((*batch, 1, 3)), chains], -2)


def _wrist_rotation(angles: np.ndarray) -> np.ndarray:
    """The hand's rotation (..., 3, 3) on the untwisted forearm."""
    return to_matrices(angles[..., :1] * _X) @ to_matrices(angles[..., [0, 2, 1]] * (0, 1, 1))


def _wrist_angles(rotation: np.ndarray) -> np.ndarray:
    """The inverse of `_wrist_rotation`, for one hand."""
    bend = turn_between(rotation.T @ _X, _X)
    return np.r_[to_axis_angles(rotation @ bend.T)[0], to_axis_angles(bend)[[2, 1]]]


@cache
def _whitening() -> np.ndarray:
    """Turns differences of angles (23,) into deviations, under a prior in which neighbouring fingers move together."""
    straight = fingers.finger_angles(0)
    together = [(0.35, 0.35, 0.35, 0.35, 0.15), (0, 0.2, 0.3, 0.3, 0), *(0.15 * np.eye(5)), (0.2, 0, 0, 0, 0.2)]
    habits = [fingers.finger_angles(np.array(curl)) - straight for curl in together]
    habits += [fingers.finger_angles(0, 0.55) - straight, np.outer([1, 1, 1, 1, 0], [0, 0.3, -0.15, -0.1])]
    alone = np.r_[1.2, 0.4, 0.2, np.tile([0.05, 0.1, 0.1, 0.08], 4), np.full(4, 0.2)]
    modes = np.pad(np.reshape(habits, (-1, 20)), ((0, 0), (3, 0)))
    return np.linalg.cholesky(np.linalg.inv(modes.T @ modes + np.diag(alone**2)))


def _reach(arm: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Small world rotations (2, 3, 3) of shoulder and elbow that shift the wrist; `arm` (3, 3) has those joints."""
    shoulder, elbow, wrist = arm
    axes = np.r_[np.eye(3), np.cross(unit(elbow - shoulder), unit(wrist - elbow))[None]]  # A straight arm stays so.
    moves = np.cross(axes, wrist - np.array([shoulder, shoulder, shoulder, elbow]))
    turns = np.linalg.solve(moves @ moves.T + 0.004 * np.eye(4), moves @ shift)[:, None] * axes
    return to_matrices(np.stack([turns[:3].sum(0), turns[3]]))
