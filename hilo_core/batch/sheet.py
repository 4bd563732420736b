"""A batch's contact sheet: the failures, then the doubtful results, then the rest."""

from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..files import whole_file
from .photos import SIGNATURE
from .records import FOLDER, kept_path, read_records


def save_png(image: Image.Image, path: Path) -> None:
    """Write a picture, marked so that no folder scan takes it for a photo."""
    text = PngInfo()
    text.add_text(*SIGNATURE)
    with whole_file(path) as draft:
        image.save(draft, "PNG", pnginfo=text, compress_level=3)


def write_sheet(folder: Path, failures: list[tuple[str, str]], path: Path) -> None:
    """Draw the failures (name and reason), then every output of a folder, other shards' and earlier runs' too."""
    from ..preview.sheet import contact_sheet, text_row

    with FileLock(folder / FOLDER / "sheet.lock"):
        rows: list[np.ndarray | Path] = [text_row(name, [reason]) for name, reason in failures]
        for record in sorted(read_records(folder), key=lambda record: -len(record.warnings)):
            if (folder / record.output).exists() and (row := kept_path(folder / record.output, ".jpg")).exists():
                rows.append(row)
        if rows:
            save_png(Image.fromarray(contact_sheet(rows)), path)
