"""`python -m training study`. Each step imports what it needs, so that `train` runs with torch and numpy alone."""

import argparse
from pathlib import Path

from .configs import CONFIGS, VARIANTS, read_study, write_study

_CHANGES = ("train", "test", "people", "test_people", "steps", "seeds", "variants", "smplx", "weights", "resolution")
_STEPS = {
    "prepare": "render the people, and run the frozen networks",
    "train": "train every variant",
    "evaluate": "measure every variant, with and without noise",
    "tables": "write tables.md",
    "run": "do those four, or what is left of them",
}


def add_study(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    """Give a parser the study's steps, and return their parsers."""
    steps = parser.add_subparsers(dest="step", required=True)
    add = steps.add_parser("new", help="define the study in RUN, or change its budget").add_argument
    add("config", choices=CONFIGS)
    add("--train", type=source, metavar="SOURCE", help="generated, thuman:FOLDER, cape:FOLDER or scans:FOLDER")
    add("--test", type=source, metavar="SOURCE")
    for name in ("--people", "--test-people", "--steps", "--seeds"):
        add(name, type=count, metavar="N")
    add("--variants", nargs="+", choices=VARIANTS, metavar="NAME", help=", ".join(VARIANTS))
    add("--smplx", type=_absolute, metavar="MODEL_FILE", help="a licensed SMPL-X .npz model, in place of the open body")
    add("--weights", type=_absolute, metavar="FOLDER", help="the frozen image networks (default: those that ship)")
    add("--resolution", type=int, choices=(65, 129, 257, 513))
    return {name: steps.add_parser(name, help=text) for name, text in _STEPS.items()}


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def source(text: str) -> str:
    kind, _, folder = text.partition(":")
    if text != "generated" and not (kind in ("thuman", "cape", "scans") and folder):
        raise argparse.ArgumentTypeError("must be generated, thuman:FOLDER, cape:FOLDER or scans:FOLDER")
    return f"{kind}:{_absolute(folder)}" if folder else text


def _absolute(text: str) -> str:
    return str(Path(text).expanduser().resolve())


def run_study(options: argparse.Namespace) -> None:
    folder = options.run
    if options.step == "new":
        write_study(folder, options.config, {name: value for name in _CHANGES if (value := getattr(options, name))})
        return
    study, share = read_study(folder), slice(getattr(options, "first", 0), None, getattr(options, "every", 1))
    if options.step in ("prepare", "run"):
        from .prepare import prepare_study

        prepare_study(study, folder, options.assets, options.device, share)
    if options.step in ("train", "run"):
        from .task import train_variants

        train_variants(study, folder, options.device, share)
    if options.step in ("evaluate", "run"):
        from .scoring import score_runs

        score_runs(study, folder, options.device, share)
    if options.step in ("tables", "run"):
        from .tables import write_tables

        print(write_tables(study, folder))
