"""Files in the formats of SMPL-X, THuman and CAPE, written from the open body. The real ones are gated."""

from functools import cache

import numpy as np
from scipy.spatial import cKDTree

from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, PARENTS
from hilo_core.mesh import Surface, join

SMPLX_PELVIS = np.array([0.0, -0.35, 0.01])


def walking(yaw=0.4):
    pose = np.zeros((55, 3))
    turns = {
        "pelvis": (0, yaw, 0),
        "left_hip": (-0.4, 0, 0.05),
        "right_knee": (0.5, 0, 0),
        "left_shoulder": (0, 0, -1.0),
        "right_shoulder": (0, 0.2, 0.9),
        "right_elbow": (0, 0.9, 0),
    }
    for name, turn in turns.items():
        pose[JOINT[name]] = turn
    shape = np.zeros(len(open_body().shape_directions))
    shape[:3] = -0.8, 0.9, 0.5
    return BodyParams(shape, pose, np.array([0.1, 0.9, -0.2]))


@cache
def smplx_arrays(correctives=0.002):
    """A lighter body with SMPL-X's quirks: a low origin, size as a shape, a hole, eyeballs and a pickled extra."""
    model = open_body()
    used, faces = np.unique(model.coarse_faces, return_inverse=True)
    body = Surface(model.template[used], faces.reshape(-1, 3))
    mouth = cKDTree(body.vertices).query(model.joints[JOINT["jaw"]] + (0, -0.02, 0.1))[1]
    eye = Surface(
        model.joints[JOINT["left_eye_smplhf"]] + 0.005 * np.r_[np.eye(3), -np.ones((1, 3))],
        np.array([[0, 1, 2], [3, 1, 0], [3, 2, 1], [3, 0, 2]]),
    )
    mesh = join([Surface(body.vertices, body.faces[(body.faces != mouth).all(1)]), eye])
    sources = np.r_[used, used[[mouth] * 4]]
    regressor = np.zeros((55, len(sources)))
    for joint, near in enumerate(cKDTree(mesh.vertices).query(model.joints, 60)[1]):
        regressor[joint, near] = np.linalg.pinv(np.r_[mesh.vertices[near].T, np.ones((1, 60))]) @ [
            *model.joints[joint],
            1,
        ]
    shapes = np.zeros((len(sources), 3, 20))
    shapes[..., 0], shapes[..., 1:10] = 0.05 * mesh.vertices, model.shape_directions[:9, sources].transpose(1, 2, 0)
    return {
        "v_template": 1.05 * mesh.vertices + SMPLX_PELVIS,
        "shapedirs": shapes,
        "posedirs": np.float32(correctives * np.sin(9 * mesh.vertices[..., None] + np.arange(486))) / 3,
        "J_regressor": regressor,
        "weights": model.weights[sources],
        "f": mesh.faces.astype(np.uint32),
        "kintree_table": np.stack([PARENTS, np.arange(55)]).astype(np.uint32),
        "joint2num": np.array({"Global": 0}, dtype=object),
    }


def write_smplx(path, correctives=0.002, **changes):
    np.savez(
        path, **{name: array for name, array in (smplx_arrays(correctives) | changes).items() if array is not None}
    )
    return path
