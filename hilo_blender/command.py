"""`blender --command hilo`. The worker runs the batch of `hilo reconstruct`; Blender writes the formats it lacks."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from . import jobs, worker
from .errors import Failure
from .install import environment


def batch(arguments: Sequence[str | os.PathLike]) -> int:
    """Reconstruct photos as `blender --command hilo ARGUMENTS` does, and return the exit status."""
    # The preferences come first, so that the user's own options win.
    argv = [f"--{name}={value}" for name, value in environment.settings().items()] + list(map(str, arguments))
    try:
        return jobs.finish(worker.request("batch", _convert, argv=argv, folder=os.getcwd()))
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1


def _convert(arrays: str, output: str, engine: str | None) -> None:
    from .export.formats import export, write_blend
    from .scene.changes import scratch_scene
    from .scene.people import add_person

    path = Path(output)
    with scratch_scene():
        (write_blend if path.suffix.lower() == ".blend" else export)(add_person(Path(arrays), path.stem), path, engine)
