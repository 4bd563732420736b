"""The training loop of all three networks. It needs torch and numpy alone."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hilo_core.devices import fast_math, pick_device
from hilo_core.errors import HiloError
from hilo_core.files import whole_file

from .muon import Muon
from .records import Record

Batch = dict[str, Tensor]
CHECKPOINT_VERSION = 1


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int = 8
    rate: float = 2e-3  # It holds for half the steps, and then falls linearly to zero.
    weight_decay: float = 0.05
    seed: int = 0
    device: str = "auto"


@dataclass(frozen=True)
class Task:
    """Networks, by the names of their weights files, with how they read a record and how they are scored."""

    networks: nn.ModuleDict
    load: Callable[[Path, np.random.Generator], Record]
    losses: Callable[[Batch, float], dict[str, Tensor]]  # Of a batch and the share of the run done. They are summed.


def train(task: Task, records: Path, checkpoint: Path, schedule: Schedule) -> list[float]:
    """Train on a folder of records, which may still be growing, and resume from `checkpoint` if it exists.

    Returns the loss of each step that this call made.
    """
    device = pick_device(schedule.device)
    network = task.networks.to(device).train()
    optimisers = _optimisers(network, schedule)
    start = _resume(checkpoint, network, optimisers) if checkpoint.exists() else 0
    history, recent, reported = [], [], time.monotonic()
    for step in range(start, schedule.steps):
        if step == start or step % 100 == 0:
            paths = sorted(records.glob("*.npz"))
        random = np.random.default_rng([schedule.seed, step])
        batch = collate([task.load(paths[i], random) for i in random.integers(len(paths), size=schedule.batch)], device)
        with fast_math(device):
            losses = task.losses(batch, (step + 1) / schedule.steps)
        total = torch.stack(list(losses.values())).sum()
        total.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate * min((step + 1) / 30, 1, 2 * (1 - step / schedule.steps))
            optimiser.step()
            optimiser.zero_grad()
        history.append(total.item())
        recent.append([loss.item() for loss in losses.values()])
        if time.monotonic() - reported > 60 or step + 1 == schedule.steps:
            means = "  ".join(f"{name} {mean:.4f}" for name, mean in zip(losses, np.mean(recent, 0)))
            print(f"step {step + 1}/{schedule.steps}  {means}", flush=True)
            _save(checkpoint, step + 1, network, optimisers)
            recent, reported = [], time.monotonic()
    return history


def collate(records: list[Record], device: torch.device) -> Batch:
    return {name: torch.from_numpy(np.stack([record[name] for record in records])).to(device) for name in records[0]}


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    matrices = {
        name: p for name, p in network.named_parameters() if name.endswith("weight") and p.ndim > 1 and len(p) > 20
    }
    others = [p for name, p in network.named_parameters() if name not in matrices]
    return [
        Muon(matrices.values(), schedule.rate, schedule.weight_decay),
        torch.optim.AdamW(others, schedule.rate, (0.9, 0.98), weight_decay=0.0),
    ]


def _save(path: Path, step: int, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> None:
    states = [optimiser.state_dict() for optimiser in optimisers]
    with whole_file(path) as draft:
        torch.save(
            {"version": CHECKPOINT_VERSION, "step": step, "network": network.state_dict(), "optimisers": states}, draft
        )


def _read(path: Path) -> dict:
    saved = torch.load(path, "cpu", weights_only=True)
    if saved["version"] != CHECKPOINT_VERSION:
        raise HiloError(f"{path} has format version {saved['version']}, not {CHECKPOINT_VERSION}.")
    return saved


def _resume(path: Path, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> int:
    saved = _read(path)
    network.load_state_dict(saved["network"])
    for optimiser, state in zip(optimisers, saved["optimisers"]):
        optimiser.load_state_dict(state)
    return saved["step"]
