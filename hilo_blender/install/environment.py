"""Where the worker's Python, the models and the logs are, and whether they are fit for use."""

import hashlib
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import bpy

from ..errors import Failure
from . import system

ADDON = __name__.removesuffix(".install.environment")
BUNDLE = Path(__file__).parents[1] / "bundle"  # The build puts the core's wheel and the example photo here.
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
RECORD_VERSION = 1
_LONGEST_LOG = 2_000_000  # Bytes.


def preferences() -> Any:
    return bpy.context.preferences.addons[ADDON].preferences


def folder() -> Path:
    """Shared by all versions of Blender, and short, because torch's own paths come close to Windows' limit."""
    if chosen := preferences().folder:
        return Path(bpy.path.abspath(chosen)).expanduser()
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "HiLo")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/HiLo"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "hilo")


def part(name: str) -> Path:
    """A folder that Set Up owns. The prefix keeps Remove away from anything else in a folder that the user chose."""
    return folder() / f"hilo-{name}"


def log(name: str) -> Path:
    path = Path(bpy.utils.extension_path_user(ADDON, path="logs", create=True), f"{name}.log")
    if path.exists() and path.stat().st_size > _LONGEST_LOG:
        path.write_bytes(b"")
    return path


def given_python() -> str:
    """The interpreter that the user manages, if they named one."""
    return os.environ.get("HILO_PYTHON") or bpy.path.abspath(preferences().python)


def own_python() -> Path:
    return part("env") / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def python() -> list[str]:
    """The command that starts the worker's Python, without the current folder on its path."""
    if given := given_python():
        return [given, "-P"]
    if state() in ("missing", "stale"):
        raise Failure("HiLo is not set up. Press Set Up in the HiLo tab of the viewport's sidebar, or set HILO_PYTHON.")
    return [str(own_python()), "-I"]


def variables() -> dict[str, str]:
    """The environment variables of the worker and of pip. Blender's PYTHONHOME would mislead another Python."""
    result = {name: value for name, value in os.environ.items() if name != "PYTHONHOME"}
    if models := bpy.path.abspath(preferences().models) or ("" if given_python() else str(part("models"))):
        result.setdefault("HILO_MODELS", models)
    return result


def record() -> dict[str, Any]:
    """What Set Up has finished so far."""
    try:
        found = json.loads((part("env") / "hilo.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return found if found.get("version") == RECORD_VERSION else {}


def remember(**facts: Any) -> None:
    (part("env") / "hilo.json").write_text(json.dumps(record() | facts | {"version": RECORD_VERSION}))


def has_libraries() -> bool:
    """Whether the pinned libraries are in place, on a Python that an upgrade of Blender has not taken away."""
    done = record()
    return done.get("libraries") == fingerprints()[0] and Path(done["base"]).exists() and own_python().exists()


def state() -> str:
    """One of "missing", "stale", "untested" (installed, but the example has not run) and "ready"."""
    if given_python():
        return "ready"
    if "core" not in (done := record()):
        return "missing"
    if not has_libraries() or done["core"] != fingerprints()[1]:
        return "stale"
    return "ready" if done["tested"] else "untested"


def not_ready() -> str | None:
    """A stale environment that once worked is refreshed by the next job, unless that needs a download and may not."""
    mends_itself = state() == "stale" and record()["tested"] and (has_libraries() or bpy.app.online_access)
    return None if mends_itself or state() == "ready" else "Press Set Up first"


def settings() -> dict[str, str]:
    """The core's settings that the preferences give. If the example failed on the GPU, automatic means the CPU."""
    device, weights = preferences().device, bpy.path.abspath(preferences().weights)
    if device == "auto" and not given_python() and record().get("gpu_failed"):
        device = "cpu"
    return {"device": device} | ({"weights": weights} if weights else {})


def core_wheel() -> Path:
    return next(BUNDLE.glob("*.whl"))


@cache
def fingerprints() -> tuple[str, str]:
    """Of the pinned libraries, and of HiLo's own wheel."""
    libraries = REQUIREMENTS.read_bytes() + system.TORCH.encode()
    return hashlib.sha256(libraries).hexdigest(), hashlib.sha256(core_wheel().read_bytes()).hexdigest()
