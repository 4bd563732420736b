"""The HiLo tab of the viewport's sidebar. It reads from top to bottom: photo, avatar, export."""

import bpy

from ..install import environment
from ..scene import record
from . import thumbnails
from .properties import absolute
from .setup_ops import draw_set_up
from .status import draw_button, draw_notes, draw_text


class _Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "HiLo"


class HILO_PT_photo(_Panel):
    bl_label = "Photo"

    def draw(self, context: bpy.types.Context) -> None:
        layout, panel = self.layout, context.scene.hilo
        if environment.not_ready():
            draw_set_up(layout, context)
            return
        layout.row().prop(panel, "source", expand=True)
        if panel.source == "FILE":
            layout.prop(panel, "photo", text="", placeholder="Choose or drop a photo")
            icon = thumbnails.icon(absolute(panel.photo))
        else:
            layout.prop(panel, "image", text="")
            icon = layout.icon(panel.image) if panel.image else 0
        if icon:
            layout.template_icon(icon, scale=6)
        _settings(layout, panel, "quality", "height", "person", "back")
        header, folded = layout.panel("hilo_more", default_closed=True)
        header.label(text="More Settings")
        if folded:
            _settings(folded, panel, "triangles", "lods", "texture_size", "rest", "mask")
        layout.context_pointer_set("hilo_panel", panel)
        draw_button(layout, "hilo.reconstruct", "OUTLINER_OB_ARMATURE")
        layout.operator("hilo.fit_body", icon="ARMATURE_DATA")
        draw_notes(layout, context)


class HILO_PT_avatar(_Panel):
    bl_label = "Avatar"

    def draw(self, context: bpy.types.Context) -> None:
        layout, rigs = self.layout, record.selected(context)
        if rigs and record.kind(rigs[0]) == "fit":
            draw_text(layout, context, "Lay the blue body on the person. The mask should be white on them alone.")
            row = layout.row(align=True)
            row.operator("hilo.correct", text="Turn Bones").tool = "POSE"
            row.operator("hilo.correct", text="Paint Mask").tool = "TEXTURE_PAINT"
            for photo in (thing for thing in rigs[0].children_recursive if thing.get("hilo_role") == "photo"):
                layout.prop(photo, "color", index=3, text="Photo Opacity", slider=True)
            layout.operator("hilo.rebuild", icon="FILE_REFRESH")
            return
        row = layout.row(align=True)
        row.operator("hilo.pose", text="Rest Pose").pose = "REST"
        row.operator("hilo.pose", text="Photo Pose").pose = "PHOTO"
        for pair in (("hilo.test_motion", "hilo.load_motion"), ("hilo.open_fit", "hilo.rebuild")):
            row = layout.row(align=True)
            for operator in pair:
                row.operator(operator)


class HILO_PT_export(_Panel):
    bl_label = "Export"

    def draw(self, context: bpy.types.Context) -> None:
        _settings(self.layout, context.scene.hilo, "engine", "format")
        self.layout.operator("hilo.export", icon="EXPORT")


def _settings(layout: bpy.types.UILayout, panel: bpy.types.PropertyGroup, *names: str) -> None:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        column.prop(panel, name)


CLASSES = (HILO_PT_photo, HILO_PT_avatar, HILO_PT_export)
