"""The benchmarks' Markdown."""

import os
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np


def hardware() -> str:
    return f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, torch {version('torch')}"


def print_table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[float]]) -> None:
    lines = [["", *columns], ["---", *["---:"] * len(columns)]]
    lines += [[name, *(f"{value:.2f}" for value in values)] for name, values in rows.items()]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def print_stages(title: str, runs: Mapping[str, list[dict[str, float]]], more: Mapping[str, Sequence[float]]) -> None:
    """A column for each run and a row for each stage, with the medians over the photos; then `more` rows."""
    names = next(iter(runs.values()))[0]
    rows = {name: [float(np.median([photo[name] for photo in run])) for run in runs.values()] for name in names}
    print_table(title, list(runs), {**rows, **more})
