"""A batch's contact sheet: the failures, then the doubtful results, then the rest."""

import math
from pathlib import Path

from filelock import FileLock
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from ..files import whole_file
from .photos import SIGNATURE
from .records import FOLDER, kept_path, read_records

_ROW_WIDTH = 1600
_MAX_PIXELS = 60e6  # Viewers choke on more, so a large batch gets smaller rows.
_RED, _BLACK = (170, 20, 20), (0, 0, 0)


def save_png(image: Image.Image, path: Path) -> None:
    """Write a picture, marked so that no folder scan takes it for a photo."""
    text = PngInfo()
    text.add_text(*SIGNATURE)
    with whole_file(path) as draft:
        image.save(draft, "PNG", pnginfo=text, compress_level=3)


def write_sheet(folder: Path, failures: list[str], path: Path) -> None:
    """Draw every output of a folder, including other shards' and earlier runs', under the lines of `failures`."""
    with FileLock(folder / FOLDER / "sheet.lock"):
        entries: list[tuple[str, tuple[int, int, int], Path | None]] = [(line, _RED, None) for line in failures]
        for record in sorted(read_records(folder), key=lambda record: -len(record.warnings)):
            output = folder / record.files[0]
            if output.exists() and (row := kept_path(output, ".jpg")).exists():
                entries.append(("   ".join([output.name, *record.warnings]), _RED if record.warnings else _BLACK, row))
        save_png(_stack(entries), path)


def _stack(entries: list[tuple[str, tuple[int, int, int], Path | None]]) -> Image.Image:
    shapes = [_height_per_width(row) if row else 0.0 for _, _, row in entries]
    width = min(_ROW_WIDTH, int(math.sqrt(_MAX_PIXELS / (sum(shapes) + 1))))
    font, line = ImageFont.load_default(14), 24
    heights = [round(shape * width) for shape in shapes]
    sheet = Image.new("RGB", (width, sum(heights) + line * max(1, len(entries))), "white")
    top = 0
    for (label, colour, row), height in zip(entries, heights):
        ImageDraw.Draw(sheet).text((6, top + 5), label, colour, font)
        if row:
            with Image.open(row) as picture:
                sheet.paste(picture.resize((width, height)), (0, top + line))
        top += line + height
    return sheet


def _height_per_width(path: Path) -> float:
    with Image.open(path) as picture:
        return picture.height / picture.width
