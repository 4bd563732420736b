"""The HiLo add-on. It needs bpy, numpy and the standard library; the networks run in a worker process.

Modules that import numpy are loaded when an operator first needs them, so that enabling stays quick.
"""

import bpy

from . import jobs, worker
from .command import batch
from .ui import avatar_ops, panels, photo_ops, preferences, properties, setup_ops, thumbnails

__all__ = ["batch", "register", "unregister"]

_MODULES = (properties, preferences, setup_ops, photo_ops, avatar_ops, panels)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [cls for module in _MODULES for cls in module.CLASSES]
)
_commands: list[object] = []


@bpy.app.handlers.persistent
def _pack_masks(*_: object) -> None:
    """Blender does not save texture paint with the file, and Rebuild needs the painted mask after reopening."""
    for image in bpy.data.images:
        if image.is_dirty and image.get("hilo_mask"):
            image.pack()


def register() -> None:
    _register_classes()
    bpy.types.Scene.hilo = bpy.props.PointerProperty(type=properties.HILO_PG_panel)
    bpy.app.handlers.save_pre.append(_pack_masks)
    _commands.append(bpy.utils.register_cli_command("hilo", batch))


def unregister() -> None:
    jobs.cancel()
    worker.stop()
    thumbnails.release()
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.app.handlers.save_pre.remove(_pack_masks)
    del bpy.types.Scene.hilo
    _unregister_classes()
