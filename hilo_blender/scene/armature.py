"""The armature, and poses in its bones' own axes. Bone 0 is the root, and the SMPL-X joints follow."""

from collections.abc import Mapping

import bpy
import numpy as np

from ..errors import Failure
from . import record
from .changes import activate


def add_bones(rig: bpy.types.Object, names: list[str], arrays: Mapping[str, np.ndarray]) -> None:
    activate(rig, "EDIT")
    try:
        for index, (name, parent) in enumerate(zip(names, arrays["parents"])):
            bone = rig.data.edit_bones.new(name)
            bone.head, bone.tail = arrays["heads"][index], arrays["tails"][index]
            bone.align_roll(arrays["rolls"][index])
            bone.parent = rig.data.edit_bones[names[parent]] if parent >= 0 else None
            bone["hilo_name"] = name  # It outlasts the artist's renaming.
        # Exactly in line with the root, the pelvis would be tied to it by Blender's FBX importer, and lose its motion.
        rig.data.edit_bones[names[1]].head.y += 1e-5
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
    rig.data.display_type, rig.show_in_front = "STICK", True


def our_bones(rig: bpy.types.Object) -> dict[str, bpy.types.PoseBone]:
    """By the names that HiLo gave them. A bone that the artist has split passes its name to the first piece."""
    return {bone.bone["hilo_name"]: bone for bone in reversed(rig.pose.bones) if "hilo_name" in bone.bone}


def joints(rig: bpy.types.Object) -> list[bpy.types.PoseBone]:
    """The 55 bones of the SMPL-X joints, in order."""
    rig.update_from_editmode()
    bones = our_bones(rig)
    try:
        return [bones[name] for name in record.facts(rig)["bones"][1:]]
    except KeyError as error:
        raise Failure(f"This needs the bone {error.args[0]}, which {rig.name} no longer has.") from error


def rest_axes(bones: list[bpy.types.PoseBone]) -> np.ndarray:
    """(J, 3, 3), with each bone's X, Y and Z as columns."""
    return np.array([bone.bone.matrix_local for bone in bones])[:, :3, :3]


def to_channels(
    bones: list[bpy.types.PoseBone], poses: np.ndarray, translations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Bones' quaternions (F, 55, 4) and the pelvis's locations (F, 3), from SMPL-X's axis-angles and translations."""
    axes = rest_axes(bones)
    local = np.einsum("fji,jik->fjk", poses, axes)
    angles = np.linalg.norm(local, axis=-1, keepdims=True)
    quaternions = np.concatenate([np.cos(angles / 2), local * np.sinc(angles / (2 * np.pi)) / 2], -1)
    # q and -q are one rotation, but Blender would spin the bone between two such keys.
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(-1, keepdims=True) < 0, -1, 1)
    quaternions[1:] *= flips.cumprod(0)
    return quaternions, translations @ axes[0]


def clear_pose(rig: bpy.types.Object) -> None:
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()


def set_pose(rig: bpy.types.Object, pose: np.ndarray, translation: np.ndarray) -> None:
    """Pose the bones by axis-angles (55, 3) and a translation (3,)."""
    bones = joints(rig)
    quaternions, locations = to_channels(bones, pose[None], translation[None])
    clear_pose(rig)
    for bone, quaternion in zip(bones, quaternions[0]):
        bone.rotation_mode, bone.rotation_quaternion = "QUATERNION", quaternion
    bones[0].location = locations[0]


def read_pose(rig: bpy.types.Object) -> tuple[np.ndarray, np.ndarray]:
    """Each joint's rotation from rest (55, 3, 3) and the pelvis (3,), in the armature's frame, constraints included."""
    bones = joints(rig)
    bpy.context.view_layer.update()
    axes = np.array([bone.matrix.to_quaternion().to_matrix() for bone in bones])
    return axes @ rest_axes(bones).swapaxes(1, 2), np.array(bones[0].head)
