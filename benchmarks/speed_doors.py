"""Runs HiLo as its users do: from Python, on the command line and in Blender. Times are seconds by the clock."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import psutil

from hilo_core.errors import HiloError
from hilo_core.settings import Settings
from hilo_core.stages import Stages

if TYPE_CHECKING:
    from hilo_core.avatar.avatar import Avatar

Result = TypeVar("Result")
SUFFIXES = (".jpg", ".jpeg", ".png")
EXAMPLE = Path(__file__).parents[1] / "examples" / "person.png"
_HILO = [sys.executable, "-m", "hilo_core"]


@dataclass(frozen=True)
class Warm:
    seconds: list[dict[str, float]]  # For each photo, by stage.
    peak_bytes: int


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """So that no section inherits another's caches or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(function: Callable[..., Result], *arguments: Any, **options: Any) -> tuple[float, Result]:
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def finished(photo: Path, settings: Settings, scratch: Path) -> tuple[dict[str, float], "Avatar"]:
    """The seconds of each stage, those until the dense surface and until the written file, and the avatar."""
    from hilo_core import reconstruct

    dense, avatar = timed(reconstruct, photo, settings, stages := Stages())
    rest, _ = timed(avatar.save, scratch / "avatar.glb")
    del stages.seconds["models"]
    return stages.seconds | {"dense surface": dense, "finished GLB": dense + rest}, avatar


def python(photos: list[Path], scratch: Path, quality: Any, device: Any, float32: bool) -> Warm:
    if float32:
        os.environ["HILO_FLOAT32"] = "1"
    finished(EXAMPLE, Settings("draft", device=device), scratch)
    seconds = [finished(photo, Settings(quality, device=device), scratch)[0] for photo in photos]
    return Warm(seconds, _peak_bytes())


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def help_command() -> float:
    return timed(subprocess.run, [*_HILO, "--help"], check=True, capture_output=True)[0]


def cold_command(photo: Path, scratch: Path, device: str) -> float:
    command = [*_HILO, "reconstruct", photo, "-o", scratch / "cold.glb", "--overwrite", "--device", device]
    seconds, ended = timed(subprocess.run, command, capture_output=True, text=True)
    if ended.returncode:
        raise HiloError(ended.stderr)
    return seconds


def batch_memory(photos: list[Path], scratch: Path, device: str, size: int) -> np.ndarray:
    """The most bytes (size,) that a batch's processes held together at each photo, sampled 20 times a second."""
    (inputs := scratch / "inputs").mkdir()
    for number, photo in zip(range(size), cycle(photos)):
        shutil.copy(photo, inputs / f"{number:05}{photo.suffix}")
    outputs, peaks = scratch / "outputs", np.zeros(size)
    command = [*_HILO, "reconstruct", inputs, "-o", f"{outputs}/", "--quality", "draft", "--device", device]
    with (scratch / "log").open("wb") as log, psutil.Popen(command, stdout=log, stderr=log) as process:
        while process.poll() is None:
            at = min(len(list(outputs.glob("*.glb"))), size - 1)
            with suppress(psutil.NoSuchProcess):
                held = sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
                peaks[at] = max(peaks[at], held)
            time.sleep(0.05)
    if process.returncode:
        raise HiloError((scratch / "log").read_text(errors="replace"))
    return peaks


def blender(photos: list[Path], scratch: Path, device: str) -> list[float]:
    """The operator's seconds for each photo, with the built add-on in an empty profile and its worker warm."""
    (profile := scratch / "profile").mkdir()
    os.environ.update(BLENDER_USER_RESOURCES=str(profile), HILO_PYTHON=sys.executable)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Blender's chatter would land among the tables.
    import bpy

    from tools.build_extension import build

    name = "bl_ext.user_default.hilo"
    bpy.ops.extensions.package_install_files(filepath=str(build(scratch)), repo="user_default", enable_on_install=True)
    try:
        bpy.context.preferences.addons[name].preferences.device = device
        bpy.ops.hilo.reconstruct(filepath=str(EXAMPLE), quality="draft")
        return [timed(bpy.ops.hilo.reconstruct, filepath=str(photo), quality="standard")[0] for photo in photos]
    finally:
        bpy.ops.preferences.addon_disable(module=name)  # Or bpy 4.5 hangs on exit.
