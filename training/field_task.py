"""What the second image network and the occupancy network learn. They train side by side on the same records."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hilo_core.cues.cloth import BODY_DEPTHS, BODY_GAP, CHANNELS, OUTLINE, SKIRT, ClothNetwork
from hilo_core.field.network import FieldConfig, FieldNetwork

from .loop import Batch, Task
from .records import Record, read_record, unpacked

INPUT_RANGES = np.ones(BODY_DEPTHS.start, np.float32)  # What 127 stands for in each channel of a record's `inputs`.
INPUT_RANGES[OUTLINE] = INPUT_RANGES[BODY_GAP] = 0.1


def field_task(config: FieldConfig = FieldConfig(), points: int = 2048, seed: int = 0) -> Task:
    torch.manual_seed(seed)
    cloth, field = ClothNetwork().to(memory_format=torch.channels_last), FieldNetwork(config)  # type: ignore[call-overload]
    networks = nn.ModuleDict({"cloth": cloth, "field": field})
    return Task(
        networks, partial(_load, points), partial(_losses, cloth, field), partial(_review, cloth, field), _emphasis
    )


def input_maps(batch: Batch) -> Tensor:
    """`ClothNetwork`'s input (B, C, h, w), from a batch of records."""
    ranges = torch.from_numpy(INPUT_RANGES / 127).to(batch["inputs"].device)
    return torch.cat([batch["inputs"] * ranges, batch["body_depths"].float()], 3).permute(0, 3, 1, 2)


def some_points(record: Record, count: int, random: np.random.Generator) -> Record:
    chosen = random.choice(len(record["inside"]), count, replace=False)
    return {name: record[name][chosen] for name in ("places", "body", "inside")}


def point_logits(field: FieldNetwork, batch: Batch, maps: tuple[Tensor, Tensor, Tensor], progress: float) -> Tensor:
    """The logits (S, B, N) of a batch's points for each stack of the encoder. `maps` are inputs, normals and depths."""
    stacks = field.context(*maps, batch["voxels"] / 127).stacks()
    return torch.stack([field(one, field.features(one, batch["places"], batch["body"], progress)) for one in stacks])


def occupancy_error(logits: Tensor, batch: Batch) -> Tensor:
    """Equation 2: the mean squared error, from `point_logits`."""
    return (logits.sigmoid() - batch["inside"].float()).square().mean()


def accuracy(logits: Tensor, batch: Batch) -> Tensor:
    """The share of points on the right side of the surface, from `point_logits`."""
    return ((logits[-1] > 0) == batch["inside"]).float().mean()


def _load(points: int, path: Path, random: np.random.Generator) -> Record:
    record = read_record(path)
    # HiLo 0.1 stored no drape. Its saved fits have none either, so the networks must manage without.
    known = SKIRT.start if random.random() < 0.06 else CHANNELS
    stored = record["body_depths"][..., : known - BODY_DEPTHS.start]
    depths = np.pad(stored, ((0, 0), (0, 0), (0, CHANNELS - BODY_DEPTHS.start - stored.shape[2])))
    return (
        {name: record[name] for name in ("inputs", "voxels", "mask")}
        | {"body_depths": depths}
        | some_points(record, points, random)
        | {name: unpacked(record[name], record["mask"]) for name in ("normals", "depths")}
    )


def _emphasis(path: Path) -> float:
    """Skirts and coats are the hardest, so a record counts for more the more of it stands well off the body."""
    record = read_record(path, "body", "inside")
    return 1 + 4 * min(1.0, 6 * (record["body"][record["inside"], 0] > 0.04).mean())


def _losses(cloth: ClothNetwork, field: FieldNetwork, batch: Batch, progress: float) -> dict[str, Tensor]:
    normals, depths = cloth(inputs := input_maps(batch))
    logits = point_logits(field, batch, (inputs, normals.detach(), depths.detach()), progress)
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
        "depth": 30 * (0.1 * (misses[shown].abs() / 0.1).log1p()).mean(),
        "bumps": 30 * torch.cat(bumps).abs().clamp(max=0.02).mean(),
        "occupancy": 4 * occupancy_error(logits, batch),
    }


def _review(cloth: ClothNetwork, field: FieldNetwork, batch: Batch, progress: float) -> dict[str, Tensor]:
    normals, depths = cloth(inputs := input_maps(batch))
    pairs = torch.cat([normals[0] * batch["mask"][0], batch["normals"][0].permute(2, 0, 1)], 2)
    return {
        "accuracy": accuracy(point_logits(field, batch, (inputs, normals, depths), progress), batch),
        "normals: front predicted and true, then back": (torch.cat(pairs.chunk(2), 2) + 1) / 2,
    }
