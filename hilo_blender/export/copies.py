"""Copies an avatar as the artist has edited it, under the original names."""

import re
from contextlib import ExitStack
from pathlib import Path

import bpy

from ..scene import clips, record
from ..scene.images import file_name, write_png


def parts_of(rig: bpy.types.Object) -> list[bpy.types.Object]:
    """The armature, then its meshes and props. Hidden LODs count; the bare body under the clothes does not."""
    things = [thing for thing in bpy.context.scene.objects if thing != rig and record.rig_of(thing) == rig]
    return [rig, *(thing for thing in things if thing.type not in ("CAMERA", "LIGHT") and "hilo_role" not in thing)]


class Copier:
    """Exporters write Blender's names, which are unique, so originals lend theirs until `loans` is closed."""

    def __init__(self, loans: ExitStack, textures: Path) -> None:
        self._loans, self._textures = loans, textures
        self._copies: dict[bpy.types.ID, bpy.types.ID] = {}

    def avatar(self, parts: list[bpy.types.Object]) -> list[bpy.types.Object]:
        """Copy the result of `parts_of` into the current scene."""
        self._name = parts[0].name
        copies = [self._object(thing) for thing in parts]
        for copy in copies:
            if copy.parent in self._copies:
                inverse = copy.matrix_parent_inverse.copy()
                kind, copy.parent = copy.parent_type, self._copies[copy.parent]
                copy.parent_type, copy.matrix_parent_inverse = kind, inverse
            bone_links = [link for bone in copy.pose.bones for link in bone.constraints] if copy.pose else []
            for link in (*copy.modifiers, *copy.constraints, *bone_links):
                for slot in ("object", "target", "pole_target", "mirror_object"):
                    if getattr(link, slot, None) in self._copies:
                        setattr(link, slot, self._copies[getattr(link, slot)])
        self._clips(parts[0], copies[0])
        return copies

    def rename(self, block: bpy.types.ID, name: str, blocks: bpy.types.bpy_prop_collection) -> None:
        holder = blocks.get((name, None))
        if holder and holder not in self._copies.values():
            holder.name = "HiLo loan"
            self._loans.callback(setattr, holder, "name", name)
        block.name = name

    def _copy(self, block: bpy.types.ID, blocks: bpy.types.bpy_prop_collection, name: str = "") -> bpy.types.ID:
        name, copy = name or block.name, block.copy()
        self.rename(copy, name, blocks)
        self._copies[block] = copy
        return copy

    def _object(self, thing: bpy.types.Object) -> bpy.types.Object:
        copy = self._copy(thing, bpy.data.objects)
        copy.animation_data_clear()
        copy.hide_viewport = copy.hide_render = copy.hide_select = False
        bpy.context.scene.collection.objects.link(copy)
        if thing.type == "ARMATURE":
            copy.data = self._copy(thing.data, bpy.data.armatures)
        elif thing.type == "MESH":
            copy.data = self._copy(thing.data, bpy.data.meshes, copy.name)
            for slot in copy.material_slots:
                if slot.material:
                    slot.material = self._copies.get(slot.material) or self._material(slot.material)
        return copy

    def _material(self, material: bpy.types.Material) -> bpy.types.Material:
        copy = self._copy(material, bpy.data.materials)
        for node in copy.node_tree.nodes if copy.node_tree else ():
            if node.type == "TEX_IMAGE" and node.image and any(output.is_linked for output in node.outputs):
                node.image = self._copies.get(node.image) or self._image(node.image)
        return copy

    def _image(self, image: bpy.types.Image) -> bpy.types.Image:
        """As a PNG named after the avatar. The file's name has no part of the original's path."""
        ours = re.search(r"_(colour|normal)(\.\d+)?$", image.name)
        stem = file_name(f"{self._name}_{ours[1] if ours else re.sub(r'[.][A-Za-z]{3,4}$', '', image.name)}")
        while (path := self._textures / f"{stem}.png").exists():
            stem += "_"
        self._textures.mkdir(exist_ok=True)
        write_png(image, path)
        copy = bpy.data.images.load(str(path))
        copy.colorspace_settings.name, copy.alpha_mode = image.colorspace_settings.name, image.alpha_mode
        self.rename(copy, stem, bpy.data.images)
        self._copies[image] = copy
        return copy

    def _clips(self, rig: bpy.types.Object, copy: bpy.types.Object) -> None:
        """Each action but the test clip gets a track, the active one last."""
        active = rig.animation_data and rig.animation_data.action
        copy.animation_data_create()
        for action in [action for action in clips.stored(rig) if action != active] + [active]:
            if action and not action.get("hilo_test"):
                clips.add_track(copy, self._copy(action, bpy.data.actions, re.sub(r"\.\d+$", "", action.name)))
