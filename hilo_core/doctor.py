"""What is installed, what is missing and how to mend it."""

import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata

from .downloads import MODELS, is_sound, model_folder

_LOAD = "import hilo_core.pipeline as p; p.load_finder(); p.load_networks(None, 'auto'); print('they load')"
_DEVICE = "import torch; print('cuda' if torch.cuda.is_available() else 'mps' if torch.mps.is_available() else 'cpu')"
_REINSTALL = "install HiLo again in a new virtual environment"


@dataclass(frozen=True)
class Finding:
    subject: str
    state: str
    mend: str | None = None  # None if all is well.

    def __str__(self) -> str:
        return (
            f"MEND  {self.subject}: {self.state}; {self.mend}" if self.mend else f"ok    {self.subject}: {self.state}"
        )


def examine() -> Iterator[Finding]:
    """Check the system, the libraries, the models and the weights, without using the network."""
    yield Finding("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    yield from _libraries()
    folder = model_folder()
    for name, (file_name, _) in MODELS.items():
        if is_sound(name, folder):
            yield Finding(f"{name} model", str(folder / file_name))
        else:
            state = "damaged" if (folder / file_name).exists() else "missing"
            yield Finding(f"{name} model", f"{state} in {folder}", "run `hilo download`")
    yield _trial("best device", _DEVICE)
    if all(is_sound(name, folder) for name in MODELS):
        yield _trial("libraries, models and weights", _LOAD)


def _libraries() -> Iterator[Finding]:
    yield Finding("hilo", metadata.version("hilo"))
    for requirement in metadata.requires("hilo") or ():
        if "extra ==" not in requirement:
            name = re.split(r"[^\w.-]", requirement)[0]
            try:
                yield Finding(name, metadata.version(name))
            except metadata.PackageNotFoundError:
                yield Finding(name, "missing", f'run `python -m pip install "{requirement}"`')


def _trial(subject: str, code: str) -> Finding:
    """Run code that prints a state, in another process, since a broken library may crash the one that loads it."""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, errors="replace")
    if result.returncode:
        return Finding(subject, (result.stderr.strip() or "crashed").splitlines()[-1], _REINSTALL)
    return Finding(subject, result.stdout.strip())
