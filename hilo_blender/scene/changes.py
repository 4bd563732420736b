"""Changing Blender's data so that it can be taken back."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

_KINDS = ("objects", "meshes", "armatures", "cameras", "materials", "images", "actions", "collections", "scenes")


def _data() -> set[bpy.types.ID]:
    return {block for name in _KINDS for block in getattr(bpy.data, name)}


@contextmanager
def new_data(keep: bool) -> Iterator[None]:
    """Delete what the block adds, unless `keep` is true and it ends well."""
    before, kept = _data(), False
    try:
        yield
        kept = keep
    finally:
        if not kept:
            bpy.data.batch_remove(_data() - before)


@contextmanager
def scratch_scene() -> Iterator[bpy.types.Scene]:
    """Work in an empty scene. It goes afterwards, with all data made meanwhile."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    render = window.scene.render
    with bpy.context.temp_override(window=window), new_data(keep=False), _returning(window):
        scratch = window.scene = bpy.data.scenes.new("HiLo")
        scratch.render.fps, scratch.render.fps_base = render.fps, render.fps_base
        yield scratch


@contextmanager
def _returning(window: bpy.types.Window) -> Iterator[None]:
    """Go back to the window's scene afterwards, and undo what a change of scene does to it."""
    scene, layer = window.scene, window.view_layer
    spaces = [area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D"]
    views = [(space, space.camera, space.region_3d.view_perspective) for space in spaces]
    animated = [thing for thing in scene.objects if thing.animation_data]
    animated += [bone for thing in animated if thing.pose for bone in thing.pose.bones]
    places = [thing.matrix_basis.copy() for thing in animated]
    try:
        yield
    finally:
        window.scene, window.view_layer = scene, layer
        for space, camera, perspective in views:
            space.camera, space.region_3d.view_perspective = camera, perspective
        layer.update()
        for thing, place in zip(animated, places):
            if thing.matrix_basis != place:  # The artist had moved it without setting a key.
                thing.matrix_basis = place


def activate(thing: bpy.types.Object, mode: str = "OBJECT") -> None:
    """Make an object the only selected one, in a mode."""
    objects = bpy.context.view_layer.objects
    if objects.active and objects.active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in list(objects.selected):
        other.select_set(False)
    thing.hide_set(False)
    thing.select_set(True)
    objects.active = thing
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode=mode)
