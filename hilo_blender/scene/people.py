"""Brings an avatar or a fitted body into the scene, as a collection of its own."""

import json
from itertools import count
from pathlib import Path

import bpy
import numpy as np

from . import armature, clips, photo_view, record
from .changes import activate, new_data
from .images import new_material, packed_image
from .meshes import bind, new_mesh

_LONGEST_NAME = 44  # Bytes. Blender allows 63, and the parts' endings need the rest.
_BODY_COLOUR = (0.15, 0.45, 1.0, 1.0)


def add_person(file: Path, name: str) -> bpy.types.Object:
    """Build what the worker wrote, at the 3D cursor and posed as in the photo. Returns the armature, selected."""
    with np.load(file) as archive:
        arrays = dict(archive)
    facts = json.loads(str(arrays["facts"])) | {key: arrays[key].tolist() for key in ("pose", "translation")}
    facts["name"], is_fit = name, facts["kind"] == "fit"
    name = _free_name(name, "_fit" if is_fit else "")
    with new_data(keep=True):
        collection = bpy.data.collections.new(name)
        collection["hilo"] = True
        bpy.context.scene.collection.children.link(collection)
        rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
        collection.objects.link(rig)
        rig.location = bpy.context.scene.cursor.location
        armature.add_bones(rig, facts["bones"], arrays)
        record.keep(rig, facts, arrays["fit"].tobytes())
        body = _add_mesh(rig, f"{name}_body", arrays, "body", bpy.data.materials.new(f"{name}_body"))
        body["hilo_role"], body.active_material.diffuse_color = "body", _BODY_COLOUR
        if is_fit:
            photo_view.add(rig, arrays)
        else:
            _hide(body)
            _dress(rig, arrays, facts["lods"])
            # Two frames, as engines drop a clip of no length.
            clips.add_clip(rig, "photo", *(np.stack([arrays[key]] * 2) for key in ("pose", "translation")))
        clips.show_photo_pose(rig)
        activate(rig)
        bpy.context.view_layer.update()
    return rig


def take_place(rig: bpy.types.Object, earlier: bpy.types.Object) -> None:
    """Stand where an earlier version stood, and switch that one's collection off. Nothing of it is deleted."""
    rig.matrix_world = earlier.matrix_world
    layers = [bpy.context.view_layer.layer_collection]
    for layer in layers:
        layers.extend(layer.children)
        if layer.collection.get("hilo") and layer.collection in earlier.users_collection:
            layer.exclude = True
    bpy.context.view_layer.update()


def _free_name(name: str, ending: str) -> str:
    stem = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore") + ending
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in bpy.data.collections and name not in bpy.data.objects)


def _dress(rig: bpy.types.Object, arrays: dict[str, np.ndarray], lods: int) -> None:
    colour, normal, guessed = (
        packed_image(f"{rig.name}_{kind}", arrays[kind], kind == "colour") for kind in ("colour", "normal", "guessed")
    )
    material = new_material(rig.name, colour, normal)
    material["hilo_guessed"] = guessed  # Keeps it in the file for as long as the material, to paint by.
    for level in range(lods):
        name = f"{rig.name}_LOD{level}" if lods > 1 else f"{rig.name}_mesh"
        mesh = _add_mesh(rig, name, arrays, f"lod{level}", material)
        if level:
            _hide(mesh)


def _add_mesh(
    rig: bpy.types.Object, name: str, arrays: dict[str, np.ndarray], key: str, material: bpy.types.Material
) -> bpy.types.Object:
    mesh = new_mesh(name, arrays[f"{key}_vertices"], arrays[f"{key}_faces"], arrays.get(f"{key}_uvs"))
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices(arrays[f"{key}_normals"].tolist())  # The normal map's own.
    mesh.materials.append(material)
    thing = bpy.data.objects.new(name, mesh)
    rig.users_collection[0].objects.link(thing)
    thing.parent = rig
    bind(thing, rig, [bone.name for bone in armature.joints(rig)], arrays[f"{key}_weights"])
    return thing


def _hide(thing: bpy.types.Object) -> None:
    thing.hide_set(True)
    thing.hide_render = True
