"""Names, times and announces the stages of one reconstruction."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STAGES = {  # In order: what the user reads, and how much of the whole job is done when the stage starts.
    "models": ("Loading the models", 0.0),
    "person": ("Finding the person", 0.05),
    "cues": ("Reading the picture", 0.1),
    "body": ("Fitting the body", 0.15),
    "field": ("Shaping the clothes", 0.3),
    "detail": ("Adding folds, hands and face", 0.45),
    "rig": ("Rigging", 0.55),
    "texture": ("Texturing", 0.75),
    "write": ("Writing", 0.95),
}
Progress = Callable[[str, float], None]  # Gets a stage's label and the share done, from 0 to 1.


class Stages:
    """`with stages("body"): ...` tells `progress` that the stage begins, and adds its time to `seconds`."""

    def __init__(self, progress: Progress | None = None) -> None:
        self.seconds: dict[str, float] = {}
        self._progress = progress

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        if self._progress:
            self._progress(*STAGES[name])
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start
