"""Times HiLo and measures its memory, and prints Markdown tables.

python -m benchmarks.speed FOLDER [--count N] [--only SECTION...]
"""

import argparse
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hilo_core.errors import HiloError
from hilo_core.settings import CHOICES

from . import speed_doors as doors
from .speed_tables import hardware, print_stages, print_table

WARM = ("draft", "standard", "fine", "float32", "large")
SECTIONS = (*WARM, "command", "blender", "batch", "baseline")
_LARGE = 50e6  # Pixels.


class Benchmark:
    def __init__(self, photos: list[Path], scratch: Path, device: str) -> None:
        self.photos, self.scratch, self.device = photos, scratch, device
        self.warm = cache(self._warm)

    def _warm(self, name: str) -> doors.Warm:
        photos = [_enlarged(photo, self.scratch) for photo in self.photos] if name == "large" else self.photos
        quality = name if name in CHOICES["quality"] else "standard"
        return doors.in_new_process(doors.python, photos, self.scratch, quality, self.device, name == "float32")

    def stages(self, names: list[str]) -> None:
        runs = {name: self.warm(name) for name in names}
        print_stages(
            "Warm, through Python: median seconds",
            {name: run.seconds for name, run in runs.items()},
            {"peak memory, GB": [run.peak_bytes / 1e9 for run in runs.values()]},
        )

    def command(self) -> None:
        cold = [doors.cold_command(photo, self.scratch, self.device) for photo in self.photos]
        rows = {
            "`hilo --help`": float(np.median([doors.help_command() for _ in range(5)])),
            "cold `hilo reconstruct`": float(np.median(cold)),
            "more than warm": self._beyond_warm(cold),
        }
        print_table("The command line, at standard", ["median seconds"], {name: [one] for name, one in rows.items()})

    def blender(self) -> None:
        seconds = doors.in_new_process(doors.blender, self.photos, self.scratch, self.device)
        rows = {"the warm operator": [float(np.median(seconds))], "more than Python": [self._beyond_warm(seconds)]}
        print_table("Blender, at standard", ["median seconds"], rows)

    def batch(self, size: int) -> None:
        peaks = doors.batch_memory(self.photos, self.scratch, self.device, size)
        parts = np.array_split(np.arange(size), min(4, size))
        rows = {f"photos {part[0] + 1} to {part[-1] + 1}": [peaks[part].max() / 1e9] for part in parts}
        print_table("A batch on the command line, at draft: all its processes", ["peak memory, GB"], rows)

    def baseline(self) -> None:
        from .speed_baseline import compare  # Here, as the processes that import this module should start bare.

        rows = doors.in_new_process(compare, self.photos)
        print_table("The field stage at 257, on the CPU: medians", ["seconds", "times ours", "Chamfer, mm"], rows)

    def _beyond_warm(self, seconds: list[float]) -> float:
        return float(np.median(np.subtract(seconds, [run["finished GLB"] for run in self.warm("standard").seconds])))


def _enlarged(photo: Path, folder: Path) -> Path:
    """The photo as a 50-megapixel JPEG, with a sensor's noise, which is most of the work of decoding."""
    image = ImageOps.exif_transpose(Image.open(photo)).convert("RGB")
    pixels = np.array(ImageOps.scale(image, (_LARGE / image.width / image.height) ** 0.5)).clip(0, 247)
    pixels += np.random.default_rng(0).integers(0, 9, (*pixels.shape[:2], 1), np.uint8)
    Image.fromarray(pixels).save(path := folder / f"{photo.name}.jpg", quality=92)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="JPEG or PNG photos that each show one whole person")
    parser.add_argument("--count", type=int, default=3, help="photos to take, spread over the folder (default: 3)")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the sections to run")
    parser.add_argument("--batch", type=int, default=12, help="the length of the batch (default: 12)")
    parser.add_argument("--device", choices=CHOICES["device"], default="cpu")
    args = parser.parse_args()
    photos = sorted(path.absolute() for path in args.folder.glob("*") if path.suffix.lower() in doors.SUFFIXES)
    if min(len(photos), args.count, args.batch) < 1:
        parser.error("the folder must hold JPEG or PNG photos, and the counts must be positive")
    photos = photos[:: max(1, len(photos) // args.count)][: args.count]
    print(f"{hardware()}; device: {args.device}; photos: {len(photos)}\n")
    with tempfile.TemporaryDirectory(prefix="hilo-speed-") as scratch:
        benchmark = Benchmark(photos, Path(scratch), args.device)
        if warm := [name for name in WARM if name in args.only]:
            benchmark.stages(warm)
        for name, section in {
            "command": benchmark.command,
            "blender": benchmark.blender,
            "batch": lambda: benchmark.batch(args.batch),
            "baseline": benchmark.baseline,
        }.items():
            if name in args.only:
                section()


if __name__ == "__main__":
    try:
        main()
    except HiloError as error:
        raise SystemExit(str(error)) from error
