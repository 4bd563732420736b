"""What a batch remembers about each output, in a hidden folder beside it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

FOLDER = ".hilo"
_VERSION = 1


@dataclass(frozen=True)
class Record:
    """It holds hashes and plain names, never a path."""

    name: str  # The name that the photo owns in this folder.
    output: str  # The output's file name.
    photo: str  # The photo's file name.
    place: str  # Hash of the photo's full path.
    content: str  # Hash of the photo.
    recipe: str  # Hash of the settings, with the mask, back photo and weights.
    result: str  # Hash of the output.
    people: int
    warnings: list[str]

    def write(self, output: Path) -> None:
        kept_path(output, ".json").write_text(json.dumps({"version": _VERSION} | asdict(self)))


def kept_path(output: Path, suffix: str) -> Path:
    """Where an output's record (".json") or its row of the contact sheet (".jpg") is kept."""
    return output.parent / FOLDER / (output.name + suffix)


def report_path(output: Path) -> Path:
    """Where a batch puts an output's report."""
    return output.with_suffix(".report.json")


def read_record(path: Path) -> Record | None:
    """A record, or None if it is missing, damaged or of another version."""
    try:
        values = json.loads(path.read_bytes())
        return Record(**values) if values.pop("version") == _VERSION else None
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None


def read_records(folder: Path) -> list[Record]:
    """The records of all the outputs in a folder."""
    return [record for path in sorted((folder / FOLDER).glob("*.json")) if (record := read_record(path))]
