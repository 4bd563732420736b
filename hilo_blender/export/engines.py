"""Fits the copy of an avatar to an engine: bone names, axes and units. The presets come from the core."""

from math import pi

import bpy
import numpy as np
from mathutils import Matrix

from ..scene import armature, clips
from ..scene.changes import activate


def rename_bones(rig: bpy.types.Object, names: dict[str, str | None]) -> None:
    """Blender renames vertex groups and curves to match. A bone without a name is removed."""
    bones = {bone.name: names[ours] for ours, bone in armature.our_bones(rig).items()}
    for old, new in bones.items():
        rig.data.bones[old].name = new or old
    activate(rig, "EDIT")
    for name in (old for old, new in bones.items() if new is None):
        rig.data.edit_bones.remove(rig.data.edit_bones[name])
    bpy.ops.object.mode_set(mode="OBJECT")


def to_origin(parts: list[bpy.types.Object], units_per_metre: float, up: str) -> None:
    """Stand the armature `parts[0]` at the origin at rest, and write its scale, the units and the axes into the data.

    An engine would otherwise show them as a turn or a scale on the root, which spoils retargeting and physics.
    """
    rig, *things = parts
    armature.clear_pose(rig)
    rig.data.pose_position = "REST"
    for thing in things:
        if thing.type == "MESH":
            _apply_modifiers(thing)
    bpy.context.view_layer.update()
    places = [rig.matrix_world.inverted_safe() @ thing.matrix_world for thing in things]
    scale = Matrix.Diagonal([abs(factor) * units_per_metre for factor in rig.matrix_world.to_scale()])
    change = Matrix.Rotation(-pi / 2 if up == "Y" else 0, 4, "X") @ scale.to_4x4()

    rig.constraints.clear()
    rig.parent, rig.matrix_basis = None, Matrix()
    rig.data.transform(change)
    for thing, place in sorted(zip(things, places), key=lambda pair: -len(pair[0].children_recursive)):
        _hang(thing, rig)
        if thing.type == "MESH":
            thing.data.transform(change, shape_keys=True)
        bpy.context.view_layer.update()
        thing.matrix_world = change @ place @ (change.inverted() if thing.type == "MESH" else Matrix())
    for action in clips.stored(rig):
        _rescale(action, scale.median_scale)
    rig.data.pose_position = "POSE"
    bpy.context.scene.unit_settings.scale_length = 1 / units_per_metre


def _apply_modifiers(thing: bpy.types.Object) -> None:
    """All but the armature's, as their lengths and axes would not follow the change. Shape keys go with them."""
    if others := [modifier for modifier in thing.modifiers if modifier.type != "ARMATURE"]:
        graph = bpy.context.evaluated_depsgraph_get()
        if any(modifier.show_viewport for modifier in others):
            shown = thing.evaluated_get(graph)
            mesh = bpy.data.meshes.new_from_object(shown, preserve_all_data_layers=True, depsgraph=graph)
            thing.data.name, mesh.name, thing.data = "HiLo unmodified", thing.name, mesh
        for modifier in others:
            thing.modifiers.remove(modifier)


def _hang(thing: bpy.types.Object, rig: bpy.types.Object) -> None:
    """Files know parents, but not constraints."""
    for link in thing.constraints:
        if link.type in ("CHILD_OF", "COPY_TRANSFORMS") and link.target == rig:
            thing.parent, thing.parent_bone = rig, link.subtarget
            thing.parent_type = "BONE" if link.subtarget else "OBJECT"
    thing.constraints.clear()
    if not thing.parent or thing.parent.name not in bpy.context.scene.objects:
        thing.parent = rig
    thing.matrix_parent_inverse = Matrix()


def _rescale(action: bpy.types.Action, factor: float) -> None:
    for curve in clips.curves(action):
        if not curve.data_path.startswith("pose."):
            curve.mute = True  # It would move the armature off the origin.
        elif curve.data_path.endswith(".location"):
            points = np.empty((len(curve.keyframe_points), 2), np.float32)
            for name in ("co", "handle_left", "handle_right"):
                curve.keyframe_points.foreach_get(name, points.ravel())
                points[:, 1] *= factor
                curve.keyframe_points.foreach_set(name, points.ravel())
