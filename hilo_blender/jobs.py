"""Long work as generators that never wait, so that one piece of code serves the window and scripts alike."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import bpy

from .errors import Failure

Steps = Generator[tuple[str, float], None, Any]  # Yields a label and the share done. Closing it cancels the work.
TICK = 0.05  # Seconds between looks at the work.
_DRAGS = ("TRANSFORM_OT", "PAINT_OT", "SCULPT_OT")


@dataclass
class Job:
    steps: Steps
    timer: bpy.types.Timer
    label: str = "Starting"
    share: float = 0.0
    is_cancelled: bool = False


current: Job | None = None
notes: list[tuple[str, str]] = []  # The last job's reports, as level and text, for the panel.


def finish(steps: Steps) -> Any:
    """Wait for the steps to end, and return their result."""
    try:
        while True:
            next(steps)
            time.sleep(TICK)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


def within(steps: Steps, start: float, end: float) -> Steps:
    """The same steps, as the part of a longer job from `start` to `end`."""
    try:
        while True:
            label, share = next(steps)
            yield label, start + share * (end - start)
    except StopIteration as stop:
        return stop.value
    finally:
        steps.close()


def cancel() -> None:
    """End the job that runs behind the window, if there is one."""
    global current
    if current:
        job, current = current, None
        job.steps.close()
        bpy.context.window_manager.event_timer_remove(job.timer)
        _redraw()


def allow(operator: type[bpy.types.Operator], reason: str | None) -> bool:
    """For `poll`: true unless there is a reason against, which the tooltip then gives."""
    if reason:
        operator.poll_message_set(reason)
    return not reason


def busy() -> str | None:
    return "HiLo is at work: wait, or press Esc" if current else None


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in (("VIEW_3D", "UI"), ("PREFERENCES", "WINDOW")):
                    region.tag_redraw()


class Operator(bpy.types.Operator):
    """Does `run`, and turns a `Failure` into a message."""

    def run(self, context: bpy.types.Context) -> None:
        raise NotImplementedError

    def note(self, level: str, text: str) -> None:
        notes.append((level, text))
        self.report({level}, text)

    def execute(self, context: bpy.types.Context) -> set[str]:
        notes.clear()
        try:
            self.run(context)
        except Failure as failure:
            self.note("ERROR", str(failure))
            return {"CANCELLED"}
        return {"FINISHED"}


class JobOperator(Operator):
    """Runs `steps` behind the window when a person starts it, and to the end when a script does."""

    interactive = False

    def steps(self) -> Steps:
        raise NotImplementedError

    def run(self, context: bpy.types.Context) -> None:
        finish(self.steps())

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.interactive = True
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        global current
        if not self.interactive:
            return super().execute(context)
        notes.clear()
        current = self._job = Job(self.steps(), context.window_manager.event_timer_add(TICK, window=context.window))
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        job = self._job
        if job.is_cancelled or (event.type, event.value) == ("ESC", "PRESS"):
            self.cancel(context)
            self.note("INFO", "Cancelled")
            return {"CANCELLED"}
        # The last step changes the scene, which must not happen under a drag or a brush stroke.
        if event.type != "TIMER" or any(op.bl_idname.startswith(_DRAGS) for op in context.window.modal_operators):
            return {"PASS_THROUGH"}
        try:
            progress = next(job.steps)
        except StopIteration:
            cancel()
            return {"FINISHED"}
        except Exception as error:
            cancel()
            if not isinstance(error, Failure):
                raise
            self.note("ERROR", str(error))
            return {"CANCELLED"}
        if progress != (job.label, job.share):
            job.label, job.share = progress
            _redraw()
        return {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender calls this too, when another file is loaded or the window closes."""
        cancel()
