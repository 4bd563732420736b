"""Finds the photos of a batch, and the files beside each that apply to it."""

import json
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image

from ..errors import HiloError
from .request import settings_of

SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
SIGNATURE = ("Software", "HiLo")  # In the text of each PNG that we draw.
_SIDE_PICTURES = ("back", "mask")


def list_photos(paths: Iterable[Path]) -> list[Path]:
    """The named files and the pictures in the named folders, each once and sorted, without backs and masks."""
    found = [photo for path in paths for photo in (_scan(path) if os.path.isdir(path) else [path])]
    photos = {os.path.realpath(photo): photo for photo in found}
    sides = {(photo.parent, f"{photo.stem}.{side}".lower()) for photo in found for side in _SIDE_PICTURES}
    return [photo for _, photo in sorted(photos.items()) if (photo.parent, photo.stem.lower()) not in sides]


def side_options(photo: Path) -> dict[str, Any]:
    """The options that NAME.back.*, NAME.mask.* and NAME.json beside a photo give."""
    options: dict[str, Any] = {}
    if os.path.isfile(photo):
        stems = {f"{photo.stem}.{side}".lower(): side for side in _SIDE_PICTURES}
        options = {stems[path.stem.lower()]: path for path in _pictures(photo.parent) if path.stem.lower() in stems}
        if os.path.isfile(photo.with_suffix(".json")):
            options |= _read_options(photo.with_suffix(".json"))
    return options


def _pictures(folder: Path) -> list[Path]:
    try:
        names = sorted(entry.name for entry in os.scandir(folder) if entry.is_file())
    except OSError as error:
        raise HiloError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    return [folder / name for name in names if os.path.splitext(name)[1].lower() in SUFFIXES and name[0] != "."]


def _scan(folder: Path) -> list[Path]:
    textures = {f"{model.stem}_{kind}.png" for model in folder.glob("*.fbx") for kind in ("colour", "normal")}
    return [path for path in _pictures(folder) if path.name not in textures and not _is_signed(path)]


def _is_signed(path: Path) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG"]) as image:
            return SIGNATURE in image.info.items()
    except (OSError, ValueError, Image.DecompressionBombError):  # Its job will say what is wrong, if anything is.
        return False


def _read_options(path: Path) -> dict[str, Any]:
    try:
        options = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise HiloError(f"Cannot read {path} as JSON: {error}.") from error
    if isinstance(options, dict) and {"camera", "joints"} <= options.keys():
        return {}  # An earlier --report.
    if not isinstance(options, dict) or options.keys() - {"height", "person"}:
        raise HiloError(f'{path} may hold only a height and a person, as in {{"height": 1.8, "person": 2}}.')
    try:
        settings_of(options)
    except HiloError as error:
        raise HiloError(f"{path}: {error}") from error
    return options
