"""The options that `hilo reconstruct` and Blender's `hilo` command share."""

import argparse
import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..errors import HiloError
from ..settings import CHOICES, DEFAULT_HEIGHT, Settings


@dataclass(frozen=True)
class Request:
    """What one command asks for."""

    photos: tuple[Path, ...]  # Files and folders.
    output: Path
    to_folder: bool  # Whether `output` is a folder, which makes this a batch.
    options: dict[str, Any] = field(default_factory=dict)  # The fields of `Settings` given; "person" may be "all".
    report: Path | None = None
    preview: Path | None = None
    shard: tuple[int, int] = (1, 1)  # This part, counted from 1, and the number of parts.
    overwrite: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give a parser the options that `read_request` reads."""
    add = parser.add_argument
    add("photos", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    add("-o", "--output", required=True, metavar="OUT", help="a file, or a folder that gets one for each photo")
    add("--quality", choices=CHOICES["quality"], help="default: standard")
    add("--height", type=float, metavar="METRES", help=f"the person's height when standing (default: {DEFAULT_HEIGHT})")
    add("--person", type=person, metavar="N|all", help="which person, by size (default: 1, the largest)")
    add("--mask", type=Path, metavar="FILE", help="a picture that is white on the person and black elsewhere")
    add("--back", type=Path, metavar="PHOTO", help="a photo from behind, in roughly the same pose")
    add("--triangles", type=int, metavar="N", help="of the rigged mesh (default: by quality)")
    add("--lods", type=int, metavar="N", help="meshes, each with half the triangles of the last (default: 1)")
    add("--texture-size", type=int, metavar="N", help="pixels, a power of two (default: by quality)")
    add("--rest", choices=CHOICES["rest"], help="the rest pose (default: T)")
    add("--engine", choices=CHOICES["engine"], help="its bone names, axes and scale (default: SMPL-X names)")
    add("--smplx", type=Path, metavar="MODEL_FILE", help="a licensed SMPL-X .npz model to shape the clothes around")
    add("--weights", type=Path, metavar="FOLDER", help="your own trained weights")
    add("--device", choices=CHOICES["device"], help="default: auto")
    add("--report", type=Path, metavar="FILE.json", help="write the camera, joints, height, timings and warnings")
    add("--preview", type=Path, metavar="FILE.png", help="draw the result from several sides")
    add("--shard", type=shard, default=(1, 1), metavar="I/N", help="do part I of N of a batch, counted from 1")
    add("--overwrite", action="store_true", help="replace existing outputs")


def person(text: str) -> int | str:
    return text if text == "all" else int(text)


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("must be I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def settings_of(options: dict[str, Any]) -> Settings:
    """The settings of a request's options; for "all" people, those of the first."""
    return Settings(**(options | {"person": 1} if options.get("person") == "all" else options))


def read_request(args: argparse.Namespace, suffixes: tuple[str, ...]) -> Request:
    """Check parsed arguments, for a program that writes files with `suffixes`. `HiloError` means wrong usage."""
    options = {option.name: value for option in fields(Settings) if (value := getattr(args, option.name)) is not None}
    settings_of(options)
    output = Path(args.output)
    to_folder = args.output.endswith(("/", os.sep)) or not output.suffix or os.path.isdir(output)
    if not to_folder and output.suffix.lower() not in suffixes:
        raise HiloError(f"The output must end in {', '.join(suffixes)} or, for a folder, a slash; {output} does not.")
    several = len(args.photos) > 1 or os.path.isdir(args.photos[0])
    if not to_folder and (several or args.shard != (1, 1)):
        raise HiloError(f"A batch needs a folder as its output, and {output} names one file.")
    if several and (args.mask or args.back):
        raise HiloError(
            "--mask and --back are for one photo; in a batch, put NAME.mask.png or NAME.back.jpg beside it."
        )
    for path, suffix in ((args.report, ".json"), (args.preview, ".png")):
        if path and path.suffix.lower() != suffix:
            raise HiloError(f"The name {path} must end in {suffix}.")
    photos = tuple(args.photos)
    return Request(photos, output, to_folder, options, args.report, args.preview, args.shard, args.overwrite)
