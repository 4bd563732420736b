"""Decides which photo goes to which file, with which settings."""

import hashlib
import itertools
import os
import unicodedata
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..errors import HiloError
from ..files import digest
from ..settings import Settings
from .photos import list_photos, side_options
from .records import Record, read_records
from .request import Request, settings_of


@dataclass(frozen=True)
class Job:
    """One person in one photo, and the files to write."""

    photo: Path
    settings: Settings
    name: str  # The output's stem, without the person's number.
    output: Path
    report: Path | None = None
    preview: Path | None = None
    in_batch: bool = False
    everyone: bool = False  # Whether the job stands for each person in the photo.

    def for_person(self, number: int) -> "Job":
        """One person's part of a job for everyone."""

        def numbered(path: Path) -> Path:
            return path.with_stem(f"{path.stem}.person{number}")

        return replace(
            self,
            settings=replace(self.settings, person=number),
            output=numbered(self.output),
            report=self.report and numbered(self.report),
            preview=self.preview and numbered(self.preview),
        )

    def recipe(self) -> str:
        """A hash that changes with anything but the photo that shapes the output."""
        options = asdict(self.settings) | {"device": None}
        for name, path in options.items():
            if isinstance(path, Path):
                options[name] = [digest(file) for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
        return _hash(repr(options))


def place(photo: Path) -> str:
    """A hash of where a photo is."""
    return _hash(os.path.realpath(photo))


def plan(request: Request, suffix: str) -> list[tuple[Path, Path]]:
    """Each photo of the request's shard, with its output."""
    if not request.to_folder:
        return [(request.photos[0], request.output)]
    photos = list_photos(request.photos)
    if not photos:
        raise HiloError(f"There are no photos in {', '.join(map(str, request.photos))}.")
    names = _names(photos, read_records(request.output))
    part, parts = request.shard
    mine = [photo for photo in photos if int(_hash(_folded(photo.stem)), 16) % parts == part - 1]
    return [(photo, request.output / (names[photo] + suffix)) for photo in mine]


def job_for(request: Request, photo: Path, output: Path) -> Job:
    """A photo's job. The files beside it overrule a batch's options, but not those given for it alone."""
    beside = side_options(photo)
    options = beside | request.options if request.photos == (photo,) else request.options | beside
    job = Job(photo, settings_of(options), output.stem, output, everyone=options.get("person") == "all")
    if request.to_folder:
        return replace(job, in_batch=True)
    return replace(job, report=request.report, preview=request.preview)


def _names(photos: list[Path], records: list[Record]) -> dict[Path, str]:
    """A photo keeps the name that it was given before, even if it has moved. Others take STEM, STEM-2 and so on."""
    by_place = {record.place: record.name for record in records}
    names = {photo: by_place[place(photo)] for photo in photos if place(photo) in by_place}
    for photo in [photo for photo in photos if photo not in names]:
        for record in records:
            if record.photo == photo.name and record.name not in names.values() and record.content == digest(photo):
                names[photo] = record.name
                break
    taken = {_folded(record.name) for record in records}
    for number in itertools.count(1):
        waiting = [photo for photo in photos if photo not in names]
        if not waiting:
            break
        for photo in waiting:
            name = photo.stem if number == 1 else f"{photo.stem}-{number}"
            if _folded(name) not in taken:
                names[photo] = name
                taken.add(_folded(name))
    return names


def _folded(name: str) -> str:
    """Windows and macOS take names that differ only in case or in how an accent is encoded for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
