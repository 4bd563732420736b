"""Files in the formats of SMPL-X, THuman and CAPE, written from the open body. The real ones are gated."""

import pickle
from functools import cache

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree

from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, PARENTS
from hilo_core.camera import Camera
from hilo_core.mesh import Surface, join
from hilo_core.rays import RayCaster
from hilo_core.rotations import to_matrices

SMPLX_PELVIS = np.array([0.0, -0.35, 0.01])
SHIRT, TROUSERS, SKIN = (170, 40, 40), (40, 50, 90), (205, 150, 120)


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


@cache
def clothed(yaw=0.4):
    """A bare body, the same let out by a centimetre from neck to ankles, and the vertices' rest positions."""
    model = open_body()
    used, faces = np.unique(model.coarse_faces, return_inverse=True)
    body, rest = Surface(model.pose(walking(yaw)).surface.vertices[used], faces.reshape(-1, 3)), model.template[used]
    covered = (np.abs(rest[:, 0]) < 0.55) & (rest[:, 1] < model.joints[JOINT["neck"], 1])
    return body, Surface(body.vertices + 0.01 * covered[:, None] * body.normals, body.faces), rest


def paint(rest):
    """Each vertex's index into (TROUSERS, SHIRT, SKIN)."""
    return np.where(np.abs(rest[:, 0]) > 0.55, 2, np.digitize(rest[:, 1], [0.05, open_body().joints[JOINT["neck"], 1]]))


def write_obj(path, vertices, faces, paints=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in vertices]
    if paints is None:
        lines += [f"f {a} {b} {c}" for a, b, c in faces + 1]
    else:
        Image.fromarray(np.uint8([[TROUSERS, SHIRT, SKIN]]).repeat(32, 0).repeat(32, 1)).save(
            path.with_name("material0.jpeg")
        )
        path.with_name("material0.mtl").write_text("newmtl material0\nmap_Kd material0.jpeg\n")
        lines = ["mtllib material0.mtl", *lines, *(f"vt {u} 0.5" for u in (0.17, 0.5, 0.83)), "usemtl material0"]
        lines += [f"f {a}/{t} {b}/{t} {c}/{t}" for (a, b, c), t in zip(faces + 1, paints[faces[:, 0]] + 1)]
    path.write_text("\n".join(lines))


def write_thuman(scan_file, body_file, pickle_file, body_scale=0.44):
    body, scan, rest = clothed()
    write_obj(scan_file, 0.44 * scan.vertices - 0.4, scan.faces, paint(rest))
    write_obj(body_file, body_scale * body.vertices - 0.4, body.faces)
    pose = np.float32(walking().pose + np.random.default_rng(0).normal(0, 0.05, (55, 3)))  # The two skeletons differ.
    fit = {"global_orient": pose[:1], "body_pose": pose[1:22].reshape(1, 63), "scale": np.array([body_scale])}
    pickle_file.write_bytes(pickle.dumps(fit, 3))


def write_cape(folder, names, metre=100):
    """A person 1.87 m tall, whose last name's files are written."""
    body, scan, rest = clothed()
    scan, name = Surface(1.1 * scan.vertices, scan.faces), names[-1]
    write_obj(folder / f"cape/scans/{name}.obj", scan.vertices, scan.faces)
    write_obj(folder / f"cape/smpl/{name}.obj", 1.1 * body.vertices, body.faces)
    np.savez(folder / f"cape/smpl/{name}.npz", pose=walking().pose[:24].ravel(), transl=np.zeros(3))
    (folder / "cape/test.txt").write_text("".join(f"cape/{one}\r\n" for one in names))
    caster, middle = RayCaster(scan), np.array([0.1, 0.9, -0.2])
    for yaw in (0, 120, 240):
        rotation = to_matrices(np.radians([0, -yaw, 0]))
        hits = caster.look(Camera((512, 512), 230, (256, 256), rotation, middle + 3 * rotation[2], True))
        light = 0.6 + 0.4 * hits.blend(scan.normals) @ rotation[2:].T
        colours = hits.blend(np.array([TROUSERS, SHIRT, SKIN])[paint(rest)]) * light
        extrinsic, intrinsic = np.eye(4), np.diag([*np.array([1, -1, 1]) * 230 / 256 / metre, 1])
        extrinsic[:3] = np.c_[rotation, -metre * rotation @ middle]
        render, calib = (folder / "cape_3views" / name / part for part in ("render", "calib"))
        for one in (render, calib):
            one.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(hits.scatter(np.c_[colours, 255 + 0 * light]))).save(render / f"{yaw:03}.png")
        np.savetxt(calib / f"{yaw:03}.txt", np.r_[extrinsic, intrinsic])
