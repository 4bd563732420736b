"""Avatars and fits as arrays that are ready for Blender: metres, Z up, facing -Y. Files travel as arrays of bytes."""

import io
import json
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from ..avatar.armature import BONE_NAMES, BONE_PARENTS, bones
from ..avatar.character import SkinnedMesh
from ..avatar.engines import ENGINES
from ..body.fit import Fit
from ..body.fit_file import load_fit, save_fit
from ..body.skinning import to_local
from ..errors import HiloError
from ..frames import Y_UP_TO_Z_UP, to_y_up, to_z_up
from ..mesh import Surface
from ..rotations import to_axis_angles

if TYPE_CHECKING:
    from ..avatar.avatar import Avatar


def write_avatar(avatar: "Avatar", path: Path) -> None:
    """The character with its body, its skeleton, the photo's pose and the fit that it came from."""
    character = avatar.character
    with avatar.stages("write"):
        arrays = _skeleton(character.joints, character.photo_pose, character.photo_translation)
        arrays |= _mesh("body", character.body)
        for level, (mesh, uvs) in enumerate(zip(character.lods, character.uvs)):
            arrays |= _mesh(f"lod{level}", mesh) | {f"lod{level}_uvs": uvs}
        arrays |= {name: _png(image) for name, image in vars(character.textures).items()}
        engines = {name: asdict(engine) for name, engine in ENGINES.items()}
        facts = {"kind": "avatar", "lods": len(character.lods), "rest": character.rest, "engines": engines}
        _write(path, avatar.fit, arrays, facts | {"warnings": avatar.warnings})


def write_fit(fit: Fit, path: Path) -> None:
    """The bare body standing over the origin, with the picture, its mask and its camera."""
    body, camera = fit.body, fit.person.camera.moved(np.eye(3), _shift(fit))
    lift = np.array([0.0, -body.rest_vertices[:, 1].min(), 0.0])
    joints = body.rest_joints + lift
    arrays = _skeleton(joints, fit.params.pose, body.joints[0] + _shift(fit) - joints[0])
    arrays |= _mesh("body", SkinnedMesh(Surface(body.rest_vertices + lift, body.surface.faces), fit.model.weights))
    matrix = np.eye(4)
    matrix[:3] = Y_UP_TO_Z_UP @ np.c_[camera.rotation.T, camera.position]
    arrays |= {"photo": _png(fit.person.image), "mask": _png(np.dstack([fit.mask] * 3)), "camera": matrix}
    arrays["lens"] = np.array([*camera.size, camera.focal, *camera.centre])
    _write(path, fit, arrays, {"kind": "fit", "warnings": list(fit.person.warnings)})


def read_fit(path: Path) -> Fit:
    """The fit that the add-on kept, with the artist's corrections if it sent any.

    Those are `turns` (55, 3, 3), each joint's rotation from rest, and `pelvis` (3,), both in the frame of `write_fit`,
    and `mask` (H, W) uint8.
    """
    with np.load(path) as arrays, TemporaryDirectory() as folder:
        (file := Path(folder, "fit.npz")).write_bytes(arrays["fit"].tobytes())
        fit = load_fit(file)
        if "turns" not in arrays:
            return fit
        turns, pelvis, mask = arrays["turns"], arrays["pelvis"], arrays["mask"]
    pose = to_axis_angles(to_local(Y_UP_TO_Z_UP.T @ turns @ Y_UP_TO_Z_UP))
    translation = to_y_up(pelvis) - _shift(fit) - fit.body.rest_joints[0]
    if mask.max() < 128:
        raise HiloError("The mask is empty; paint the person white.")
    if not np.array_equal(mask, fit.mask):
        fit = fit.with_mask(mask)
    return replace(fit, params=replace(fit.params, pose=pose, translation=translation))


def _shift(fit: Fit) -> np.ndarray:
    """From the fit's world frame to one with the body over the origin, (3,)."""
    x, _, z = fit.body.joints[0]
    return -np.array([x, fit.body.surface.vertices[:, 1].min(), z])


def _skeleton(joints: np.ndarray, pose: np.ndarray, translation: np.ndarray) -> dict[str, np.ndarray]:
    skeleton = bones(joints)
    return {
        "parents": BONE_PARENTS,
        "heads": to_z_up(skeleton.heads),
        "tails": to_z_up(skeleton.heads + skeleton.axes[..., 1] * skeleton.lengths[:, None]),
        "rolls": to_z_up(skeleton.axes[..., 2]),
        "pose": to_z_up(pose),
        "translation": to_z_up(translation),
    }


def _mesh(name: str, mesh: SkinnedMesh) -> dict[str, np.ndarray]:
    return {
        f"{name}_vertices": to_z_up(mesh.rest.vertices),
        f"{name}_normals": to_z_up(mesh.rest.normals),
        f"{name}_faces": mesh.rest.faces,
        f"{name}_weights": mesh.weights.astype(np.float32),
    }


def _png(image: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG", compress_level=1)
    return np.frombuffer(file.getbuffer(), np.uint8)


def _write(path: Path, fit: Fit, arrays: dict[str, Any], facts: dict[str, Any]) -> None:
    with TemporaryDirectory() as folder:
        save_fit(fit, file := Path(folder, "fit.npz"))
        np.savez(path, facts=json.dumps(facts | {"bones": BONE_NAMES}), fit=np.fromfile(file, np.uint8), **arrays)
