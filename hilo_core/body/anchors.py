"""The points of the open body that the fit moves."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import cKDTree

from .face import face_anchors
from .fingers import relaxed_hands
from .kinematics import Anchors
from .model import BodyParams, open_body
from .skeleton import BODY_JOINT_COUNT, JOINT, JOINT_COUNT, MOVES, SIDES


def _both(*names: str) -> list[str]:
    return [f"{side}_{name}" for name in names for side in SIDES]


# The joint that carries each of MediaPipe's 33 landmarks.
LANDMARK_JOINTS = np.array(
    [JOINT[name] for name in ["head"] * 11 + _both("shoulder", "elbow", *["wrist"] * 4, "hip", "knee", *["ankle"] * 3)]
)
# A landmark on a ball joint stays with the trunk.
LANDMARK_BONES = LANDMARK_JOINTS.copy()
LANDMARK_BONES[[11, 12, 23, 24]] = JOINT["left_collar"], JOINT["right_collar"], 0, 0
FACE_POINTS = np.arange(0, 468, 9)


@dataclass(frozen=True)
class BodyAnchors:
    joints: Anchors
    skin: Anchors  # The coarse mesh's vertices, with relaxed hands.
    normals: np.ndarray  # (N, 3) of `skin`.
    template: cKDTree  # Of `skin`'s places on the template, whose fingers are straight.
    face: Anchors  # For FACE_POINTS.
    soles: Anchors  # The left heel and ball, then the right.
    palms: Anchors  # Left and right.
    trunk: Anchors  # What a hand may rest on: `skin` without the arms.


@cache
def body_anchors() -> BodyAnchors:
    model = open_body()
    owners = [np.flatnonzero(MOVES[:BODY_JOINT_COUNT, joint])[-1] for joint in range(JOINT_COUNT)]
    relaxed = model.pose(BodyParams(np.zeros(len(model.shape_directions)), relaxed_hands(), np.zeros(3))).surface
    every = Anchors(
        relaxed.vertices, model.shape_directions.transpose(1, 2, 0), model.weights @ np.eye(BODY_JOINT_COUNT)[owners]
    )
    used = np.unique(model.coarse_faces)
    corners, weights = (array[FACE_POINTS] for array in face_anchors())
    face = Anchors(*(np.einsum("nk,nk...->n...", weights, array[corners]) for array in vars(every).values()))
    floor = model.template[:, 1].min()
    soles = [
        (model.joints[JOINT[f"{side}_{name}"]] * (1, 0, 1) + (0, floor, -0.02))
        for side in SIDES
        for name in ("ankle", "foot")
    ]
    wrists = np.array([JOINT[name] for name in _both("wrist")])
    arms = MOVES[[JOINT[name] for name in _both("shoulder")]].any(0)
    return BodyAnchors(
        joints=joint_anchors(np.arange(BODY_JOINT_COUNT), np.arange(BODY_JOINT_COUNT), 0.0),
        skin=every[used],
        normals=relaxed.normals[used],
        template=cKDTree(model.template[used]),
        face=face,
        palms=joint_anchors(wrists, wrists, np.array([[0.06, 0, 0], [-0.06, 0, 0]])),
        trunk=every[used[model.weights[used][:, arms].sum(1) < 0.3]],
        soles=every[cKDTree(model.template).query(soles)[1]],
    )


def joint_anchors(joints: np.ndarray, bones: np.ndarray, offsets: np.ndarray | float) -> Anchors:
    """Points at `offsets` (N, 3) from `joints` (N,), each moved by one of `bones` (N,)."""
    model = open_body()
    return Anchors(
        model.joints[joints] + offsets,
        model.joint_directions[:, joints].transpose(1, 2, 0),
        np.eye(BODY_JOINT_COUNT)[bones],
    )
