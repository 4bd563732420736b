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
    picture: Image.Image | None  # The preview or, in a batch, the row of the contact sheet.


def make(job: Job, path: Path, save: Callable[["Avatar", Path], None] | None, progress: Progress) -> Made:
    """Reconstruct a job's photo and write it to `path`, by `save` or else by the path's suffix."""
    from ..pipeline import reconstruct

    avatar = reconstruct(job.photo, job.settings, Stages(progress))
    if save:
        save(avatar, path)
    else:
        avatar.save(path)
    report = json.dumps(avatar.report(), indent=1)
    return Made(avatar.fit.person.count, list(avatar.warnings), report, _picture(job, avatar))


def _picture(job: Job, avatar: "Avatar") -> Image.Image | None:
    from ..preview.sheet import sheet_row
    from ..preview.views import preview

    if job.in_batch:
        return Image.fromarray(sheet_row(avatar, job.output.name))
    if job.preview:
        return Image.fromarray(preview(avatar, textured=job.output.suffix.lower() not in (".ply", ".obj")))
    return None
