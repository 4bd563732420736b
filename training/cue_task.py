"""What the image network learns."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilo_core.body.skeleton import BODY_JOINT_COUNT
from hilo_core.cues.network import GUESSED_SHAPES, SURFACE_CHANNELS, CueNetwork

from .loop import Batch, Task
from .records import Record, read_record, unpacked

CHANGES = "changes"  # The folder, beside the pictures, that `resaving.py` fills.
_WINDOW = 128  # The detail branch trains on one square of each picture.
_INPUTS = ("image", "tokens", "token_scale", "hints", "landmarks")
_TRUTH = ("labels", "normals", "body", "body_mask", "pose", "shape", "translation", "rotation", "position")


def cue_task(seed: int = 0) -> Task:
    torch.manual_seed(seed)
    network = CueNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Task(nn.ModuleDict({"cues": network}), _load, partial(_losses, network))


def _load(path: Path, random: np.random.Generator) -> Record:
    record = read_record(path, *_INPUTS, *_TRUTH, optional=("drape", "drape_mask"))
    draped = record.get("drape_mask", np.zeros_like(record["body_mask"]))  # HiLo 0.1 stored no drape.
    labels, mask = record["labels"], record["labels"] >= 8
    normals = np.zeros((*mask.shape, 3), np.int8)
    normals[mask] = record["normals"]
    middle = np.array(np.unravel_index(random.choice(np.flatnonzero(mask)), mask.shape))
    top, left = corner = (middle - _WINDOW // 2).clip(0, np.subtract(mask.shape, _WINDOW)) // 8 * 8
    window = np.s_[top : top + _WINDOW, left : left + _WINDOW]
    row, column = random.integers(1, 3, 2)
    # The hints are better on renders than on photos, so the network must manage without them too.
    hints_kept = random.random(2) > 0.12
    gain = random.normal(1, 0.1) * random.normal(1, 0.04, (3, 1))
    grey = 1.0 if random.random() < 0.15 else random.normal(0, 0.2)
    return {name: record[name] for name in _INPUTS} | {
        "hints": record["hints"] * hints_kept[[0, 1, 1, 1]] if hints_kept.any() else record["hints"],
        "token_scale": record["token_scale"] * (random.random(len(record["token_scale"])) > 0.1) / np.float32(0.9),
        "mixing": (gain * (np.eye(3) * (1 - grey) + grey * np.array([0.3, 0.59, 0.11]))).astype(np.float32),
        **_change(path.parent / CHANGES, record, random),
        "corner": corner,
        "labels": labels[row::4, column::4],
        "normals": normals[row::4, column::4],
        "window_labels": labels[window],
        "window_normals": normals[window],
        "body_mask": record["body_mask"],
        "body": unpacked(record["body"], record["body_mask"]),
        "drape_mask": draped,
        "drape": unpacked(record.get("drape", np.zeros((0, 2))), draped),
        "pose": record["pose"][:BODY_JOINT_COUNT].astype(np.float32),
        "shape": record["shape"][:GUESSED_SHAPES].astype(np.float32),
        "rotation": record["rotation"].astype(np.float32),
        "nearness": 1 / np.linalg.norm(record["position"] - record["translation"]).astype(np.float32),
    }


def _change(folder: Path, record: Record, random: np.random.Generator) -> Record:
    """Another picture's change of tokens, at a random strength; or none, if none was stored."""
    if not (folder.is_dir() and (paths := _listed(folder, folder.stat().st_mtime_ns))):
        return {"change": record["tokens"], "change_scale": 0 * record["token_scale"]}
    change = read_record(paths[random.integers(len(paths))], "change", "change_scale")
    return change | {"change_scale": change["change_scale"] * np.float32(random.normal(0, 2))}


@lru_cache(1)
def _listed(folder: Path, changed: int) -> list[Path]:
    """The folder's records. It may grow during a run, so they are listed again whenever it has `changed`."""
    return sorted(folder.glob("*.npz"))


