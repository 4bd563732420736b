"""The contact sheet: one row of pictures for each photo of a batch."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from .render import BACKDROP, Renderer
from .views import close_ups, posed, turnaround

if TYPE_CHECKING:
    from ..avatar.avatar import Avatar
    from ..body.fit import Fit  # It brings in torch, which the process that joins the rows has no use for.

PANEL = (240, 360)  # Width and height in pixels.
WIDTH = 7 * PANEL[0] + PANEL[1]
TALLEST = 16_000  # Pixels; many viewers open nothing larger.
LINE = 20  # Pixels for a line of text.


def sheet_row(avatar: "Avatar", name: str) -> np.ndarray:
    """Name and warnings, over the photo, three textured and three clay views, and close-ups; (H, WIDTH, 3) uint8."""
    pictures = [
        _photo(avatar.fit),
        turnaround(posed(avatar.character), PANEL),
        turnaround(Renderer(avatar.surface), PANEL),
        close_ups(avatar.character, PANEL[1] // 2),
    ]
    return np.vstack([text_row(name, avatar.warnings), np.hstack(pictures)])


def text_row(name: str, messages: Sequence[str]) -> np.ndarray:
    """A name with messages under it, (H, WIDTH, 3) uint8."""
    names, notes = _lines([name]), _lines(messages)
    image = Image.new("RGB", (WIDTH, LINE * (len(names) + len(notes)) + 8), (32, 33, 36))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    for number, line in enumerate(names + notes):
        draw.text((8, 4 + LINE * number), line, "white" if number < len(names) else "gold", font)
    return np.asarray(image)


def contact_sheet(rows: Sequence[np.ndarray | Path]) -> np.ndarray:
    """Rows (H, WIDTH, 3) one under another, shrunk if the sheet would be more than `TALLEST` pixels high.

    Rows that are picture files are decoded one at a time, so that a long batch needs no more memory than a short one.
    """

    def each(function: Callable[[Image.Image], Any]) -> Iterator[Any]:
        for row in rows:
            with Image.open(row) if isinstance(row, Path) else Image.fromarray(row) as image:
                yield function(image)

    factor = -(-sum(each(lambda image: image.height)) // TALLEST)
    return np.vstack(list(each(lambda image: np.asarray(image.reduce(factor)))))


def _photo(fit: "Fit") -> np.ndarray:
    """The person's part of the photo, as a panel."""
    image = Image.fromarray(fit.person.image)
    left, top, right, bottom = Image.fromarray(fit.mask > 127).getbbox() or (0, 0, *image.size)
    margin = max(right - left, bottom - top) // 20
    part = image.crop((left - margin, top - margin, right + margin, bottom + margin))
    return np.asarray(ImageOps.pad(part, PANEL, color=BACKDROP))


def _lines(texts: Sequence[str]) -> list[str]:
    # The built-in font has few letters beyond ASCII, and escapes tell two names apart where empty boxes would not.
    return [line for text in texts for line in textwrap.wrap(text.encode("ascii", "backslashreplace").decode(), 220)]
