"""Times each step of training on a few people, and prints a Markdown table.

python -m benchmarks.speed_training ASSETS [--people N]
"""

import argparse
import tempfile
from pathlib import Path

import torch

from hilo_core.networks import WEIGHTS_FOLDER, load_network
from training.cue_task import cue_task
from training.field_task import field_task
from training.fitted import prepare_fitted
from training.generate import VIEWS, generate
from training.loop import Schedule, train

from .speed_doors import timed
from .speed_tables import hardware, print_table

_STEPS = 20


def rates(assets: Path, folder: Path, people: int) -> dict[str, float]:
    """Pictures a second in each step, after a first round that loads assets and compiles kernels."""
    pictures, fitted, network = folder / "pictures", folder / "fitted", load_network(WEIGHTS_FOLDER, "cues")
    generate(assets, pictures, range(people))
    found = {"generate": VIEWS * people / timed(generate, assets, pictures, range(people, 2 * people))[0]}
    paths = sorted(pictures.glob("*.npz"))
    found["prepare"] = len(paths) / timed(prepare_fitted, network, paths, fitted)[0]
    for name, task, records, batch in (("cues", cue_task(), pictures, 8), ("field", field_task(), fitted, 4)):
        train(task, records, folder / f"{name}.pt", Schedule(2, batch))
        seconds, _ = timed(train, task, records, folder / f"{name}.pt", Schedule(2 + _STEPS, batch))
        found[f"train {name}"] = _STEPS * batch / seconds
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path, help="the wardrobe, poses and backdrops")
    parser.add_argument("--people", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hilo-speed-") as scratch:
        found = rates(options.assets, Path(scratch), options.people)
    print(f"\n{hardware()}; threads: {torch.get_num_threads()}\n")
    print_table("Training", ["pictures a second"], {f"`{name}`": [rate] for name, rate in found.items()})


if __name__ == "__main__":
    main()
