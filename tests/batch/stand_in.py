"""A quick stand-in for the reconstruction, which does what a photo's text says. As a script, it is `hilo`."""

import json
import os
import sys
import time

from PIL import Image

from hilo_core import HiloError
from hilo_core.batch.make import Made
from hilo_core.preview.sheet import WIDTH


def make(job, path, save, progress):
    text, settings = job.photo.read_text(), job.settings
    progress("Working", 0.5)
    with path.open("w") as file:
        file.write(text)
        file.flush()
        if text == "crash":
            os._exit(3)
        if text == "nobody":
            raise HiloError("No person found in the photo.")
        if text == "bug":
            raise ValueError("two\nlines")
        time.sleep({"hang": 1000, "slow": 0.06}.get(text, 0))
        file.write(f" {settings.person} {settings.height}")
        file.writelines(f" {side.name}" for side in (settings.mask, settings.back) if side)
    warnings = ["Cut off."] if text == "doubtful" else []
    report = json.dumps({"camera": [], "joints": {}, "height": settings.height, "warnings": warnings})
    return Made(
        2 if text == "two" else 1, warnings, report, Image.new("RGB", (WIDTH, 8), "red" if warnings else "blue")
    )


if __name__ == "__main__":
    import stand_in

    from hilo_core import cli
    from hilo_core.batch import run

    run.make, run.download_all = stand_in.make, lambda: None
    sys.exit(cli.main())
