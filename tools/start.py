"""Set HiLo up in .venv, with nothing but Python, then reconstruct the example or run the tests.

python tools/start.py example
python tools/start.py test [PYTEST ARGUMENTS]
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"  # The release that HiLo is tested with.


def python(*arguments: str) -> None:
    """Run the environment's Python in the checkout, and stop if it fails."""
    if status := subprocess.run([PYTHON, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def set_up(project: str) -> None:
    """Make the environment and install `project` there, unless an earlier run did so from this pyproject.toml."""
    stamp = ENVIRONMENT / f"installed{project}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    if not shutil.which("pip", path=PYTHON.parent):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", TORCH, "--editable", project)
    stamp.write_bytes(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=("example", "test"))
    args, rest = parser.parse_known_args()
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"HiLo needs Python 3.11, 3.12 or 3.13, and this is {sys.version.split()[0]}.")
    if args.task == "example":
        set_up(".")
        outputs = ["-o", "out/person.glb", "--preview", "out/person.png", "--overwrite"]
        python("-m", "hilo_core", "reconstruct", "examples/person.png", *outputs, *rest)
    else:
        set_up(".[test,train]")
        python("-m", "hilo_core", "download")
        python("-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *rest)


if __name__ == "__main__":
    main()
