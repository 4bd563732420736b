"""Where a study's people come from, and which of them it trains, validates and tests on."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from hilo_core.body.model import BodyModel, open_body
from hilo_core.body.smplx_model import converted
from hilo_core.errors import HiloError
from hilo_core.networks import Networks

from ..people.outfits import dressed_person
from ..people.shading import Scene
from ..people.split import Split
from ..scans.cape import cape_scans
from ..scans.meshes import SUFFIXES, read_scan
from ..scans.subjects import Subject, with_fitted_body
from ..scans.thuman import thuman_scans
from .configs import Study


class Entry(Protocol):
    @property
    def name(self) -> str: ...

    def load(self, model: BodyModel, networks: Networks, random: np.random.Generator) -> Subject: ...


@dataclass(frozen=True)
class Generated:
    assets: Path
    split: Split
    seed: tuple[int, int]

    @property
    def name(self) -> str:
        return f"{self.seed[0]:06}"

    def load(self, model: BodyModel, networks: Networks, random: np.random.Generator) -> Subject:
        person = dressed_person(self.assets, self.split, random)
        params = person.params
        if model is not open_body():
            params = converted(model, params.pose, open_body().pose(params).surface)
        group = "loose clothes" if person.outfit == "robe" else "other clothes"
        return Subject(Scene(person.pieces, random), model, params, group=group)


@dataclass(frozen=True)
class LooseScan:
    name: str
    path: Path

    def load(self, model: BodyModel, networks: Networks, random: np.random.Generator) -> Subject:
        return with_fitted_body(read_scan(self.path), model, networks, random)


def random_of(entry: Entry) -> np.random.Generator:
    return np.random.default_rng(entry.seed if isinstance(entry, Generated) else zlib.crc32(entry.name.encode()))


def splits(study: Study, assets: Path) -> dict[str, list[Entry]]:
    """The people for the folders `fitted`, `validation` and `test`. Nobody is in two."""

    def generated(split: Split, stream: int, count: int) -> list[Entry]:
        if not (assets / "wardrobe/index.csv").is_file():
            raise HiloError(f"There is no wardrobe in {assets}; run the fetch command, or give --assets.")
        return [Generated(assets, split, (seed, stream)) for seed in range(count)]

    taken = study.people + study.validation_people
    if study.train == "generated":
        train, validation = generated("train", 5, study.people), generated("unseen", 6, study.validation_people)
    else:
        scans = _scans(study.train)
        train, validation = scans[: study.people], scans[study.people : taken]
    if study.test == "generated":
        test = generated("unseen", 0, study.test_people)  # The first of the model card's unseen people.
    else:
        test = _scans(study.test)[taken if study.test == study.train else 0 :][: study.test_people]
    if not validation or not test:
        raise HiloError(f"Training on {study.people} scans leaves none to validate or test on; give fewer --people.")
    return {"fitted": train, "validation": validation, "test": test}


def _scans(source: str) -> list[Entry]:
    kind, _, folder = source.partition(":")
    if scans := _LISTERS[kind](Path(folder)):
        return list(scans)
    raise HiloError(f"No scans were found for {source}; docs/research.md shows the layouts.")


def _loose_scans(folder: Path) -> list[LooseScan]:
    scans = []
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in relative.parts):
            plain = re.sub(r"\W+", "_", path.stem, flags=re.ASCII)  # The checksum parts namesakes in two folders.
            scans.append(LooseScan(f"{plain}_{zlib.crc32(bytes(relative)):08x}", path))
    return scans


_LISTERS: dict[str, Callable[[Path], Sequence[Entry]]] = {
    "thuman": thuman_scans,
    "cape": cape_scans,
    "scans": _loose_scans,
}
