"""The training loop of all three networks. It needs torch and numpy alone."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from hilo_core.devices import fast_math
from hilo_core.errors import HiloError

from .checkpoint import Progress, load_checkpoint, save_checkpoint
from .journal import Journal
from .muon import Muon
from .peers import Peers, join_peers
from .records import Record

Batch = dict[str, Tensor]
_EARLY_REVIEWS = (10, 20, 50, 100, 200, 500, 1000)  # Steps. There is also one after each tenth of the run.


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int = 8  # Over all processes.
    rate: float = 2e-3
    weight_decay: float = 0.05
    seed: int = 0
    device: str = "auto"
    optimiser: Literal["muon", "rmsprop"] = "muon"
    drops: tuple[float, ...] = ()  # Shares of the run after which the rate falls to a tenth.
    save_seconds: float = 60.0

    def rate_at(self, step: int) -> float:
        """Without `drops`, the rate warms up, holds for half the steps, and then falls linearly to zero."""
        if self.drops:
            return self.rate * 0.1 ** sum(step >= share * self.steps for share in self.drops)
        return self.rate * min((step + 1) / 30, 1, 2 * (1 - step / self.steps))


@dataclass(frozen=True)
class Task:
    """Networks, by the names of their weights files, with how they read a record and how they are scored."""

    networks: nn.ModuleDict
    load: Callable[[Path, np.random.Generator], Record]
    losses: Callable[[Batch, float], dict[str, Tensor]]  # Of a batch and the share of the run done. They are summed.
    review: Callable[[Batch, float], dict[str, Tensor]] | None = None  # Likewise, scores and pictures (3, H, W).
    emphasis: Callable[[Path], float] = lambda path: 1.0  # How often to draw a record, relative to the others.


def train(
    task: Task, records: Path, checkpoint: Path, schedule: Schedule, validation: Sequence[Path] = ()
) -> list[float]:
    """Train on a folder of records, which may still be growing, and resume from `checkpoint` if it exists.

    Reviews look at `validation`, or else at the first few records. Returns the loss of each step that this call made.
    """
    peers = join_peers(schedule.device)
    if schedule.batch % peers.count:
        raise HiloError(f"A batch of {schedule.batch} cannot be shared equally among {peers.count} processes.")
    network = task.networks.to(peers.device).train()
    optimisers = _optimisers(network, schedule)
    progress = load_checkpoint(checkpoint, network, optimisers) if checkpoint.exists() else Progress()
    start, saved = progress.step, time.monotonic()
    if start >= schedule.steps:
        return []
    _check_in_step(peers, start, checkpoint)
    history, emphasis = [], cache(task.emphasis)
    journal = None if peers.rank else Journal(checkpoint.parent / "curves" / checkpoint.stem, start, schedule.steps)
    reviews = {*_EARLY_REVIEWS, *(schedule.steps * tenth // 10 for tenth in range(1, 11))}
    for step in range(start, schedule.steps):
        if step == start or step % 100 == 0:
            paths = _listed(records)
            odds = np.array([emphasis(path) for path in paths])
            odds /= odds.sum()
        losses = _step(task, optimisers, _draw(task, paths, odds, schedule, step, peers), schedule, step, peers)
        history.append(sum(losses.values()))
        progress.step = done = step + 1
        if journal is None:
            continue
        journal.add(done, losses)
        if task.review and done in reviews:
            progress.curve[done], pictures = _review(task, validation or paths[:4], done / schedule.steps, peers.device)
            journal.review(done, progress.curve[done], pictures)
        if time.monotonic() - saved > schedule.save_seconds or done == schedule.steps:
            save_checkpoint(checkpoint, progress, network, optimisers)
            journal.report(done)
            saved = time.monotonic()
    if journal:
        journal.close()
    return history


def collate(records: list[Record], device: torch.device) -> Batch:
    return {name: torch.from_numpy(np.stack([record[name] for record in records])).to(device) for name in records[0]}


def _listed(records: Path) -> list[Path]:
    if paths := sorted(records.glob("*.npz")):
        return paths
    raise HiloError(f"There are no records in {records}; generate and prepare them first.")


def _check_in_step(peers: Peers, start: int, checkpoint: Path) -> None:
    """Only the first process writes the checkpoint, so on another machine it could be missing or old."""
    if peers.count > 1:
        peers.average([mean := torch.tensor(start, dtype=torch.float64, device=peers.device)])
        if mean != start:
            raise HiloError(f"The machines do not all see the same {checkpoint}; give them one shared run folder.")


def _draw(task: Task, paths: list[Path], odds: np.ndarray, schedule: Schedule, step: int, peers: Peers) -> Batch:
    """This process's share of a step's batch. Each place in it has its own seed, so that no state need be kept."""
    randoms = [np.random.default_rng([schedule.seed, step, slot]) for slot in range(schedule.batch)]
    mine = randoms[peers.rank :: peers.count]
    records = [task.load(paths[random.choice(len(paths), p=odds)], random) for random in mine]
    torch.manual_seed(mine[0].integers(2**31))
    return collate(records, peers.device)


def _step(
    task: Task, optimisers: list[torch.optim.Optimizer], batch: Batch, schedule: Schedule, step: int, peers: Peers
) -> dict[str, float]:
    with fast_math(peers.device):
        losses = task.losses(batch, (step + 1) / schedule.steps)
    stacked = torch.stack(list(losses.values()))
    stacked.sum().backward()
    peers.average([stacked.detach(), *(p.grad for p in task.networks.parameters() if p.grad is not None)])
    nn.utils.clip_grad_norm_(task.networks.parameters(), 5.0)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        optimiser.step()
        optimiser.zero_grad()
    return dict(zip(losses, stacked.tolist()))


@torch.no_grad()
def _review(
    task: Task, paths: Sequence[Path], share: float, device: torch.device
) -> tuple[dict[str, float], dict[str, Tensor]]:
    """The mean scores over some records, and the first one's pictures."""
    assert task.review
    task.networks.eval()
    with fast_math(device):
        found = [task.review(collate([task.load(path, np.random.default_rng(0))], device), share) for path in paths]
    task.networks.train()
    pictures = {name: value for name, value in found[0].items() if value.ndim}
    scores = {name: float(np.mean([one[name].item() for one in found])) for name in found[0] if name not in pictures}
    return scores, pictures


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    if schedule.optimiser == "rmsprop":
        return [torch.optim.RMSprop(network.parameters(), schedule.rate, weight_decay=schedule.weight_decay)]
    matrices = {
        name: p for name, p in network.named_parameters() if name.endswith("weight") and p.ndim > 1 and len(p) > 20
    }
    others = [p for name, p in network.named_parameters() if name not in matrices]
    return [
        Muon(matrices.values(), schedule.rate, schedule.weight_decay),
        torch.optim.AdamW(others, schedule.rate, (0.9, 0.98), weight_decay=0.0),
    ]
