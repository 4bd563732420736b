"""Moves and shapes a body until it lies on another body's mesh, or just under a scan's clothes."""

import numpy as np
from scipy.spatial import cKDTree

from ..mesh import Surface
from ..rotations import unit
from .kinematics import POSE, SHAPE, TRANSLATION, Anchors, Posture
from .model import BodyModel, BodyParams
from .skeleton import BODY_JOINT_COUNT, JOINT_COUNT, MOVES

_OUTLIERS = (0.08, 0.06, 0.04, 0.03, 0.02, 0.015, 0.01, 0.01, 0.01, 0.01)  # Metres, for each step.
_SAMPLES, _PAIRS = 16_000, 1200
_ERROR = 0.03  # Metres that weigh as one deviation of the priors. It is large, as neighbours' errors are alike.
_POSE_DEVIATION = 0.25  # Radians from the first pose.
_CLOTH = 0.004  # Metres.
_SCALE = 69  # The target's scale takes the place of an unknown that only photos have.


def oriented(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Points (N, 6) among which the nearest also faces the same way, so that an arm is not matched to the ribs."""
    return np.c_[points, 0.03 * normals]


def registered(
    model: BodyModel, start: BodyParams, target: Surface, scalable: bool = False, clothed: bool = False
) -> tuple[BodyParams, float]:
    """The body that best meets `target`, by closest points from a `start` that is within about 10 cm everywhere.

    If `scalable`, the target is scaled about the origin too, and the factor is returned. Fingers keep their pose.
    """
    random = np.random.default_rng(0)
    points, faces = target.sample(_SAMPLES, random)
    normals = unit(target.area_vectors[faces])
    tree = cKDTree(oriented(points, normals))
    spread = model.faces[Surface(model.template, model.faces).sample(4 * _PAIRS, random)[1], 0]
    skin, joints = _anchors(model, spread)
    first = unknowns = np.r_[start.pose[:BODY_JOINT_COUNT].ravel(), start.translation, 1.0, 0.0, start.shape]
    likely, firmness = first.copy(), np.ones(len(first))
    likely[SHAPE], firmness[POSE], firmness[_SCALE] = 0, _POSE_DEVIATION**-2, 1 if scalable else 1e12
    for outlier in _OUTLIERS:
        body, scale = model.pose(_params(unknowns, start)).surface, unknowns[_SCALE]
        own = oriented(body.vertices[spread] / scale, body.normals[spread])
        mine = np.r_[np.arange(_PAIRS), cKDTree(own).query(tree.data[:_PAIRS])[1]]
        theirs = np.r_[tree.query(own[:_PAIRS])[1], np.arange(_PAIRS)]
        across = unit(body.normals[spread[mine]] + normals[theirs])
        heights = (across * (body.vertices[spread[mine]] - scale * points[theirs])).sum(1) + _CLOTH * clothed
        rows = np.einsum("nc,ncu->nu", across, Posture(unknowns, joints).derive(skin[mine])[1])
        rows[:, _SCALE] = -(across * points[theirs]).sum(1)
        # Clothes may stand far off the body, but the body never comes through them.
        reach = outlier * np.where(clothed & (heights > 0), 3, 1)
        weights = np.where(clothed & (heights > 0), 3, 1) / (1 + (heights / reach) ** 2) / _ERROR**2
        curvature = rows.T @ (rows * weights[:, None]) + np.diag(firmness)
        unknowns = unknowns - np.linalg.solve(curvature, (weights * heights) @ rows + firmness * (unknowns - likely))
    return _params(unknowns, start), float(unknowns[_SCALE])


def laid_over(model: BodyModel, pose: np.ndarray, target: Surface) -> BodyParams:
    """The mean body in a pose (55, 3), with the middle of its surface at the target's."""
    shape = np.zeros(len(model.shape_directions))
    own = model.pose(BodyParams(shape, pose, np.zeros(3))).surface
    return BodyParams(shape, pose, surface_spread(target)[0] - surface_spread(own)[0])


def surface_spread(surface: Surface) -> tuple[np.ndarray, float]:
    """The middle (3,) of a surface's area, and the root mean square distance from it."""
    areas, middles = np.linalg.norm(surface.area_vectors, axis=1), surface.vertices[surface.faces].mean(1)
    middle = np.average(middles, 0, areas)
    return middle, float(np.sqrt(np.average(((middles - middle) ** 2).sum(1), weights=areas)))


def _anchors(model: BodyModel, vertices: np.ndarray) -> tuple[Anchors, Anchors]:
    """Those of some vertices, and those of the joints."""
    carriers = [np.flatnonzero(MOVES[:BODY_JOINT_COUNT, joint])[-1] for joint in range(JOINT_COUNT)]
    own, body = np.eye(BODY_JOINT_COUNT), np.s_[:BODY_JOINT_COUNT]
    directions = model.shape_directions[:, vertices].transpose(1, 2, 0)
    return (
        Anchors(model.template[vertices], directions, model.weights[vertices] @ own[carriers]),
        Anchors(model.joints[body], model.joint_directions[:, body].transpose(1, 2, 0), own),
    )


def _params(unknowns: np.ndarray, start: BodyParams) -> BodyParams:
    pose = np.r_[unknowns[POSE].reshape(-1, 3), start.pose[BODY_JOINT_COUNT:]]
    return BodyParams(unknowns[SHAPE], pose, unknowns[TRANSLATION])
