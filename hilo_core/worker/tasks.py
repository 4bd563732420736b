"""What the add-on can ask for. Paths are strings, and `out` names the `.npz` file that takes the answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..body.fit import Fit
from ..downloads import download_all
from ..frames import to_y_up, to_z_up
from ..motion.load import load_motion
from ..settings import Settings
from ..stages import Stages
from . import arrays
from .batch import batch
from .channel import Channel


def download(channel: Channel) -> None:
    download_all(channel.progress)


def fit(channel: Channel, out: str, settings: dict, photo: str | None = None, saved: str | None = None) -> None:
    """Fit the body to a photo, or reopen the fit that the add-on has saved."""
    arrays.write_fit(_fit(photo, saved, Settings(**settings), Stages(channel.progress)), Path(out))


def build(channel: Channel, out: str, settings: dict, photo: str | None = None, saved: str | None = None) -> None:
    """Make an avatar from a photo, or from the fit that the add-on has saved, with the artist's corrections."""
    from .. import pipeline

    chosen, stages = Settings(**settings), Stages(channel.progress)
    arrays.write_avatar(pipeline.build(_fit(photo, saved, chosen, stages), chosen, stages), Path(out))


def motion(channel: Channel, out: str, path: str | None, joints: list, rest: str, fps: float) -> None:
    """Fit a motion file, or without one the test clip, to joints (55, 3) that are Z up."""
    channel.progress("Reading the motion", 0.3)
    poses, translations = load_motion(path, to_y_up(np.array(joints)), rest, fps)
    np.savez(out, poses=to_z_up(poses), translations=to_z_up(translations))


def _fit(photo: str | None, saved: str | None, settings: Settings, stages: Stages) -> Fit:
    if saved:
        return arrays.read_fit(Path(saved))
    with stages("models"):
        from .. import pipeline  # It brings in torch, which motion and batches do without.
    assert photo
    return pipeline.fit(photo, settings, stages)


TASKS: dict[str, Callable[..., Any]] = {task.__name__: task for task in (download, fit, build, motion, batch)}
