"""The small picture of the chosen photo."""

import os

import bpy.utils.previews

_previews: list[bpy.utils.previews.ImagePreviewCollection] = []


def icon(path: str) -> int:
    """The icon of an image file, which Blender draws in the background; 0 if there is no such file."""
    if not os.path.isfile(path):
        return 0
    if not _previews:
        _previews.append(bpy.utils.previews.new())
    key = f"{os.path.getmtime(path)} {path}"
    return (_previews[0].get(key) or _previews[0].load(key, path, "IMAGE")).icon_id


def release() -> None:
    if _previews:
        bpy.utils.previews.remove(_previews.pop())
