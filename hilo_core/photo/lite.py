"""Runs one of MediaPipe's models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ..cores import CORES
from ..downloads import model_path
from .region import Region


class LiteModel:
    """A model that takes one square RGB picture."""

    def __init__(self, name: str, black: float = 0.0) -> None:
        """`name` is one of `downloads.MODELS`. Its input runs from `black` to 1."""
        # From bytes, since LiteRT cannot open every non-Latin path on Windows.
        self._interpreter = Interpreter(model_content=model_path(name).read_bytes(), num_threads=CORES)
        with _no_stderr():  # LiteRT announces its delegate there, and has no setting to stop it.
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._black = black
        self.size = int(self._input["shape"][1])

    def __call__(self, image: np.ndarray, region: Region) -> list[np.ndarray]:
        """The model's outputs, without the batch axis, for a region of an image (H, W, 3) uint8."""
        square = region.cut(image, self.size).astype(np.float32) * ((1 - self._black) / 255) + self._black
        self._interpreter.set_tensor(self._input["index"], square[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@contextmanager
def _no_stderr() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