def _network_inputs(batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The arguments of `CueNetwork`, from a batch of records."""
    images = (batch["image"].flatten(1, 2).float() @ (batch["mixing"].mT / 255)).view(batch["image"].shape).relu_()
    scale, change_scale = (batch[name][:, None, None] / 127 for name in ("token_scale", "change_scale"))
    tokens = (batch["tokens"] * scale).addcmul_(batch["change"], change_scale)
    return images.permute(0, 3, 1, 2), tokens, batch["hints"].permute(0, 3, 1, 2) / 255, batch["landmarks"]


def _losses(network: CueNetwork, batch: Batch, progress: float) -> dict[str, Tensor]:
    with torch.autocast(batch["image"].device.type, enabled=False):
        images, *others = _network_inputs(batch)
    coarse = network(images, *others)

    def windows(maps: Tensor, step: int) -> Tensor:
        size, corners = _WINDOW // step, (batch["corner"] // step).tolist()
        cut = [one[top : top + size, left : left + size] for one, (top, left) in zip(maps.permute(0, 2, 3, 1), corners)]
        return torch.stack(cut).permute(0, 3, 1, 2)

    fine = network.sharpen(windows(images, 1), windows(coarse.features, 4), windows(coarse.surface, 4))
    with torch.autocast(images.device.type, enabled=False):
        on_body = batch["body_mask"]
        error = (coarse.body.permute(0, 2, 3, 1)[on_body] - batch["body"][on_body]).abs()
        errors = torch.stack([error[:, :3] @ error.new_tensor([0.4, 0.4, 0.7]), error[:, 3]], 1)
        log_spread = coarse.log_spread.permute(0, 2, 3, 1)[on_body]
        turns = torch.linalg.matrix_exp(
            torch.linalg.cross(torch.eye(3).to(error)[None, None], batch["pose"][:, :, None])
        )
        turns = torch.cat([batch["rotation"][:, None] @ turns[:, :1], turns[:, 1:]], 1)
        turn_errors = (coarse.rotations - turns).flatten(2).norm(dim=2)
        drape, true_drape = coarse.drape.permute(0, 2, 3, 1)[batch["drape_mask"]], batch["drape"][batch["drape_mask"]]
        skirts = functional.binary_cross_entropy_with_logits(2 * drape[:, 0], true_drape[:, 0], reduction="sum")
        return {
            "skirt": 1.5 * skirts / max(len(drape), 1),
            "standoff": 20 * (drape[:, 1] - true_drape[:, 1].clamp(max=0.2)).abs().sum() / max(len(drape), 1),
            **_surface_losses(coarse.surface, batch["labels"], batch["normals"], "", 0.7),
            **_surface_losses(fine, batch["window_labels"], batch["window_normals"], "fine_", 1.0),
            "body_mask": 2 * functional.binary_cross_entropy_with_logits(coarse.body_mask[:, 0], on_body.float()),
            "coordinates": 20 * errors[:, 0].mean(),
            "depth": 10 * errors[:, 1].mean(),
            "spread": 0.05 * (errors.detach() / log_spread.exp() + log_spread).mean(),
            "pose": 0.7 * turn_errors.mean() + 0.15 * turn_errors[:, 0].mean(),
            "shape": 0.05 * ((coarse.shape - batch["shape"]) ** 2 @ error.new_tensor([2, 1] + [0.15] * 6)).mean(),
            "up": (coarse.up - batch["rotation"][:, :, 1]).norm(dim=1).mean(),
            "nearness": (coarse.nearness - batch["nearness"]).abs().mean(),
        }


def _surface_losses(maps: Tensor, labels: Tensor, normals: Tensor, prefix: str, weight: float) -> dict[str, Tensor]:
    mask, parts, predicted = maps.float().permute(0, 2, 3, 1).split(SURFACE_CHANNELS, 3)
    on_person = labels >= 8
    wrong = functional.normalize(predicted[on_person], dim=1) - normals[on_person] / 127
    return {
        f"{prefix}mask": 3 * weight * functional.binary_cross_entropy_with_logits(mask[..., 0], on_person.float()),
        f"{prefix}parts": 0.6 * weight * functional.cross_entropy(parts.permute(0, 3, 1, 2), (labels & 7).long()),
        f"{prefix}normals": 3 * weight * (wrong.square().sum(1) + 1e-3).sqrt().mean(),
    }
