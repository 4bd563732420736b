"""A photo's focal length."""

import math
from typing import Any

from PIL.ExifTags import Base

DEFAULT_LENS = 50  # Millimetres on 35 mm film.
_FILM_DIAGONAL = math.hypot(36, 24)


def focal_pixels(size: tuple[int, int], exif: dict[int, Any]) -> float:
    """The focal length in pixels of a picture of `size`, from the tags of its Exif directory, which may be empty."""
    lens = exif.get(Base.FocalLengthIn35mmFilm)
    if not isinstance(lens, int) or not 10 <= lens <= 2000:  # Cameras write 0 for "unknown".
        lens, exif = DEFAULT_LENS, {}
    short, long = _frame(size, exif)
    # Sensors are between 4:3 and 3:2, so a squarer or a slimmer picture has been cut from a larger one.
    return lens / _FILM_DIAGONAL * math.hypot(max(long, short * 4 / 3), max(short, long * 2 / 3))


def _frame(size: tuple[int, int], exif: dict[int, Any]) -> list[int]:
    """The sides of the picture as it was shot, in today's pixels: another shape in the tags shows a later crop."""
    short, long = sorted(size)
    tagged = [exif.get(Base.ExifImageWidth), exif.get(Base.ExifImageHeight)]
    shot = sorted(side for side in tagged if isinstance(side, int))
    if len(shot) == 2 and short <= shot[0] and long <= shot[1]:
        cropped = not math.isclose(long / short, shot[1] / shot[0], rel_tol=0.02)
        if cropped and long >= shot[1] / 2:  # A much smaller picture has most likely been shrunk as well.
            return shot
    return [short, long]
