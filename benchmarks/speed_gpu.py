"""Checks that a GPU gives the CPU's result, and times both. The exit status is 1 if they differ.

python -m benchmarks.speed_gpu [PHOTO...] [--device cuda|mps]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from hilo_core import Settings
from hilo_core.body.fit import Fit
from hilo_core.cues.maps import Cues
from hilo_core.devices import pick_device
from hilo_core.errors import HiloError
from hilo_core.field.field import Field
from hilo_core.networks import load_networks
from training.evaluation.metrics import chamfer

from .speed_doors import EXAMPLE, finished
from .speed_tables import hardware, print_stages, print_table

# Millimetres. Whole avatars are not compared: the body fit, on the CPU either way, magnifies rounding to a centimetre.
_LIMITS = {"Chamfer of the field's surfaces around one fit": 0.5, "mean gap of the cues' body coordinates": 5.0}


def _coordinates_gap(first: Cues, second: Cues) -> float:
    return 1000 * np.linalg.norm(first.coordinates - second.coordinates, axis=2)[first.body_mask > 0.5].mean()


def _run(photos: list[Path], device: Any, scratch: Path) -> tuple[list[dict[str, float]], list[Fit]]:
    settings, seconds, fits = Settings(device=device), [], []
    for photo in [photos[0], *photos]:  # The first run warms up.
        stages, avatar = finished(photo, settings, scratch)
        seconds.append(stages)
        fits.append(avatar.fit)
    return seconds[1:], fits[1:]


def compare(photos: list[Path], device: str) -> bool:
    """Print the times and the differences, and return whether those are within the limits."""
    with tempfile.TemporaryDirectory(prefix="hilo-speed-") as scratch:
        (cpu_seconds, fits), (gpu_seconds, gpu_fits) = (_run(photos, one, Path(scratch)) for one in ("cpu", device))
    print_stages("Warm, at standard: median seconds", {"CPU": cpu_seconds, device: gpu_seconds}, {})
    both = load_networks(None, "cpu"), load_networks(None, device)
    surfaces = [10 * chamfer(*(Field.of(fit, networks).surface(257) for networks in both)) for fit in fits]
    cues = [_coordinates_gap(first.cues, second.cues) for first, second in zip(fits, gpu_fits)]
    rows = {name: [np.max(found), limit] for (name, limit), found in zip(_LIMITS.items(), (surfaces, cues))}
    print_table(f"How far {device} is from the CPU", ["worst photo, mm", "limit, mm"], rows)
    return all(worst <= limit for worst, limit in rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path, default=[EXAMPLE])
    parser.add_argument("--device", choices=("auto", "cuda", "mps"), default="auto")
    args = parser.parse_args()
    if (device := pick_device(args.device).type) == "cpu":
        raise HiloError("There is no GPU that this build of torch can use.")
    print(f"{hardware()}; photos: {len(args.photos)}\n")
    if not compare(args.photos, device):
        raise HiloError(f"The result on {device} differs from the CPU's.")


if __name__ == "__main__":
    try:
        main()
    except HiloError as error:
        raise SystemExit(str(error)) from error
