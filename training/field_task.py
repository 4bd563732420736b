"""What the second image network and the occupancy network learn. They train side by side on the same records."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilo_core.cues.cloth import BODY_DEPTHS, BODY_GAP, OUTLINE, ClothNetwork
from hilo_core.field.network import FieldConfig, FieldNetwork

from .loop import Batch, Task
from .records import Record, read_record, unpacked

INPUT_RANGES = np.ones(BODY_DEPTHS.start, np.float32)  # What 127 stands for in each channel of a record's `inputs`.
INPUT_RANGES[OUTLINE] = INPUT_RANGES[BODY_GAP] = 0.1


def field_task(config: FieldConfig = FieldConfig(), points: int = 2048, seed: int = 0) -> Task:
    torch.manual_seed(seed)
    cloth, field = ClothNetwork().to(memory_format=torch.channels_last), FieldNetwork(config)  # type: ignore[call-overload]
    return Task(nn.ModuleDict({"cloth": cloth, "field": field}), partial(_load, points), partial(_losses, cloth, field))


def _load(points: int, path: Path, random: np.random.Generator) -> Record:
    record = read_record(path)
    chosen = random.choice(len(record["inside"]), points, replace=False)
    return (
        {name: record[name] for name in ("inputs", "body_depths", "voxels", "mask")}
        | {name: record[name][chosen] for name in ("places", "body", "inside")}
        | {name: unpacked(record[name], record["mask"]) for name in ("normals", "depths")}
    )


def _losses(cloth: ClothNetwork, field: FieldNetwork, batch: Batch, progress: float) -> dict[str, Tensor]:
    ranges = torch.from_numpy(INPUT_RANGES / 127).to(batch["inputs"].device)
    inputs = torch.cat([batch["inputs"] * ranges, batch["body_depths"].float()], 3).permute(0, 3, 1, 2)
    normals, depths = cloth(inputs)
    context = field.context(inputs, normals.detach(), depths.detach(), batch["voxels"] / 127)
    logits = field(context, field.features(context, batch["places"], batch["body"], progress))
    shown = batch["mask"]
    wrong = (normals.permute(0, 2, 3, 1)[shown] - batch["normals"][shown]).unflatten(1, (2, 3))
    front, back = (wrong.square().sum(2) + 1e-3).sqrt().mean(0)
    misses = depths.permute(0, 2, 3, 1) - batch["depths"]
    # Errors that vary from pixel to pixel become bumps, so they count again; depth edges are capped.
    bumps = [
        misses.diff(dim=axis)[shown.diff(dim=axis).logical_not() & shown.narrow(axis, 1, shown.shape[axis] - 1)]
        for axis in (1, 2)
    ]
    return {
        "front": front,
        "back": back,
        "depth": 30 * (0.03 * (misses[shown].abs() / 0.03).log1p()).mean(),
        "bumps": 30 * torch.cat(bumps).abs().clamp(max=0.02).mean(),
        "occupancy": 4 * functional.mse_loss(logits.sigmoid(), batch["inside"].float()),
    }
