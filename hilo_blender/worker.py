"""The add-on's end of the worker process. `hilo_core.worker` describes the messages."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy

from .child import Child
from .errors import Failure
from .install import environment, packages
from .jobs import Steps

PROTOCOL = 1
PATIENCE = 1800  # Seconds of silence after which the worker counts as hung.


class _Worker(Child):
    def __init__(self, command: list[str], variables: dict[str, str]) -> None:
        self.recipe = command, variables
        self._folder = TemporaryDirectory(prefix="hilo-", ignore_cleanup_errors=True)
        super().__init__(command, variables, Path(self._folder.name, "replies"), environment.log("worker"))

    def stop(self) -> None:
        super().stop()
        self._folder.cleanup()


_worker: _Worker | None = None


def stop() -> None:
    """End the worker. The next request starts a new one."""
    global _worker
    if _worker:
        _worker.stop()
        _worker = None


def request(task: str, convert: Callable[[str, str, str | None], None] | None = None, /, **arguments: Any) -> Steps:
    """Have the worker do a task, and return its result. A batch calls `convert` for files that only Blender writes."""
    if environment.state() in ("missing", "stale"):  # It is missing while another Blender rebuilds it.
        stop()
        yield from packages.refresh()
    worker = _warm_worker()
    worker.send(json.dumps({"protocol": PROTOCOL, "task": task, "arguments": arguments}))
    progress, heard, answered = ("Starting", 0.0), time.monotonic(), False
    try:
        while True:
            running = worker.running  # Asked first, so that its last words are read.
            for message in _messages(worker):
                heard, answered = time.monotonic(), "done" in message or "error" in message
                match message:
                    case {"done": result}:
                        return result
                    case {"error": sentence}:
                        raise Failure(sentence.replace("{log}", str(environment.log("worker"))))
                    case {"progress": [label, share]}:
                        progress = label, max(share, progress[1])
                    case {"print": text, "stream": stream}:
                        print(text, end="", file=sys.stderr if stream == "stderr" else sys.stdout, flush=True)
                    case {"convert": [arrays, output, engine]} if convert:
                        worker.send(json.dumps({"failure": _attempt(convert, arrays, output, engine)}))
            if not running or time.monotonic() - heard > PATIENCE:
                what = "stopped answering" if running else "ended unexpectedly"
                raise Failure(f"HiLo's worker {what}. Try again to restart it, or see {environment.log('worker')}")
            yield progress
    finally:
        if not answered:  # Cancelled, crashed or hung.
            stop()


def _warm_worker() -> _Worker:
    global _worker
    variables = environment.variables() | ({} if bpy.app.online_access else {"HILO_OFFLINE": "1"})
    recipe = [*environment.python(), "-m", "hilo_core.worker"], variables
    if not (_worker and _worker.running and _worker.recipe == recipe):
        stop()
        _worker = _Worker(*recipe)
    return _worker


def _messages(worker: _Worker) -> list[dict]:
    """A studio's wrapper script or `sitecustomize` can print before the worker takes over its output."""
    return [json.loads(line) for line in worker.lines() if line.startswith('{"')]


def _attempt(convert: Callable[..., None], *arguments: Any) -> str | None:
    try:
        convert(*arguments)
    except Failure as failure:
        return str(failure)
    return None
