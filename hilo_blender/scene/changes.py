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
    scene, layer = window.scene, window.view_layer
    with new_data(keep=False), bpy.context.temp_override(window=window):
        try:
            scratch = window.scene = bpy.data.scenes.new("HiLo")
            scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
            yield scratch
        finally:
            window.scene, window.view_layer = scene, layer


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
