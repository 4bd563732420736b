"""One job's work, in the child process."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from ..stages import Progress, Stages
from .plan import Job

if TYPE_CHECKING:
    from ..avatar.avatar import Avatar


@dataclass(frozen=True)
class Made:
    """What the parent needs to know about an avatar."""

    people: int
    warnings: list[str]
    report: str  # JSON.
    preview: Image.Image | None


def make(job: Job, path: Path, save: Callable[["Avatar", Path], None] | None, draw: bool, progress: Progress) -> Made:
    """Reconstruct a job's photo and write it to `path`, by `save` or else by the path's suffix."""
    from ..pipeline import reconstruct
    from ..preview import preview

    avatar = reconstruct(job.photo, job.settings, Stages(progress))
    if save:
        save(avatar, path)
    else:
        avatar.save(path)
    report = json.dumps(avatar.report(), indent=1)
    picture = Image.fromarray(preview(avatar)) if draw else None
    return Made(avatar.fit.person.count, list(avatar.warnings), report, picture)
