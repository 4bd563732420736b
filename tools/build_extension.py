"""Builds the Blender add-on: `python tools/build_extension.py` writes dist/hilo-VERSION.zip.

The zip holds `hilo_blender` at its root, and under `bundle/` the core's wheel and the example photo for Set Up.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
_CACHES = shutil.ignore_patterns("__pycache__", ".*")


def build(folder: Path) -> Path:
    """Write the zip into a folder, and return its path."""
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    with TemporaryDirectory() as scratch:
        source, stage = Path(scratch, "source"), Path(scratch, "stage")
        # From a copy, or setuptools would leave a build folder in the checkout and reuse its stale files.
        shutil.copytree(ROOT / "hilo_core", source / "hilo_core", ignore=_CACHES)
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, source)
        shutil.copytree(ROOT / "hilo_blender", stage, ignore=_CACHES)
        for name in ("blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, stage)
        command = [
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "--quiet",
            "--no-deps",
            "-w",
            str(stage / "bundle"),
            str(source),
        ]
        # A fixed date makes the wheel the same for the same code, so users are not asked to Set Up for nothing.
        subprocess.run(command, check=True, env=os.environ | {"SOURCE_DATE_EPOCH": "1700000000"})
        shutil.copy(ROOT / "examples" / "person.png", stage / "bundle")
        return Path(shutil.make_archive(str(folder / f"hilo-{version}"), "zip", stage))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist")
    print(build(parser.parse_args().output))
