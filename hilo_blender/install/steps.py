"""Making and removing the worker's environment. Each step is recorded, so a repeat does only what is left."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy

from .. import worker
from ..errors import Failure
from ..jobs import TICK, Steps, within
from . import environment, packages, system

_LONGEST_FOLDER = 80  # Characters, on Windows: torch's deepest file adds about 170, and 260 is the limit.
_FOLDERS = 3500  # In a finished environment, roughly.
OFFLINE = "Set Up downloads files, and Blender's online access is off. Allow it in Preferences > System > Network."


def needs_libraries(gpu: bool) -> bool:
    """Repeating a Set Up that had ended well is a request to mend it, so that installs them again too."""
    if environment.given_python():
        return False
    return not environment.has_libraries() or environment.record()["gpu"] != gpu or environment.state() == "ready"


def refusal(gpu: bool) -> str | None:
    """Why Set Up cannot start."""
    if not needs_libraries(gpu):
        return None
    if sys.platform == "win32" and len(str(environment.folder())) > _LONGEST_FOLDER:
        return "The Set Up folder's path is too long for Windows. Choose a shorter one in HiLo's preferences."
    return system.unsupported() or (None if bpy.app.online_access else OFFLINE)


def set_up(gpu: bool, warn: Callable[[str], None]) -> Steps:
    """Install what is missing, fetch the models and reconstruct the example."""
    worker.stop()
    try:
        if needs_libraries(gpu):
            yield from packages.install_libraries(gpu, warn)
        if not environment.given_python():
            yield from packages.install_core(tested=False)
        yield from within(worker.request("download"), 0.72, 0.85)
        gpu_failed = yield from within(_run_example(warn), 0.85, 1.0)
        if not environment.given_python():
            environment.remember(tested=True, gpu_failed=gpu_failed)
    except OSError as error:
        raise Failure(f"Cannot write to {environment.folder()}: {error.strerror}. Choose another folder.") from error
    finally:
        shutil.rmtree(environment.part("temp"), ignore_errors=True)


def remove() -> Steps:
    """Delete all that Set Up made."""
    worker.stop()
    try:
        (environment.part("env") / "hilo.json").unlink(missing_ok=True)  # Half an environment must not count as ready.
        environment.part("lock").unlink(missing_ok=True)
        for path in (*map(environment.part, ("env", "models", "temp")), environment.log("setup").parent):
            yield from _delete(path)
    except OSError as error:
        raise Failure(f"Cannot delete {error.filename}: {error.strerror}. Close any other Blender.") from error


def _delete(path: Path) -> Steps:
    """A little at a time, as the libraries are tens of thousands of files."""
    if path.is_symlink():  # What it points to is not ours.
        path.unlink()
    pause = time.monotonic() + TICK
    for count, (folder, _, _) in enumerate(os.walk(path, topdown=False)):
        shutil.rmtree(folder)
        if time.monotonic() > pause:
            yield "Removing", min(count / _FOLDERS, 1)
            pause = time.monotonic() + TICK


def _run_example(warn: Callable[[str], None]) -> Steps:
    """Return whether it had to fall back on the CPU."""
    photo, device = str(environment.BUNDLE / "person.png"), environment.preferences().device
    environment.part("temp").mkdir(parents=True, exist_ok=True)
    build = partial(worker.request, "build", photo=photo, out=str(environment.part("temp") / "example.npz"))
    try:
        yield from build(settings={"quality": "draft", "device": device})
    except Failure as failure:
        worker.stop()  # A GPU error can leave the process unusable.
        try:
            yield from build(settings={"quality": "draft", "device": "cpu"})
        except Failure as last:
            advice = "Press Remove in HiLo's preferences, and Set Up again."
            raise Failure(f"The example failed. {advice} The log is {environment.log('worker')}. {last}") from last
        warn(f"The example failed on the GPU, so HiLo will use the CPU. {failure}")
        return True
    return False
