"""Making and removing the worker's environment. Each step is recorded, so a repeat does only what is left."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy

from .. import worker
from ..child import Child
from ..errors import Failure
from ..jobs import TICK, Steps
from . import environment, system

_PIP = ["-m", "pip", "install", "--only-binary=:all:", "--no-cache-dir", "--no-input", "--disable-pip-version-check"]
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


def free_space() -> float:
    """GB on the disk of the Set Up folder."""
    folder = environment.folder().absolute()
    return (
        shutil.disk_usage(next((path for path in (folder, *folder.parents) if path.exists()), Path.home())).free / 1e9
    )


def set_up(gpu: bool, warn: Callable[[str], None]) -> Steps:
    """Install what is missing, fetch the models and reconstruct the example."""
    worker.stop()
    try:
        if needs_libraries(gpu):
            yield from _install_libraries(gpu, warn)
        if not environment.given_python():
            wheel = ["--no-index", "--no-deps", "--force-reinstall", str(environment.core_wheel())]
            yield from _pip(wheel, "Installing HiLo", 0.7, 0.72)
            environment.remember(core=environment.fingerprints()[1], tested=False, gpu_failed=False)
        yield from _within(worker.request("download"), 0.72, 0.85)
        gpu_failed = yield from _within(_run_example(warn), 0.85, 1.0)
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


def _install_libraries(gpu: bool, warn: Callable[[str], None]) -> Steps:
    first, *fallback = system.builds(gpu)
    _need_space(first)
    (environment.part("env") / "hilo.json").unlink(missing_ok=True)
    advice = "With a Blender from a Linux distribution, install its python3-venv package."
    yield from _run([sys.executable, "-I", "-m", "venv", "--clear", str(environment.part("env"))], advice)
    if sys.platform == "win32":
        _lend_runtime(Path(bpy.app.binary_path))
    yield from _pip(["--no-deps", "-r", str(environment.REQUIREMENTS)], "Installing libraries", 0.03, 0.35)
    try:
        yield from _install_torch(first)
    except Failure:
        if not fallback:
            raise
        warn(f"PyTorch's own index failed, so PyPI's build is used (about {fallback[0].download:g} GB in all).")
        _need_space(fallback[0])
        yield from _install_torch(fallback[0])
    environment.remember(libraries=environment.fingerprints()[0], base=os.path.realpath(sys.executable), gpu=gpu)


def _install_torch(build: system.Build) -> Steps:
    index = ["--index-url", system.TORCH_INDEX + build.index, "--retries=2"] if build.index else []
    return _pip(["--progress-bar=raw", *index, system.TORCH], "Installing PyTorch", 0.35, 0.7)


def _need_space(build: system.Build) -> None:
    if (free := free_space()) < build.space:
        raise Failure(
            f"Set Up needs {build.space:g} GB in {environment.folder()}, and {free:.1f} GB is free. "
            "Make room, or choose another folder in HiLo's preferences."
        )


def _lend_runtime(blender: Path) -> None:
    """torch needs Microsoft's C++ runtime, whose installer wants an administrator. Blender carries a copy."""
    if Path(os.environ["SYSTEMROOT"], "System32", "msvcp140.dll").exists():
        return
    runtime = environment.part("env") / "runtime"
    runtime.mkdir()
    for pattern in ("msvcp140*.dll", "vcruntime140*.dll", "concrt140.dll", "vcomp140.dll"):
        for library in blender.with_name("blender.crt").glob(pattern):
            shutil.copy(library, runtime)
    start_up = f"import os; os.add_dll_directory({str(runtime)!a})\n"
    (environment.part("env") / "Lib/site-packages/hilo-runtime.pth").write_text(start_up)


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


def _pip(arguments: list[str], label: str, start: float, end: float) -> Steps:
    advice = "Check the connection and the free space, and press Set Up again."
    return _within(_run([str(environment.own_python()), "-I", *_PIP, *arguments], advice, label), start, end)


def _run(command: list[str], advice: str, label: str = "Making the environment") -> Steps:
    """Run an installer with its output in the log. The share done follows pip's downloads."""
    log, temp = environment.log("setup"), environment.part("temp")
    temp.mkdir(parents=True, exist_ok=True)  # The system's may be a small disk in memory.
    child = Child(command, environment.variables() | {"TMPDIR": str(temp)}, log, log)
    share, packages = 0.0, len(environment.REQUIREMENTS.read_bytes().splitlines())
    try:
        while child.running:
            for line in child.lines():
                if done := re.match(r"Progress (\d+) of ([1-9]\d*)", line):
                    share = 0.8 * int(done[1]) / int(done[2])
                elif line.startswith("Collecting"):
                    share = min(0.8, share + 0.8 / packages)
            yield label, share
    finally:
        child.stop()
    if child.process.returncode:
        raise Failure(f"{label} failed. {advice} The log is {log}")


def _within(steps: Steps, start: float, end: float) -> Steps:
    """The same steps, as the part of a longer job from `start` to `end`."""
    try:
        while True:
            label, share = next(steps)
            yield label, start + share * (end - start)
    except StopIteration as stop:
        return stop.value
    finally:
        steps.close()
