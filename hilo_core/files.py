"""Writing files so that they appear whole or not at all, and telling whether they have changed."""

import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import HiloError


@contextmanager
def whole_file(path: Path | str) -> Iterator[Path]:
    """`with whole_file(path) as draft:` gives a path to write, and moves the file to `path` if the block ends well.

    The draft has `path`'s name, in a hidden folder beside it. Whatever else the block writes into that folder, such as
    a model's textures, moves too, before the file itself. Missing folders are made, and an existing file is replaced.
    """
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        clear_drafts(path)
        folder = Path(tempfile.mkdtemp(prefix=_draft_prefix(path), dir=path.parent))
        try:
            yield folder / path.name
            companions = [file for file in folder.rglob("*") if file.is_file() and file != folder / path.name]
            for draft in [*companions, folder / path.name]:
                _publish(draft, path.parent / draft.relative_to(folder))
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise HiloError(f"Cannot write {path}: {error.strerror or error}.") from error


def clear_drafts(path: Path) -> None:
    """Remove what a process left behind if it was killed while writing `path`."""
    for folder in path.parent.glob(_draft_prefix(path) + "*"):
        shutil.rmtree(folder, ignore_errors=True)


def digest(path: Path) -> str:
    """A file's SHA-256, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _draft_prefix(path: Path) -> str:
    return f".hilo-draft-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _publish(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)
