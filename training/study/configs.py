"""What a study trains, on which data and for how long."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hilo_core.errors import HiloError
from hilo_core.field.network import FieldConfig
from hilo_core.files import whole_file

from ..loop import Schedule

NOISES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_VERSION = 1
_BUDGET = {"steps", "seeds", "variants"}  # These may change, as each budget has a folder of its own.

_HILO = FieldConfig(picture=False, held=False)
_ICON = replace(_HILO, bands=0, voxels=False, interaction=False)
_BODILESS = replace(_ICON, distance=False, nearest=False, cloth_maps=False)
VARIANTS = {
    "pifu": replace(_BODILESS, depth=True),
    "pifu-sdf": replace(_BODILESS, distance=True),
    "pamir": replace(_BODILESS, voxels=True),
    "pamir-sdf": replace(_BODILESS, voxels=True, distance=True),
    "icon": _ICON,
    "icon-no-sdf": replace(_ICON, distance=False, depth=True),
    "icon-voxels": replace(_ICON, voxels=True),  # It is also HiLo with neither the bands nor the interaction.
    "d-if": replace(_ICON, uncertainty=True),
    "d-if-voxels": replace(_ICON, uncertainty=True, voxels=True),
    "hilo": _HILO,
    "hilo-plain-sdf": replace(_HILO, bands=0),
    "hilo-scaled-sdf": replace(_HILO, bands=0, gain=35),  # Our control: do the bands only make a small input larger?
    "hilo-all-bands": replace(_HILO, progressive=False),
    "hilo-no-interaction": replace(_HILO, interaction=False),
    "hilo-no-voxels": replace(_HILO, voxels=False),
    "shipped": FieldConfig(drape=False),  # A study keeps no wrap for each noisy body.
}
MAIN = ("pifu", "pamir", "icon", "d-if", "hilo")  # These are trained with every seed, and the rest with the first.


@dataclass(frozen=True)
class Study:
    """The defaults are the `open` config: generated people, at a budget that two cores can meet."""

    train: str = "generated"  # Or thuman:FOLDER, cape:FOLDER or scans:FOLDER.
    test: str = "generated"
    people: int = 150  # To train on. Those to validate on come next, and then, from the same source, those to test on.
    validation_people: int = 5
    test_people: int = 30
    views: int = 2  # Of each person to train on.
    test_views: int = 1
    orthographic: bool = False  # Whether generated people are shown as scans are, and not in lifelike photos.
    points: int = 4096  # In each record.
    spread: float = 0.03  # Metres: the deviation of their distance from the clothed surface.
    smplx: str | None = None  # A licensed model to use in place of the open body.
    weights: str | None = None  # The folder of the frozen image networks; by default, those that ship.
    hourglass: bool = False
    steps: int = 600
    step_points: int = 2048  # Of each record in a batch.
    schedule: Schedule = Schedule(0, batch=4)  # Its steps and seed are filled in for each run.
    seeds: int = 3
    variants: tuple[str, ...] = tuple(VARIANTS)
    resolution: int = 129

    def runs(self) -> Iterator["Run"]:
        for name in self.variants:
            for seed in range(1, 1 + (self.seeds if name in MAIN else 1)):
                yield Run(name, seed, replace(VARIANTS[name], hourglass=self.hourglass))

    def results(self, folder: Path) -> Path:
        """Where this budget's checkpoints, scores and tables go."""
        return folder / f"steps-{self.steps}"


@dataclass(frozen=True)
class Run:
    variant: str
    seed: int
    config: FieldConfig

    @property
    def name(self) -> str:
        return f"{self.variant}.{self.seed}"


CONFIGS = {
    "open": Study(),
    "paper": Study(
        people=500,
        test_people=150,
        views=36,
        test_views=3,
        orthographic=True,
        points=8000,
        spread=0.09,
        hourglass=True,
        steps=90_000,  # Ten epochs.
        step_points=8000,
        schedule=Schedule(0, batch=2, rate=1e-4, weight_decay=0.0, optimiser="rmsprop", drops=(0.3, 0.8)),
        seeds=1,
        resolution=257,
    ),
}


def write_study(folder: Path, config: str, changes: dict[str, Any]) -> None:
    """Define the study in a folder, as one of `CONFIGS` with some fields changed. Only its budget may change later."""
    path = folder / "study.json"
    if path.exists():
        old, new = vars(read_study(folder)), vars(replace(CONFIGS[config], **changes))
        if others := [name for name in old if old[name] != new[name] and name not in _BUDGET]:
            raise HiloError(f"{folder} holds a study that differs in {', '.join(others)}; choose another --run folder.")
    with whole_file(path) as draft:
        draft.write_text(json.dumps({"version": _VERSION, "config": config, "changes": changes}, indent=2))


def read_study(folder: Path) -> Study:
    path = folder / "study.json"
    if not path.exists():
        raise HiloError(f"There is no study in {folder}; define one with `study new`.")
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] != _VERSION:
            raise HiloError(f"{path} has format version {saved['version']}, not {_VERSION}.")
        return replace(CONFIGS[saved["config"]], **saved["changes"])
    except (ValueError, KeyError, TypeError) as error:
        raise HiloError(f"{path} does not describe a study: {error}.") from error
