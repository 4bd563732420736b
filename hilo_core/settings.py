"""What a user can ask for. Imports nothing heavy, so that `hilo --help` stays quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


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


@dataclass(frozen=True)
class Settings:
    """The options of one reconstruction."""

    quality: Literal["draft", "standard", "fine"] = "standard"
    height: float | None = None  # Metres from sole to crown when standing; None assumes DEFAULT_HEIGHT.
    person: int = 1  # 1 is the largest person in the photo, 2 the next, and so on.
    mask: Path | None = None
    back: Path | None = None  # A photo from behind, in roughly the same pose.
    triangles: int | None = None  # None takes the quality's.
    lods: int = 1  # The number of meshes, each with half the triangles of the one before.
    texture_size: int | None = None  # None takes the quality's.
    rest: Literal["T", "A"] = "T"
    engine: Literal["unity", "unreal", "godot", "mixamo"] | None = None
    weights: Path | None = None  # A folder to use in place of the weights that ship.
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"

    @property
    def resolved(self) -> Quality:
        """The quality's numbers, with the user's own in their place."""
        preset = QUALITIES[self.quality]
        return Quality(preset.resolution, self.triangles or preset.triangles, self.texture_size or preset.texture_size)
