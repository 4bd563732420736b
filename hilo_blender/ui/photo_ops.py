"""From a photo to a fitted body or an avatar."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from bpy.props import EnumProperty

from .. import jobs, worker
from ..errors import Failure
from ..install import environment
from ..scene import changes, record
from . import viewport
from .properties import Options, absolute, path_property


class _Making(jobs.JobOperator):
    """Has the worker do `task`, and brings in the result as one step of undo."""

    bl_options = {"UNDO"}
    task = "build"

    def make(self, folder: Path, name: str, settings: dict, earlier: int | None = None, **source: str) -> jobs.Steps:
        from ..scene import people

        out = folder / "person.npz"
        yield from worker.request(self.task, out=str(out), settings=settings, **source)
        replaced = record.find(earlier) if earlier else None
        rig = people.add_person(out, name)
        if replaced:
            people.take_place(rig, replaced)
        if self.interactive:
            viewport.show(rig, bpy.context.area)
        for warning in record.facts(rig)["warnings"]:
            self.note("WARNING", warning)


class _FromPhoto(_Making, Options):
    """With `filepath`, the operator's own settings apply. Without it, the panel's photo and settings do."""

    filepath: path_property("Photo", "The photo; without it, the panel's")

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        panel = getattr(context, "hilo_panel", None)  # Only the panel's buttons have it; a script brings its own photo.
        no_photo = "Choose a photo first" if panel and not panel.has_photo() else None
        return jobs.allow(cls, jobs.busy() or environment.not_ready() or no_photo)

    def steps(self) -> jobs.Steps:
        panel = bpy.context.scene.hilo
        with TemporaryDirectory(prefix="hilo-") as folder:
            if self.filepath or (panel.photo and panel.source == "FILE"):
                photo = Path(absolute(self.filepath or panel.photo))
            elif panel.has_photo():
                photo = _image_file(panel.image, Path(folder))
            else:
                raise Failure("Choose a photo first.")
            settings = (self if self.filepath else panel).settings()
            yield from self.make(Path(folder), photo.stem, settings, photo=str(photo))


class _FromSaved(_Making):
    """Works from the fit that the selected armature keeps, so it needs no photo."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        no_rig = None if record.selected(context) else "Select an avatar or a fitted body"
        return jobs.allow(cls, jobs.busy() or environment.not_ready() or no_rig)

    def steps(self) -> jobs.Steps:
        from ..scene.photo_view import write_saved

        rig, settings = record.selected(bpy.context)[0], bpy.context.scene.hilo.settings()
        with TemporaryDirectory(prefix="hilo-") as folder:
            write_saved(rig, saved := Path(folder, "saved.npz"))
            name = record.facts(rig)["name"]
            yield from self.make(Path(folder), name, settings, rig.session_uid, saved=str(saved))


class HILO_OT_reconstruct(_FromPhoto):
    """Turn the photo into a clothed, textured and rigged avatar at the 3D cursor"""

    bl_idname = "hilo.reconstruct"
    bl_label = "Reconstruct from Image"


class HILO_OT_fit_body(_FromPhoto):
    """Show just the body and the mask before the photo, to correct them before the clothes are made"""

    bl_idname = "hilo.fit_body"
    bl_label = "Fit Body"
    task = "fit"


class HILO_OT_open_fit(_FromSaved):
    """Show the body and the mask that this avatar was made from, to correct them. The avatar is kept, switched off"""

    bl_idname = "hilo.open_fit"
    bl_label = "Correct Fit"
    task = "fit"


class HILO_OT_rebuild(_FromSaved):
    """Make a new avatar from the fitted body and mask, with the panel's settings. The old is kept, switched off"""

    bl_idname = "hilo.rebuild"
    bl_label = "Rebuild"


class HILO_OT_correct(jobs.Operator):
    bl_idname = "hilo.correct"
    bl_label = "Correct"
    bl_options = {"UNDO"}

    tool: EnumProperty(
        name="Tool",
        items=(
            ("POSE", "Turn Bones", "Click a bone and press R to turn it. Orbit to check the pose from the side"),
            ("TEXTURE_PAINT", "Paint Mask", "Paint white on the person and black elsewhere. X swaps the two"),
        ),
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return bpy.types.UILayout.enum_item_description(properties, "tool", properties.tool)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        is_fit = [record.kind(rig) for rig in record.selected(context)[:1]] == ["fit"]
        return jobs.allow(cls, None if is_fit else "Press Fit Body first")

    def run(self, context: bpy.types.Context) -> None:
        rig = record.selected(context)[0]
        record.part(rig, "body").hide_set(self.tool != "POSE")  # It would cover the mask.
        changes.activate(rig if self.tool == "POSE" else record.part(rig, "mask"), self.tool)


class HILO_OT_choose_photo(bpy.types.Operator):
    """Put a photo into HiLo's panel"""

    bl_idname = "hilo.choose_photo"
    bl_label = "Use as HiLo's Photo"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: path_property("Photo", "A photo that shows the whole person")

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.hilo.source, context.scene.hilo.photo = "FILE", self.filepath
        if context.area and context.area.type == "VIEW_3D":
            context.space_data.show_region_ui = True
        self.report({"INFO"}, "The photo is in the HiLo tab of the sidebar")
        return {"FINISHED"}


class HILO_FH_photo(bpy.types.FileHandler):
    bl_label = HILO_OT_choose_photo.bl_label
    bl_import_operator = HILO_OT_choose_photo.bl_idname
    bl_file_extensions = ".jpg;.jpeg;.png;.webp;.heic;.heif;.avif;.tif;.tiff;.bmp"

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(context.area) and context.area.type == "VIEW_3D"


def _image_file(image: bpy.types.Image, folder: Path) -> Path:
    """The image's own file where that is what Blender shows, since it has the orientation, lens and colour profile."""
    from ..scene.images import file_name, write_png

    original = bpy.path.abspath(image.filepath, library=image.library)
    is_file = image.source == "FILE" and not image.is_dirty and not image.is_float
    if is_file and not image.packed_file and os.path.isfile(original):
        return Path(original).absolute()
    path = folder / f"{Path(file_name(image.name)).stem}.png"
    if is_file and image.packed_file:
        path.write_bytes(image.packed_file.data)  # The core goes by content, not by suffix.
    else:
        write_png(image, path)
    return path


CLASSES = (
    HILO_OT_reconstruct,
    HILO_OT_fit_body,
    HILO_OT_open_fit,
    HILO_OT_rebuild,
    HILO_OT_correct,
    HILO_OT_choose_photo,
    HILO_FH_photo,
)
