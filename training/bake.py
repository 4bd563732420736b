"""Bakes `anny` (Apache-2.0, built on MakeHuman's CC0 assets) into the open body."""

import re
from pathlib import Path

import igl
import numpy as np
import torch
from safetensors.numpy import save_file
from scipy import sparse
from scipy.sparse.linalg import spsolve

from hilo_core.body.model import BODY_FILE, STATURE
from hilo_core.body.skeleton import JOINT, JOINT_COUNT, JOINT_NAMES, PARENTS
from hilo_core.body.skinning import apply, blend, joint_transforms, to_local, unskin
from hilo_core.body.t_pose import t_pose_turns
from hilo_core.frames import to_y_up
from hilo_core.mesh import Surface
from hilo_core.rays import RayCaster
from hilo_core.rotations import unit

from .people.mannequin import BODY_VERTEX_COUNT, MANNEQUIN_FILE
from .people.obj import read_obj

SHAPE_COUNT = 20
COARSE_FACE_COUNT = 7000
_FINGER_NUMBERS = {"thumb": 1, "index": 2, "middle": 3, "ring": 4, "pinky": 5}
_LIMB_BONES = {
    **{"hip": "upperleg01", "knee": "lowerleg01", "ankle": "foot", "foot": "toe3-1", "collar": "clavicle"},
    **{"shoulder": "upperarm01", "elbow": "lowerarm01", "wrist": "wrist", "eye_smplhf": "eye"},
    **{f"{name}{i}": f"finger{number}-{i}" for name, number in _FINGER_NUMBERS.items() for i in (1, 2, 3)},
}
MAKEHUMAN_BONES = {  # The bone that starts at each SMPL-X joint.
    **{"pelvis": "root", "spine1": "spine04", "spine2": "spine02", "spine3": "spine01"},
    **{"neck": "neck01", "head": "head", "jaw": "jaw"},
    **{
        f"{side}_{name}": f"{bone}.{side[0].upper()}"
        for side in ("left", "right")
        for name, bone in _LIMB_BONES.items()
    },
}
# Local changes that follow a person's overall fat, with their share of it.
_FAT_CHANGES = {
    r"(arm|leg|head)-fat|neck-double": 0.9,
    r"measure-(waist|hips|bust|underbust)-circ|torso-scale-depth": 0.8,
    r"measure-(thigh|upperarm|neck|calf)-circ|buttocks-volume|hip-scale-(horiz|depth)|torso-scale-horiz": 0.5,
    r"stomach-pregnant": 0.35,
}
_FREE_CHANGES = r"measure-|(arm|leg)-(fat|muscle)|(torso|hip|head)-scale|buttocks|vshape|(hand|foot)-scale-incr"


