"""Clears the field's mittens away, and readies the wrists and the body's hands for each other."""

import igl
import numpy as np
from scipy.spatial import KDTree

from ..body.model import PosedBody
from ..body.skeleton import JOINT, SIDES
from ..mesh import Surface
from ..rotations import unit
from .cutting import cut_away
from .smoothing import ramp, touching

# Places on the arm, in metres from the wrist towards the fingers.
_CUT = -0.005  # The field's surface ends here, so a sleeve keeps its cuff.
_SEAM = -0.03  # On a bare arm, the body's skin takes over here.
_ROOT = -0.1  # The body's forearm ends here, tapered, inside the field's.

_INSET = 0.015  # Metres under the surface: inside a mitten this is near the hand, inside a skirt beside it it is not.
_MITTEN_REACH = 0.03  # Metres from there to the hand.


def body_hands(body: PosedBody) -> list[Surface]:
    """The body's two hands as closed meshes, each on a tapering piece of forearm."""
    hands = []
    for side in SIDES:
        wrist, axis = _forearm(body, side)
        along = _along_arm(body, side)
        offsets = body.surface.vertices - wrist
        across = offsets - np.outer(offsets @ axis, axis)
        taper = np.clip((_SEAM - along) / 0.12, 0, 0.7)
        arm = Surface(body.surface.vertices - taper[:, None] * across, body.surface.faces)
        hands.append(cut_away(arm, touching(arm, along < _ROOT)))
    return hands


def without_mittens(surface: Surface, body: PosedBody) -> Surface:
    """The surface cut off at both wrists, and mended wherever a hand was welded to it."""
    vertices, mitten = surface.vertices.copy(), np.zeros(len(surface.vertices), bool)
    tree = KDTree(body.surface.vertices, balanced_tree=False)
    for side in SIDES:
        wrist, axis = _forearm(body, side)
        along = _along_arm(body, side)
        near = np.flatnonzero(np.linalg.norm(vertices - wrist, axis=1) < 0.25)
        points, normals = vertices[near], surface.normals[near]
        shift, thickness = _sleeve(
            points - wrist, normals, body.surface.vertices[np.abs(along - _SEAM) < 0.015] - wrist, axis
        )
        bare = ramp(np.array(thickness), 0.015, 0.009)
        points -= np.outer(bare * ramp(np.linalg.norm(points - wrist, axis=1), 0.2, 0.05), shift)

        _, nearest = tree.query(points - _INSET * normals, distance_upper_bound=_MITTEN_REACH)
        own = np.r_[along > _ROOT, False][nearest]
        fingers = unit(body.joints[JOINT[f"{side}_middle1"]] - wrist)
        mitten[near] |= own & ((points - wrist) @ unit(axis + fingers) > _CUT)
        if own.any():
            points[own] += bare * _onto_skin(
                points[own], body.surface.subset(touching(body.surface, along > _ROOT - 0.03)), wrist, axis
            )
        vertices[near] = points
    return cut_away(Surface(vertices, surface.faces), touching(surface, mitten)).largest_part()


def _forearm(body: PosedBody, side: str) -> tuple[np.ndarray, np.ndarray]:
    """The wrist (3,) and the direction (3,) from the elbow to it."""
    wrist = body.joints[JOINT[f"{side}_wrist"]]
    return wrist, unit(wrist - body.joints[JOINT[f"{side}_elbow"]])


def _along_arm(body: PosedBody, side: str) -> np.ndarray:
    """Each body vertex's place on this arm (V,). At rest the arms lie along X, further out than anything else."""
    wrist = body.rest_joints[JOINT[f"{side}_wrist"], 0]
    return (body.rest_vertices[:, 0] - wrist) * np.sign(wrist)


def _sleeve(points: np.ndarray, normals: np.ndarray, skin: np.ndarray, axis: np.ndarray) -> tuple[np.ndarray, float]:
    """How far the surface around the wrist lies to one side of the body's (3,), and how much thicker it is.

    Points (N, 3) and the body's `skin` (M, 3) are relative to the wrist. Along its own normal, a point of a shifted and
    thickened tube lies `normal @ shift + thickness` beyond the original, so no points have to be paired.
    """
    along = points @ axis
    ring = (np.abs(along - _SEAM) < 0.02) & (np.abs(normals @ axis) < 0.7) & (np.linalg.norm(points, axis=1) < 0.09)
    outward = unit(normals[ring] - np.outer(normals[ring] @ axis, axis))
    gaps = np.einsum("ni,ni->n", points[ring], outward) - (outward @ skin.T).max(1)
    around = gaps > -0.025  # The rest face the arm from outside it.
    # Weak priors decide for a wrist that is mostly buried: no shift, and too thick to be bare.
    design = np.r_[np.c_[outward, np.ones(len(gaps))][around], np.eye(4) * 0.5]
    solution = np.linalg.lstsq(design, np.r_[gaps[around], 0, 0, 0, 0.01], rcond=None)[0]
    return solution[:3], solution[3]


def _onto_skin(points: np.ndarray, arm: Surface, wrist: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Moves (N, 3) that lay the last of a bare forearm on the body's, and tuck it under past the seam."""
    squared, faces, closest = igl.point_mesh_squared_distance(points, arm.vertices, arm.faces)
    along = (points - wrist) @ axis
    tucked = closest - unit(arm.area_vectors[faces]) * np.clip(0.3 * (along - _SEAM), 0, 0.006)[:, None]
    return (tucked - points) * (ramp(along, _ROOT + 0.01, _SEAM) * ramp(np.sqrt(squared), 0.025, 0.012))[:, None]
