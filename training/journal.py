"""Tells how a run is going: lines on the terminal and, where it is installed, curves and pictures for TensorBoard."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from torch import Tensor


class Journal:
    def __init__(self, folder: Path, start: int, steps: int) -> None:
        self._steps, self._board = steps, None
        self._recent: list[dict[str, float]] = []
        if find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            # What a killed run wrote after its last checkpoint is about to be done again.
            self._board = SummaryWriter(str(folder), purge_step=start + 1)

    def add(self, step: int, losses: dict[str, float]) -> None:
        self._recent.append(losses)
        if self._board:
            for name, loss in losses.items():
                self._board.add_scalar(f"loss/{name}", loss, step)

    def review(self, step: int, scores: dict[str, float], pictures: dict[str, Tensor]) -> None:
        """Pictures are (3, H, W), from 0 to 1."""
        if self._board:
            for name, score in scores.items():
                self._board.add_scalar(f"review/{name}", score, step)
            for name, picture in pictures.items():
                self._board.add_image(name, picture.float(), step)

    def report(self, step: int) -> None:
        """Print the mean losses since the last report."""
        means = (f"{name} {np.mean([losses[name] for losses in self._recent]):.4f}" for name in self._recent[0])
        print(f"step {step}/{self._steps}", *means, sep="  ", flush=True)
        self._recent = []
        if self._board:
            self._board.flush()

    def close(self) -> None:
        if self._board:
            self._board.close()
