"""The commands that reproduce the body, the weights and the paper's tables."""

import argparse
import json
import os
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from hilo_core.errors import HiloError

from .study.command import add_study, count, run_study


def _fetch(options: argparse.Namespace) -> None:
    """Download the wardrobe, poses and backdrops into ASSETS."""
    from .assets.fetch import fetch_assets

    for note in fetch_assets(options.assets, options.mirror.removesuffix("/")):
        print(note, file=sys.stderr)


def _bake(options: argparse.Namespace) -> None:
    """Bake the open body, and label its face. Needs the `bake` extra."""
    from .bake import bake
    from .face_landmarks import label_face

    bake(options.assets)
    label_face(options.assets)


def _generate(options: argparse.Namespace) -> None:
    """Render people into RUN/pictures, two pictures of each."""
    from .generate import generate

    generate(options.assets, options.run / "pictures", range(options.first, options.people, options.every))


def _priors(options: argparse.Namespace) -> None:
    """Learn the body fit's priors from RUN/pictures."""
    from .priors import learn_priors

    learn_priors(sorted(options.run.glob("pictures/*.npz")))


def _prepare(options: argparse.Namespace) -> None:
    """Add predicted cues and imperfect bodies to the pictures, into RUN/fitted."""
    from hilo_core.networks import load_network

    from .fitted import prepare_fitted

    pictures = sorted(options.run.glob("pictures/*.npz"))[options.first :: options.every]
    prepare_fitted(load_network(options.weights or options.run / "weights", "cues"), pictures, options.run / "fitted")  # type: ignore[arg-type]


def _train(options: argparse.Namespace) -> None:
    """Train the image network (cues), or the cloth and occupancy networks (field), into RUN/weights."""
    from .cue_task import cue_task
    from .field_task import field_task
    from .loop import Schedule, train

    make, records, batch = {"cues": (cue_task, "pictures", 8), "field": (field_task, "fitted", 4)}[options.network]
    task = make(seed=options.seed)  # type: ignore[operator]
    checkpoint = options.run / f"{options.network}.pt"
    if checkpoint.exists():
        print(f"Going on from {checkpoint}" + (", not from --weights." if options.weights else "."), flush=True)
    elif options.weights:
        from .weights import start_from

        start_from(task, options.weights)
    schedule = Schedule(options.steps, options.batch or batch, options.rate, seed=options.seed, device=options.device)
    train(task, options.run / records, checkpoint, schedule)
    if os.environ.get("RANK", "0") != "0":
        return
    if not all(map(find_spec, ("safetensors", "embreex"))):
        print(f"To write the weights, take {checkpoint} to where HiLo is installed, and run this command there.")
        return
    from .weights import save_task

    save_task(task, options.run / "weights")


def _evaluate(options: argparse.Namespace) -> None:
    """Print the model card's figures, as means over pictures."""
    from hilo_core.settings import Settings

    from .evaluation.measures import photo_only, stance, true_body
    from .evaluation.real_photos import real_photos, resaved

    measures = {
        "true-body": true_body,
        "photo-only": photo_only,
        "stance": stance,
        "real-photos": real_photos,
        "resaved": resaved,
    }
    settings = Settings(weights=options.weights, device=options.device)
    for name in [options.measure] if options.measure else measures:
        columns = defaultdict(list)
        for row in measures[name](options.assets, settings, *[options.count] if options.count else ()):
            for column, value in row.items():
                columns[column].append(value)
        print(
            name,
            json.dumps(
                {f"{column} ({len(values)})": round(float(np.mean(values)), 3) for column, values in columns.items()},
                indent=2,
            ),
            flush=True,
        )


def _study(options: argparse.Namespace) -> None:
    """Train and measure the paper's variants at one budget, and write its tables."""
    run_study(options)


def _example(options: argparse.Namespace) -> None:
    """Render examples/person.png."""
    from .example import render_example

    render_example(options.assets, Path(__file__).parents[1] / "examples" / "person.png")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("--assets", type=Path, default=Path("runs/assets"), help="the wardrobe, poses and backdrops")
    parser.add_argument("--run", type=Path, default=Path("runs"), help="where records, checkpoints and weights go")
    commands, add = parser.add_subparsers(required=True), {}
    for action in (_fetch, _bake, _generate, _priors, _prepare, _train, _evaluate, _study, _example):
        command = commands.add_parser(action.__name__[1:], help=action.__doc__, description=action.__doc__)
        command.set_defaults(action=action)
        add[action] = command.add_argument
    steps = add_study(commands.choices["study"])
    add[_fetch]("--mirror", default="https://", metavar="URL", help="get each file from URL/HOST/PATH")
    add[_generate]("people", type=int)
    for shared in (add[_generate], add[_prepare], *(steps[s].add_argument for s in ("prepare", "train", "evaluate"))):
        shared("--first", type=int, default=0, help="with --every, shares the work among processes")
        shared("--every", type=count, default=1)
    add[_prepare]("--weights", type=Path, help="the image network's folder (default: RUN/weights)")
    add[_train]("network", choices=["cues", "field"])
    add[_train]("steps", type=count)
    add[_train]("--weights", type=Path, help="a folder of weights to start from")
    add[_train]("--batch", type=count)
    add[_train]("--rate", type=float, default=2e-3)
    add[_train]("--seed", type=int, default=0)
    add[_evaluate]("measure", nargs="?", choices=["true-body", "photo-only", "stance", "real-photos", "resaved"])
    add[_evaluate]("--weights", type=Path, help="a folder of weights (default: those that ship)")
    add[_evaluate]("--count", type=int, help="fewer pictures, for a quick look")
    for placed in (add[_train], add[_evaluate], *(steps[s].add_argument for s in steps if s != "tables")):
        placed("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
    return parser


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        options.action(options)
    except HiloError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
