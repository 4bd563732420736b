"""An avatar's actions. Each lies on a muted NLA track, which keeps it in the file and tells Export that it belongs."""

import bpy
import numpy as np

from . import armature, record

_LINEAR = 1  # Keyframe.interpolation, as foreach_set wants it.


def add_clip(rig: bpy.types.Object, name: str, poses: np.ndarray, translations: np.ndarray) -> bpy.types.Action:
    """Key axis-angles (F, 55, 3) and translations (F, 3) from frame 1, and play them."""
    bones = armature.joints(rig)
    quaternions, locations = armature.to_channels(bones, poses, translations)
    action = bpy.data.actions.new(name)
    play(rig, action)
    _key(rig, bones[0], "location", locations)
    for joint, bone in enumerate(bones):
        bone.rotation_mode = "QUATERNION"
        _key(rig, bone, "rotation_quaternion", quaternions[:, joint])
    add_track(rig, action).mute = True
    return action


def add_track(rig: bpy.types.Object, action: bpy.types.Action) -> bpy.types.NlaTrack:
    track = rig.animation_data.nla_tracks.new()
    track.name = action.name
    track.strips.new(action.name, int(action.frame_range[0]), action).extrapolation = "NOTHING"
    return track


def stored(rig: bpy.types.Object) -> list[bpy.types.Action]:
    """The actions on the armature's tracks."""
    tracks = rig.animation_data.nla_tracks if rig.animation_data else []
    return list(dict.fromkeys(strip.action for track in tracks for strip in track.strips if strip.action))


def play(rig: bpy.types.Object, action: bpy.types.Action | None) -> None:
    """Make an action, or none, the active one. One that the artist was working on is put on a track first."""
    animation = rig.animation_data_create()
    animation.use_tweak_mode = False
    if animation.action and animation.action not in stored(rig):
        add_track(rig, animation.action).mute = True
    animation.action = action
    if action and getattr(animation, "action_suitable_slots", None):  # Blender 4.4 and later.
        animation.action_slot = animation.action_suitable_slots[0]
    armature.clear_pose(rig)
    rig.data.pose_position = "POSE"


def show_photo_pose(rig: bpy.types.Object) -> None:
    """With no action active, so that the artist's own turns of a bone stay put."""
    facts = record.facts(rig)
    play(rig, None)
    armature.set_pose(rig, np.array(facts["pose"]), np.array(facts["translation"]))


def curves(action: bpy.types.Action) -> list[bpy.types.FCurve]:
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags for curve in bag.fcurves]


def _key(rig: bpy.types.Object, bone: bpy.types.PoseBone, channel: str, values: np.ndarray) -> None:
    action, path, frames = rig.animation_data.action, bone.path_from_id(channel), np.arange(len(values)) + 1
    for index, column in enumerate(values.T):
        if bpy.app.version < (4, 4):
            curve = action.fcurves.new(path, index=index, action_group=bone.name)
        else:
            curve = action.fcurve_ensure_for_datablock(rig, path, index=index)
        curve.keyframe_points.add(len(frames))
        curve.keyframe_points.foreach_set("co", np.c_[frames, column].astype(np.float32).ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(frames), _LINEAR, np.int32))
        curve.update()
