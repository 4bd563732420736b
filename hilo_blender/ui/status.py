"""Draws progress and messages."""

import textwrap

import bpy

from .. import jobs

_ICONS = {"INFO": "INFO", "WARNING": "ERROR", "ERROR": "CANCEL"}


def draw_text(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str = "NONE") -> None:
    """Blender's labels do not wrap."""
    letters = (context.region.width / context.preferences.system.ui_scale - (60 if icon == "NONE" else 90)) / 5.8
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int(letters), 15)):
        column.label(text=line, icon=icon, translate=False)
        icon = icon if icon == "NONE" else "BLANK1"


def draw_button(layout: bpy.types.UILayout, operator: str, icon: str) -> None:
    """A large button, whose place the progress bar takes during a job."""
    row = layout.row(align=True)
    row.scale_y = 1.5
    if job := jobs.current:
        row.progress(factor=job.share, text=job.label)
        row.operator("hilo.cancel", text="", icon="X")
    else:
        row.operator(operator, icon=icon)


def draw_notes(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    for level, text in jobs.notes:
        draw_text(layout.box(), context, text, _ICONS[level])
