"""Writes a study's results as Markdown, beside the paper's figures."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from hilo_core.errors import HiloError
from hilo_core.files import whole_file

from .configs import MAIN, NOISES, Study
from .figures import CLAIMS, PAPER_NOISE, PAPER_TABLES
from .scoring import BARE_BODY, read_scores, score_key, trained

_MEASURES = {"Chamfer": 3, "P2S": 3, "Normals": 4}  # With their decimals.
_GOOD_ACCURACY = 0.9


class _Results:
    """The scores of all cases. A mean never leaves a case out, so that rows can be compared."""

    def __init__(self, study: Study, folder: Path) -> None:
        files = [study.results(folder) / f"scores/{case.stem}.json" for case in sorted(folder.glob("test/*.npz"))]
        self.runs = {"body": [BARE_BODY]}
        for run in study.runs():
            self.runs.setdefault(run.variant, []).append(run.name)
        wanted = {score_key(name, 0.0) for names in self.runs.values() for name in names}
        wanted |= {score_key(self.runs[one][0], noise) for one in self.runs if one in PAPER_NOISE for noise in NOISES}
        self.cases = [read_scores(file) for file in files if file.exists()]
        if not files or len(self.cases) < len(files) or any(wanted - set(scores) for _, scores in self.cases):
            raise HiloError("Some runs have not been measured on every case; run `study evaluate`.")
        self.groups = sorted({group for group, _ in self.cases} - {""})

    def values(self, variant: str, measure: str, noise: float = 0.0, group: str | None = None) -> np.ndarray:
        """(seeds, cases), with NaN where no surface was found. Only the first seed meets noise."""
        cases = [scores for own, scores in self.cases if group in (None, own)]
        names = self.runs[variant][: 1 if noise else None]
        return np.array([[scores[score_key(name, noise)].get(measure, np.nan) for scores in cases] for name in names])

    def cell(self, variant: str, measure: str, noise: float = 0.0, group: str | None = None) -> str:
        values, decimals = self.values(variant, measure, noise, group), _MEASURES[measure]
        if failures := np.isnan(values).sum():
            return f"no surface in {failures} of {values.size}"
        spread = f" ± {values.mean(1).std(ddof=1):.{decimals}f}" if len(values) > 1 else ""
        return f"{values.mean():.{decimals}f}{spread}"


def write_tables(study: Study, folder: Path) -> Path:
    results, path = _Results(study, folder), study.results(folder) / "tables.md"
    sections = [
        _preface(study, folder, len(results.cases)),
        *(_section(title, _clean_rows(results, rows)) for title, rows in PAPER_TABLES.items()),
        _section("Chamfer under noise, with the paper's in brackets (Tables 3, 4 and A)", _noise_rows(results)),
        _section("Validation accuracy by step (Figure 10)", _curve_rows(study, folder)),
        _section("The paper's claims, on this data", _claim_rows(results)),
    ]
    with whole_file(path) as draft:
        draft.write_text("\n\n".join(filter(None, sections)) + "\n", "utf-8")
    return path


def _preface(study: Study, folder: Path, cases: int) -> str:
    train, test = (source.partition(":")[0] for source in (study.train, study.test))
    data = "The data sets are the paper's" if (train, test) == ("thuman", "cape") else "**This is different data**"
    pictures = len(list(folder.glob("fitted/*.npz")))
    return (
        f"# Variants at {study.steps:,} steps\n\n"
        f"Each run took {study.steps:,} batches of {study.schedule.batch} from {pictures:,} "
        f"pictures ({train}), and was measured on {cases:,} ({test}) at a resolution of {study.resolution}. "
        "Distances are in centimetres, and ± is the standard deviation over seeds.\n\n"
        f"The paper's figures are for CAPE after training on THuman2.0. {data}, and the image networks and the noise "
        "are not the paper's: compare the order of the rows, not their size."
    )


def _section(title: str, rows: Iterable[Sequence[str]]) -> str:
    head, *body = rows
    lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
    return f"## {title}\n\n" + "\n".join(lines) if body else ""


def _clean_rows(results: _Results, rows: list[tuple[str, str, tuple[float, ...]]]) -> Iterator[list[str]]:
    yield ["", *_MEASURES, *(f"Chamfer, {group}" for group in results.groups), *(f"Paper's {m}" for m in _MEASURES)]
    for label, variant, paper in rows:
        if variant in results.runs:
            ours = [results.cell(variant, measure) for measure in _MEASURES]
            ours += [results.cell(variant, "Chamfer", group=group) for group in results.groups]
            yield [label, *ours, *([f"{figure:.4f}" for figure in paper] or [""] * len(_MEASURES))]


def _noise_rows(results: _Results) -> Iterator[list[str]]:
    yield ["", *map(str, NOISES[1:])]
    for variant, (label, paper) in PAPER_NOISE.items():
        if variant in results.runs:
            ours = [results.cell(variant, "Chamfer", noise) for noise in NOISES[1:]]
            yield [label, *(f"{cell} ({figure:.4f})" if figure else cell for cell, figure in zip(ours, paper))]


def _curve_rows(study: Study, folder: Path) -> Iterator[list[str]]:
    curves: dict[str, list[list[float]]] = {}
    steps: list[int] = []
    for run in study.runs():
        if run.variant in (*MAIN, "hilo-all-bands"):
            curve = trained(run, study, study.results(folder))[1]
            steps = sorted(curve)
            curves.setdefault(run.variant, []).append([curve[step]["accuracy"] for step in steps])
    yield ["", *map(str, steps), f"First at {_GOOD_ACCURACY}", "Paper's"]
    for variant, seeds in curves.items():
        means = np.mean(seeds, 0)
        first = next((str(step) for step, mean in zip(steps, means) if mean >= _GOOD_ACCURACY), "never")
        paper = {"hilo": "about 100", "icon": "about 200"}.get(variant, "")
        yield [f"`{variant}`", *(f"{mean:.3f}" for mean in means), first, paper]


def _claim_rows(results: _Results) -> Iterator[list[str]]:
    """A gain counts if it is twice its standard error, which comes from the cases and from the main rows' seeds."""
    yield ["Claim", "Gain in Chamfer", "Standard error", "Verdict"]
    seeded = [
        results.values(variant, "Chamfer").mean(1) for variant in ("icon", "d-if", "hilo") if variant in results.runs
    ]
    variances = [means.var(ddof=1) for means in seeded if len(means) > 1]
    for claim, better, worse, noise in CLAIMS:
        if better in results.runs and worse in results.runs:
            low, high = (results.values(variant, "Chamfer", noise) for variant in (better, worse))
            gains = high.mean(0) - low.mean(0)
            if not variances or len(gains) < 2 or np.isnan([*gains, *variances]).any():
                yield [claim, "" if np.isnan(gains).any() else f"{gains.mean():+.3f}", "", "cannot be judged"]
                continue
            error = np.sqrt(gains.var(ddof=1) / len(gains) + np.mean(variances) * (1 / len(low) + 1 / len(high)))
            verdict = "holds" if gains.mean() > 0 else "**does not hold**: the reverse is true"
            verdict = verdict if abs(gains.mean()) > 2 * error else "not shown: within the error"
            yield [claim, f"{gains.mean():+.3f}", f"{error:.3f}", verdict]
