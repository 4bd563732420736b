"""Trains each variant's occupancy network alone. The cloth network is frozen, and its maps are in the records."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hilo_core.cues.cloth import PARTS
from hilo_core.field.network import FieldConfig, FieldNetwork

from ..field_task import INPUT_RANGES, accuracy, occupancy_error, point_logits, some_points
from ..loop import Batch, Task, train
from ..records import Record, read_record
from .configs import Study

_MAPS = ("inputs", "cloth_normals", "cloth_depths", "voxels")


def train_variants(study: Study, folder: Path, device: str, share: slice = slice(None)) -> None:
    """Finish each run, or each of a share of them. Runs with one seed see the same batches in the same order."""
    validation = sorted(folder.glob("validation/*.npz"))
    for run in list(study.runs())[share]:
        print(run.name, flush=True)
        task = frozen_task(run.config, study.step_points, run.seed)
        schedule = replace(study.schedule, steps=study.steps, seed=run.seed, device=device)
        train(task, folder / "fitted", study.results(folder) / f"{run.name}.pt", schedule, validation)


def frozen_task(config: FieldConfig, points: int, seed: int) -> Task:
    torch.manual_seed(seed)
    field = FieldNetwork(config)

    def logits(batch: Batch, progress: float) -> Tensor:
        return point_logits(field, batch, frozen_maps(batch), progress)

    return Task(
        nn.ModuleDict({"field": field}),
        partial(_load, points),
        losses=lambda batch, progress: {"occupancy": occupancy_error(logits(batch, progress), batch)},
        review=lambda batch, progress: {"accuracy": accuracy(logits(batch, progress), batch)},
    )


def frozen_maps(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """The inputs that owe nothing to the body, and the cloth network's normals and depths, each (B, C, h, w)."""
    ranges = torch.from_numpy(INPUT_RANGES[: PARTS.stop] / 127).to(batch["inputs"].device)
    maps = batch["inputs"][..., : PARTS.stop] * ranges, batch["cloth_normals"] / 127, batch["cloth_depths"].float()
    inputs, normals, depths = (one.permute(0, 3, 1, 2) for one in maps)
    return inputs, normals, depths


def _load(points: int, path: Path, random: np.random.Generator) -> Record:
    record = read_record(path, *_MAPS, "places", "body", "inside")
    return record | some_points(record, points, random)
