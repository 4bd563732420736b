"""What this computer can run, and which build of torch it gets from where."""

import platform
import shutil
import sys
from dataclasses import dataclass

TORCH = "torch==2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl/"


@dataclass(frozen=True)
class Build:
    """One build of torch. Sizes are of the whole Set Up with it, in GB, rounded up."""

    index: str | None  # Its folder under TORCH_INDEX; None is PyPI.
    download: float
    space: float


_PYPI_CPU, _PYPI_CUDA = Build(None, 0.5, 2.5), Build(None, 3.5, 10.0)


def builds(gpu: bool) -> tuple[Build, ...]:
    """The builds to try, in order. PyPI's is for the CPU on Windows, CUDA on Linux, and both CPU and GPU on a Mac."""
    if sys.platform == "win32":
        return Build("cu130", 2.5, 7.0) if gpu else Build("cpu", 0.5, 2.5), _PYPI_CPU
    if sys.platform == "linux":
        return (_PYPI_CUDA,) if gpu else (Build("cpu", 0.6, 2.5), _PYPI_CUDA)
    return (_PYPI_CPU,)


def has_nvidia_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None


def unsupported() -> str | None:
    """Why the pinned wheels cannot run here, or None if they can."""
    kind = sys.platform, platform.machine().lower()
    if kind not in (("win32", "amd64"), ("linux", "x86_64"), ("darwin", "arm64")):
        return "HiLo needs Windows or Linux on a 64-bit Intel or AMD processor, or a Mac with Apple Silicon."
    if sys.platform == "darwin" and _numbers(platform.mac_ver()[0]) < (14,):
        return "HiLo needs macOS 14 or later."
    if sys.platform == "linux" and _numbers(platform.libc_ver()[1]) < (2, 28):
        return "HiLo needs a Linux with glibc 2.28 or later."
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        return "Set Up needs a Blender with Python 3.11 to 3.13. Name another Python in HiLo's preferences."
    return None


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())
