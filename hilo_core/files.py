"""Writing files so that they appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import HiloError

PARTIAL_PREFIX = ".hilo-partial-"


@contextmanager
def whole_file(path: Path | str) -> Iterator[Path]:
    """`with whole_file(path) as draft:` gives a path to write, and moves the file to `path` if the block ends well.

    The draft has `path`'s name, in a hidden folder beside it. Whatever else the block writes into that folder, such as
    a model's textures, moves too, before the file itself. Missing folders are made, and an existing file is replaced.
    """
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX, dir=path.parent))
        try:
            yield folder / path.name
            companions = [file for file in folder.rglob("*") if file.is_file() and file != folder / path.name]
            for draft in [*companions, folder / path.name]:
                _publish(draft, path.parent / draft.relative_to(folder))
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise HiloError(f"Cannot write {path}: {error.strerror or error}.") from error


def _publish(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)
