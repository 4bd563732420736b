"""Set Up, Remove and Cancel."""

from functools import cache, partial

import bpy

from .. import jobs
from ..install import environment, packages, steps, system
from .status import draw_button, draw_notes, draw_text

_INVITATIONS = {
    "missing": "HiLo needs to download its libraries and models once. Your photos never leave this computer.",
    "stale": "HiLo or Blender has been upgraded. Set Up brings the libraries up to date and keeps the models.",
    "untested": "The libraries are in place. Set Up gets the models and tries the example.",
    "ready": "HiLo is ready. Set Up again only to mend it or to change the build.",
}
_has_gpu = cache(system.has_nvidia_gpu)


class HILO_OT_set_up(jobs.JobOperator):
    """Download HiLo's libraries and models, and try them on the example photo"""

    bl_idname = "hilo.set_up"
    bl_label = "Set Up"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return jobs.allow(cls, jobs.busy() or steps.refusal(environment.preferences().gpu))

    def steps(self) -> jobs.Steps:
        yield from steps.set_up(environment.preferences().gpu, partial(self.note, "WARNING"))
        if not (panel := bpy.context.scene.hilo).has_photo():
            panel.source, panel.photo = "FILE", str(environment.BUNDLE / "person.png")
        self.note("INFO", "HiLo is ready.")


class HILO_OT_remove(jobs.JobOperator):
    """Delete the libraries, models and logs that Set Up made. Your avatars stay"""

    bl_idname = "hilo.remove"
    bl_label = "Remove"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        is_empty = not any(environment.part(name).exists() for name in ("env", "models"))
        return jobs.allow(cls, jobs.busy() or ("Set Up has made nothing in its folder" if is_empty else None))

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.interactive = True
        return context.window_manager.invoke_confirm(self, event, message="Delete HiLo's libraries and models?")

    def steps(self) -> jobs.Steps:
        return steps.remove()


class HILO_OT_cancel(bpy.types.Operator):
    """Stop what HiLo is doing (Esc)"""

    bl_idname = "hilo.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return jobs.allow(cls, None if jobs.current else "HiLo is doing nothing")

    def execute(self, context: bpy.types.Context) -> set[str]:
        if jobs.current:
            jobs.current.is_cancelled = True
        return {"FINISHED"}


def draw_set_up(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """The button, after what the user should know first."""
    preferences = environment.preferences()
    draw_text(layout, context, _INVITATIONS[environment.state()])
    if steps.needs_libraries(preferences.gpu):
        if _has_gpu():
            layout.prop(preferences, "gpu")
        build = system.builds(preferences.gpu)[0]
        sizes = (
            f"Up to {build.download:g} GB to download. Needs {build.space:g} GB of the {packages.free_space():.0f} GB"
        )
        draw_text(layout, context, f"{sizes} free in {environment.folder()}")
    if refusal := steps.refusal(preferences.gpu):
        draw_text(layout, context, refusal, "ERROR")
    if refusal == steps.OFFLINE and not bpy.app.online_access_override:
        layout.prop(context.preferences.system, "use_online_access", toggle=True)
    draw_button(layout, "hilo.set_up", "IMPORT")
    draw_notes(layout, context)


CLASSES = (HILO_OT_set_up, HILO_OT_remove, HILO_OT_cancel)
