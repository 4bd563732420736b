"""Carries out a request: skips what is finished, goes on past failures, and sums up."""

import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..downloads import download_all
from ..errors import HiloError
from ..files import clear_drafts, digest, whole_file
from .child import Child
from .make import Made, make
from .plan import Job, job_for, place, plan
from .records import FOLDER, Record, kept_path, read_record, read_records, report_path
from .request import Request
from .sheet import save_png, write_sheet

if TYPE_CHECKING:
    from ..avatar.avatar import Avatar


@dataclass(frozen=True)
class Conversion:
    """How another program writes the outputs."""

    pack: Callable[["Avatar", Path], None]  # Writes an .npz file, in the child process; it must be picklable.
    convert: Callable[[Path, Path], None]  # Turns that file into the output, in this process.


def run(
    request: Request,
    suffix: str = ".glb",
    conversion: Conversion | None = None,
    say: Callable[[str], None] | None = None,
) -> int:
    """Return the exit status, or raise `HiloError` if nothing can be done.

    `suffix` is that of a batch's outputs. `say` gets the lines for the user, in place of stdout and stderr.
    """
    with closing(Child()) as child:
        runner = _Runner(request, child, conversion, say or print, say or partial(print, file=sys.stderr))
        photos = plan(request, suffix)
        download_all()  # Here, where a slow download is not taken for a hang, and a failed one is said once.
        if request.to_folder:
            return runner.batch(photos)
        runner.photo(*photos[0])
        return 0


class _Runner:
    def __init__(
        self,
        request: Request,
        child: Child,
        conversion: Conversion | None,
        say: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        self.request, self.child, self.conversion, self.say, self.warn = request, child, conversion, say, warn
        self.counts = Counter({"written": 0, "skipped": 0, "stale": 0})
        self.failures: list[tuple[str, str]] = []  # Photos' names, and why.

    def batch(self, photos: list[tuple[Path, Path]]) -> int:
        folder, report = self.request.output, self.request.report
        sheet = self.request.preview or folder / "contact-sheet.png"
        if not os.path.isdir(folder / FOLDER):  # A batch that is continued rewrites its own summaries.
            self._refuse_existing(report, sheet)
        try:
            (folder / FOLDER).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HiloError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
        for number, (photo, output) in enumerate(photos, 1):
            self.say(f"[{number}/{len(photos)}] {photo}")
            try:
                self.photo(photo, output)
            except HiloError as error:
                self._fail(photo, error)
        write_sheet(folder, self.failures, sheet)
        if report:
            _write_text(report, json.dumps({"outputs": _reports(folder), "failures": self.failures}, indent=1))
        totals = {**self.counts, "failed": len(self.failures)}
        self.say(", ".join(f"{count} {kind}" for kind, count in totals.items()) + f"; see {sheet}")
        return 1 if self.failures else 0

    def photo(self, photo: Path, output: Path) -> None:
        job = job_for(self.request, photo, output)
        people = self._job(job.for_person(1) if job.everyone else job)
        for number in range(2, people + 1) if job.everyone else ():
            try:
                self._job(job.for_person(number))
            except HiloError as error:
                if not self.request.to_folder:
                    raise
                self._fail(photo, error)

    def _job(self, job: Job) -> int:
        """Do or skip a job, and return how many people its photo shows."""
        if not self.request.to_folder:
            self._refuse_existing(job.output, job.report, job.preview)
        elif os.path.lexists(job.output) and not self.request.overwrite:
            return self._skip(job)
        content, recipe = digest(job.photo), job.recipe()
        with whole_file(job.output) as draft:
            made = self._make(job, draft)
            if job.report:
                _write_text(job.report, made.report)
            if job.preview and made.picture:
                save_png(made.picture, job.preview)
            if self.request.to_folder and made.picture:
                # These move into place before the output, so whatever moment a kill picks, an output has them.
                (draft.parent / FOLDER).mkdir()
                origin = (job.name, draft.name, job.photo.name, place(job.photo), content, recipe)
                Record(*origin, digest(draft), made.people, made.warnings).write(draft)
                made.picture.save(kept_path(draft, ".jpg"), quality=92)
                report_path(draft).write_text(made.report)
        for warning in made.warnings:
            self.warn(f"{job.photo.name}: {warning}")
        self.say(f"Wrote {job.output}")
        self.counts["written"] += 1
        return made.people

    def _make(self, job: Job, draft: Path) -> Made:
        bar = tqdm(total=1, leave=False, disable=None, bar_format="{desc:30}{percentage:3.0f}% |{bar:30}|")

        def progress(label: str, share: float) -> None:
            bar.n = max(bar.n, share)
            bar.set_description_str(label)

        with bar:
            if not self.conversion:
                return self.child.call(partial(make, job, draft, None), progress)
            with tempfile.TemporaryDirectory(dir=draft.parent) as scratch:
                packed = Path(scratch) / "avatar.npz"
                made = self.child.call(partial(make, job, packed, self.conversion.pack), progress)
                self.conversion.convert(packed, draft)
                return made

    def _skip(self, job: Job) -> int:
        clear_drafts(job.output)
        record = read_record(kept_path(job.output, ".json"))
        if record is None or record.result != digest(job.output):
            change = "it is not the file that this batch wrote"
        elif record.content != digest(job.photo):
            change = "its photo has changed"
        elif record.recipe != job.recipe():
            change = "its settings have changed"
        else:
            self.say(f"Skipped {job.output}, which is finished")
            self.counts["skipped"] += 1
            return record.people
        self.warn(f"{job.output} is stale, as {change}; --overwrite makes it again.")
        self.counts["stale"] += 1
        return record.people if record else 1

    def _fail(self, photo: Path, error: HiloError) -> None:
        self.failures.append((photo.name, str(error).removeprefix(f"{photo.name}: ")))
        self.warn(str(error) if photo.name in str(error) else f"{photo.name}: {error}")

    def _refuse_existing(self, *paths: Path | None) -> None:
        for path in paths:
            if path and os.path.lexists(path) and not self.request.overwrite:
                raise HiloError(f"{path} already exists; --overwrite replaces it.")


def _reports(folder: Path) -> dict[str, dict]:
    paths = {record.output: report_path(folder / record.output) for record in read_records(folder)}
    return {name: json.loads(path.read_bytes()) for name, path in paths.items() if path.exists()}


def _write_text(path: Path, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_text(text)
