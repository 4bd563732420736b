"""A `Fit` as one versioned `.npz` file of plain arrays. It holds the picture, so a rebuild needs no photo."""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..camera import Camera
from ..cues.maps import Cues, Guess
from ..errors import HiloError
from ..files import whole_file
from ..photo.person import Landmarks, Person
from .fit import Fit
from .model import BodyParams

VERSION = 2  # Version 1 lacks `Cues.drape`, whose default serves.
_TYPES = {kind.__name__: kind for kind in (Fit, Person, Landmarks, Cues, Guess, Camera, BodyParams)}


def save_fit(fit: Fit, path: Path) -> None:
    arrays: dict[str, Any] = {}
    outline = json.dumps({"version": VERSION, "fit": _described(fit, "fit", arrays)})
    with whole_file(Path(path)) as draft, draft.open("wb") as file:
        np.savez(file, outline=outline, **arrays)


def load_fit(path: Path) -> Fit:
    try:
        with np.load(path) as arrays:
            outline = json.loads(str(arrays["outline"]))
            if outline["version"] > VERSION:
                raise HiloError(f"{path} is a fit from a newer version of HiLo; upgrade to open it.")
            return _restored(outline["fit"], arrays)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise HiloError(f"{path} cannot be read as a saved fit.") from error


def _described(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """The value in JSON's types, with its arrays moved to `arrays`."""
    if is_dataclass(value):
        members = {f.name: _described(getattr(value, f.name), f"{name}.{f.name}", arrays) for f in fields(value)}
        return {"type": type(value).__name__, "fields": members}
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_described(item, name, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _restored(value: Any, arrays: Any) -> Any:
    if not isinstance(value, dict):
        return tuple(value) if isinstance(value, list) else value
    if "array" in value:
        return arrays[value["array"]]
    return _TYPES[value["type"]](**{name: _restored(member, arrays) for name, member in value["fields"].items()})
