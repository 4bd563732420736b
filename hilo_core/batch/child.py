"""A warm child process that does the heavy work, so that a crash or a hang costs one photo."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from ..errors import HiloError
from ..stages import Progress

Result = TypeVar("Result")


class Child:
    """Calls functions in one other process, which it starts again when it has to."""

    def __init__(self, patience: float = 600.0) -> None:
        """A call that reports no progress for `patience` seconds counts as hung."""
        self._patience = patience
        self._process: BaseProcess | None = None

    def call(self, function: Callable[[Progress], Result], progress: Progress) -> Result:
        """`function(progress)`, which must be picklable. Any failure becomes a `HiloError`."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._pipe.send(function)
            while self._pipe.poll(self._patience):
                kind, value = self._pipe.recv()
                if kind == "done":
                    return value
                if kind == "failed":
                    raise HiloError(value)
                progress(*value)
            reason = f"The reconstruction made no progress for {self._patience:g} seconds and was stopped."
        except (EOFError, OSError):
            reason = "The reconstruction crashed, perhaps for lack of memory; `hilo doctor` checks the installation."
        self.close()
        raise HiloError(reason)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent gets Ctrl-C too, and ends this process.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        while True:
            function = pipe.recv()
            pipe.send(_outcome(function, lambda *step: pipe.send(("progress", step))))
    except (EOFError, OSError):  # The parent has gone.
        pass


def _outcome(function: Callable[[Progress], Any], progress: Progress) -> tuple[str, Any]:
    try:
        return "done", function(progress)
    except HiloError as error:
        return "failed", str(error)
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return "failed", f"The reconstruction failed ({cause})."


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