def bake(assets: Path, people: int = 1200) -> None:
    """Write the body that ships and the mannequin that the wardrobe fits, from a PCA over random adults."""
    import anny  # Slow to import, and needed by nothing else.

    source = anny.Anny(
        rig="makehuman",
        topology="anny-full",
        local_changes="all",
        phenotypes="all",
        extrapolate_phenotypes=True,
        skinning_method="lbs",
    )
    random = np.random.default_rng(0)
    vertices, joints = (np.concatenate(part) for part in zip(*(_adults(source, random) for _ in range(people // 50))))
    weights = _merged_weights(source)
    base = read_obj(assets / "wardrobe/makehuman-system/3dobjs/base.obj")
    on_body = (base.faces < BODY_VERTEX_COUNT).all(1)
    faces = base.faces[on_body]

    rotations = to_local(t_pose_turns(joints.mean(0)))
    states = np.stack([_t_posed(*person, weights, rotations) for person in zip(vertices, joints)])
    mean = states.mean(0)
    # Even weight by area, or the densely meshed face, hands and toes would take most of the components.
    areas = np.linalg.norm(Surface(mean, faces).area_vectors, axis=1)
    importance = np.sqrt(np.bincount(faces.ravel(), areas.repeat(3), len(mean)))
    centred = states - mean
    flat = (centred * importance[:, None]).reshape(len(states), -1)
    scores = np.linalg.eigh(flat @ flat.T)[1][:, : -SHAPE_COUNT - 1 : -1]
    directions = np.tensordot(scores.T, centred, 1) / np.sqrt(len(states))

    space = np.concatenate([mean[None], directions])
    points, joints = space[:, :-JOINT_COUNT], space[:, -JOINT_COUNT:]
    body = _sealed(points, faces, base.faces[~on_body], joints[0])
    _, coarse, _, birth = igl.qslim(np.asfortranarray(body[0]), np.asfortranarray(faces, np.int32), COARSE_FACE_COUNT)
    for path, shapes in ((BODY_FILE, body), (MANNEQUIN_FILE, points)):
        _write(path, shapes, joints, weights[: shapes.shape[1]], faces, birth[coarse], base.uvs[on_body])


def _adults(source: torch.nn.Module, random: np.random.Generator, count: int = 50) -> tuple[np.ndarray, np.ndarray]:
    """Random A-posed vertices (count, V, 3) and SMPL-X joints (count, 55, 3), Y-up."""
    fat = np.clip(random.gamma(1.6, 0.33, count) - 0.4, -0.5, 1.8)
    ancestry = random.dirichlet(np.full(3, 0.5), count).T
    phenotype = {
        "gender": random.beta(0.3, 0.3, count),
        "age": random.uniform(0.66, 0.95, count),
        "muscle": random.beta(3, 3, count),
        "weight": np.clip(0.5 + 0.5 * fat + random.normal(0, 0.12, count), 0.05, 1.2),
        "height": random.normal(0.45, 0.09, count),
        **{name: random.beta(3, 3, count) for name in ("proportions", "cupsize", "firmness")},
        **dict(zip(("african", "asian", "caucasian"), ancestry)),
    }
    changes: dict[str, np.ndarray] = {}
    for label in source.local_change_labels:  # type: ignore[union-attr]
        share = sum(share for pattern, share in _FAT_CHANGES.items() if re.search(pattern, label))
        spread = 0.22 if re.search(_FREE_CHANGES, label) else 0.0
        value = share * fat + random.normal(0, spread, count)
        changes[label] = changes.get(f"l-{label[2:]}", value) if label.startswith("r-") else value
    output = source(
        phenotype_kwargs={name: torch.tensor(value) for name, value in phenotype.items()},
        local_changes_kwargs={name: torch.tensor(value) for name, value in changes.items()},
    )
    bones = [source.bone_labels.index(MAKEHUMAN_BONES[name]) for name in JOINT_NAMES]  # type: ignore
    joints = to_y_up(output["rest_bone_heads"].numpy()[:, bones])
    # MakeHuman's root lies behind the sacrum; SMPL-X's pelvis lies inside, above the hips.
    joints[:, 0] = (joints[:, 1:3].mean(1) + joints[:, JOINT["spine1"]]) / 2
    return to_y_up(output["rest_vertices"].numpy()), joints


def _merged_weights(source: torch.nn.Module) -> np.ndarray:
    """Skin weights (V, 55): each MakeHuman bone gives its share to the nearest SMPL-X joint at or above it."""
    joint_of = {bone: JOINT[name] for name, bone in MAKEHUMAN_BONES.items()}
    owners: list[int] = []
    for bone, parent in zip(source.bone_labels, source.bone_parents):  # type: ignore[arg-type]
        bone = re.sub(r"toe\d-1", "toe3-1", bone)
        owners.append(joint_of[bone] if bone in joint_of else owners[parent])
    indices, values = np.asarray(source.vertex_bone_indices), np.asarray(source.vertex_bone_weights)
    weights = np.zeros((len(indices), JOINT_COUNT))
    np.add.at(weights, (np.arange(len(indices))[:, None], np.array(owners)[indices]), values)
    np.put_along_axis(weights, np.argsort(weights)[:, :-4], 0, 1)
    return weights / weights.sum(1, keepdims=True)


def _t_posed(vertices: np.ndarray, joints: np.ndarray, weights: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """One person's vertices and then joints, (V + 55, 3), T-posed at the standard stature."""
    transforms = joint_transforms(rotations, joints)
    back = np.linalg.inv(np.concatenate([transforms, np.tile([[[0, 0, 0, 1.0]]], (JOINT_COUNT, 1, 1))], 1))[:, :3]
    # Skinning shrinks a bent joint and its inverse swells it. The mean suits both raised and lowered arms.
    posed = (apply(blend(transforms, weights), vertices) + unskin(vertices, weights, back)) / 2
    joints = apply(transforms, joints)
    return (np.concatenate([posed, joints]) - joints[0]) * STATURE / np.ptp(posed[:BODY_VERTEX_COUNT, 1])


def _sealed(points: np.ndarray, faces: np.ndarray, helper_faces: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The body's part of the shape space (B + 1, V, 3), with the mouth and eye sockets pulled shut."""
    template = points[0]
    eyes = joints[JOINT["head"] == PARENTS][1:]
    near_eye = np.linalg.norm(template[:, None] - eyes, axis=2).min(1)
    eyeballs = helper_faces[(near_eye[helper_faces] < 0.0175).all(1)]
    caster = RayCaster(Surface(template, np.concatenate([faces, eyeballs])))
    body = Surface(template[:BODY_VERTEX_COUNT], faces)
    directions = unit(np.random.default_rng(0).normal(size=(200, 1, 3)))
    openness = 1 - caster.blocked(body.vertices + 2e-4 * body.normals + 0 * directions, directions).mean(0)
    in_face = (body.vertices[:, 1] > joints[JOINT["neck"], 1]) & (np.abs(body.vertices[:, 0]) < 0.055)
    hidden = in_face & (openness < 0.04)
    laplacian = (sparse.identity(BODY_VERTEX_COUNT) - body.neighbour_mean()).tocsr()[hidden]
    values = points[:, :BODY_VERTEX_COUNT].transpose(1, 0, 2).reshape(BODY_VERTEX_COUNT, -1).copy()
    values[hidden] = spsolve(laplacian[:, hidden].tocsc(), -laplacian[:, ~hidden] @ values[~hidden])
    sealed = values.reshape(BODY_VERTEX_COUNT, -1, 3).transpose(1, 0, 2)
    # The lid-to-lid membrane is flat; push it out to where the eyeball is.
    offset = sealed[0] - eyes[(sealed[0, :, 0] < 0).astype(int)]
    radius = np.linalg.norm(template[eyeballs.ravel()][:, None] - eyes, axis=2).min(1).mean()
    sunk = hidden & (np.linalg.norm(offset, axis=1) < radius)
    sealed[0, sunk, 2] += np.sqrt(radius**2 - (offset[sunk, :2] ** 2).sum(1)) - offset[sunk, 2]
    return sealed


def _write(path: Path, shapes: np.ndarray, joints: np.ndarray, weights: np.ndarray, *topology: np.ndarray) -> None:
    faces, coarse_faces, uvs = topology
    skin_joints = np.argsort(-weights)[:, :4]
    arrays = {
        "template": shapes[0].astype(np.float32),  # Half precision would move fingertips by a quarter millimetre.
        "shape_directions": shapes[1:].astype(np.float16),
        "joints": joints[0].astype(np.float32),
        "joint_directions": joints[1:].astype(np.float16),
        "skin_joints": skin_joints.astype(np.int8),
        "skin_weights": np.take_along_axis(weights, skin_joints, 1).astype(np.float16),
        "faces": faces.astype(np.int16),
        "coarse_faces": coarse_faces.astype(np.int16),
        "uvs": uvs.astype(np.float16),
    }
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path, {"version": "1"})
