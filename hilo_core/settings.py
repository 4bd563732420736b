"""What a user can ask for. Imports nothing heavy, so that `hilo --help` stays quick."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args

from .errors import HiloError


@dataclass(frozen=True)
class Quality:
    resolution: int  # Grid points along the person's longest side.
    triangles: int
    texture_size: int


QUALITIES = {
    "draft": Quality(129, 10_000, 1024),
    "standard": Quality(257, 30_000, 2048),
    "fine": Quality(513, 70_000, 4096),
}
DEFAULT_HEIGHT = 1.7  # Metres.

Rest = Literal["T", "A"]
Engine = Literal["unity", "unreal", "godot", "mixamo"]
Device = Literal["auto", "cpu", "cuda", "mps"]
CHOICES = {
    "quality": tuple(QUALITIES),
    "rest": get_args(Rest),
    "engine": get_args(Engine),
    "device": get_args(Device),
    "texture_size": (256, 512, 1024, 2048, 4096, 8192),
}
RANGES = {"height": (0.3, 3.0), "person": (1, 99), "triangles": (1_000, 500_000), "lods": (1, 6)}


@dataclass(frozen=True)
class Settings:
    """The options of one reconstruction. A value out of range raises `HiloError`. Paths may be given as strings."""

    quality: Literal["draft", "standard", "fine"] = "standard"
    height: float | None = None  # Metres from sole to crown when standing; None assumes DEFAULT_HEIGHT.
    person: int = 1  # 1 is the largest person in the photo, 2 the next, and so on.
    mask: Path | None = None
    back: Path | None = None  # A photo from behind, in roughly the same pose.
    triangles: int | None = None  # None takes the quality's.
    lods: int = 1  # The number of meshes, each with half the triangles of the one before.
    texture_size: int | None = None  # None takes the quality's.
    rest: Rest = "T"
    engine: Engine | None = None
    smplx: Path | None = None  # A licensed SMPL-X `.npz` model, to guide the field in place of the open body.
    weights: Path | None = None  # A folder to use in place of the weights that ship.
    device: Device = "auto"

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is None and field.default is None:
                continue
            if field.name in CHOICES or field.name in RANGES:
                _check(field.name, value)
            else:
                object.__setattr__(self, field.name, Path(value))

    @property
    def resolved(self) -> Quality:
        """The quality's numbers, with the user's own in their place."""
        preset = QUALITIES[self.quality]
        return Quality(preset.resolution, self.triangles or preset.triangles, self.texture_size or preset.texture_size)


def _check(name: str, value: Any) -> None:
    if name in CHOICES:
        allowed = "one of " + ", ".join(map(str, CHOICES[name]))
        valid = value in CHOICES[name] and not isinstance(value, float)
    else:
        low, high = RANGES[name]
        allowed = f"from {low} to {high} metres" if name == "height" else f"a whole number from {low:,} to {high:,}"
        valid = isinstance(value, Real if name == "height" else Integral) and low <= value <= high  # type: ignore[operator]
    if not valid or isinstance(value, bool):
        raise HiloError(f"The setting {name.replace('_', ' ')} must be {allowed}, not {value!r}.")
