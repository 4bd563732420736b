"""Packed images, and the materials that show them."""

from pathlib import Path

import bpy
import numpy as np

from ..errors import Failure


def packed_image(name: str, png: np.ndarray, is_colour: bool = True) -> bpy.types.Image:
    """An image inside the .blend file, from the bytes (N,) of a PNG."""
    image = bpy.data.images.new(name, 1, 1)
    image.filepath_raw = f"//textures/{file_name(name)}.png"
    image.pack(data=png.tobytes(), data_len=png.size)
    image.source = "FILE"
    if not is_colour:
        image.colorspace_settings.is_data = True
    return image


def file_name(name: str) -> str:
    """A name from Blender, without the characters that some system forbids in a file's."""
    return "".join("_" if letter in '<>:"/\\|?*' or letter < " " else letter for letter in name)


def pixels(image: bpy.types.Image) -> np.ndarray:
    """(H, W, 4) from 0 to 1, the bottom row first, with unsaved paint."""
    width, height = image.size
    if not width or image.channels != 4:
        raise Failure(f"Blender cannot read the image {image.name} as colour. Is its file missing?")
    values = np.empty(height * width * 4, np.float32)
    image.pixels.foreach_get(values)
    return values.reshape(height, width, 4)


def write_png(image: bpy.types.Image, path: Path) -> None:
    """Write an image as it looks now. Its own `save` would mark unsaved paint as saved, so a copy is written."""
    if image.packed_file and not image.is_dirty and (data := image.packed_file.data).startswith(b"\x89PNG"):
        path.write_bytes(data)
        return
    values, is_data = pixels(image), image.colorspace_settings.is_data
    copy = bpy.data.images.new("copy", *image.size, alpha=image.depth in (32, 128), float_buffer=image.is_float)
    try:
        copy.colorspace_settings.is_data = is_data
        copy.pixels.foreach_set(values.ravel())
        copy.file_format = "PNG"
        copy.save(filepath=str(path))
    except RuntimeError as error:
        raise Failure(f"Cannot write {path.name}. Is the disk full?") from error
    finally:
        bpy.data.images.remove(copy)


def new_material(name: str, colour: bpy.types.Image, normal: bpy.types.Image | None = None) -> bpy.types.Material:
    """Opaque and not metallic."""
    material = bpy.data.materials.new(name)
    material.use_backface_culling = True  # Or glTF would call it double-sided.
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")  # Its name is translated.
    shader.inputs["Roughness"].default_value = material.roughness = 0.9
    if normal:
        texture, normal_map = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeNormalMap")
        texture.image, texture.location, normal_map.location = normal, (-600, 0), (-300, 0)
        links.new(texture.outputs["Color"], normal_map.inputs["Color"])
        links.new(normal_map.outputs["Normal"], shader.inputs["Normal"])
    texture = nodes.active = nodes.new("ShaderNodeTexImage")  # Solid view and painting use the active one.
    texture.image, texture.location = colour, (-600, 300)
    links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    return material
