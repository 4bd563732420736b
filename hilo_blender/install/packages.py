"""Installs the libraries and HiLo's own wheel into the worker's environment."""

import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import bpy

from ..child import Child
from ..errors import Failure
from ..jobs import Steps, within
from . import environment, system

_PIP = ["-m", "pip", "install", "--only-binary=:all:", "--no-cache-dir", "--no-input", "--disable-pip-version-check"]


def free_space() -> float:
    """GB on the disk of the Set Up folder."""
    folder = environment.folder().absolute()
    return (
        shutil.disk_usage(next((path for path in (folder, *folder.parents) if path.exists()), Path.home())).free / 1e9
    )


def refresh() -> Steps:
    """Bring a finished environment up to date, if the add-on or Blender has been upgraded since."""
    if not environment.part("env").exists():
        return
    # A render farm's Blenders start together. SQLite's is the standard library's one portable lock that a kill frees.
    try:
        with closing(sqlite3.connect(environment.part("lock"), timeout=0, isolation_level=None)) as lock:
            while not _take(lock):
                yield "Waiting for another Blender's Set Up", 0.0
            if environment.state() == "stale" and not environment.not_ready():
                if not environment.has_libraries():
                    yield from install_libraries(environment.record()["gpu"], print)
                yield from install_core(tested=True)
                shutil.rmtree(environment.part("temp"), ignore_errors=True)
    except (OSError, sqlite3.Error) as error:
        raise Failure(f"Cannot update {environment.folder()}: {error}. Press Set Up.") from error


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
    return lock.in_transaction


def install_core(tested: bool) -> Steps:
    wheel = ["--no-index", "--no-deps", "--force-reinstall", str(environment.core_wheel())]
    yield from _pip(wheel, "Installing HiLo", 0.7, 0.72)
    environment.remember(core=environment.fingerprints()[1], tested=tested)


def install_libraries(gpu: bool, warn: Callable[[str], None]) -> Steps:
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


def _pip(arguments: list[str], label: str, start: float, end: float) -> Steps:
    advice = "Check the connection and the free space, and press Set Up again."
    return within(_run([str(environment.own_python()), "-I", *_PIP, *arguments], advice, label), start, end)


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
