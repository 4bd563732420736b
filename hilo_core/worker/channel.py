"""The worker's standard streams, kept out of reach of the libraries that it runs."""

import json
import os
import queue
import sys
import threading
from typing import Any


class Channel:
    """Takes over standard input and output. Whatever else is printed, by Python or by C, goes to standard error."""

    def __init__(self) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # On Windows, loading a library can deadlock while a thread waits on descriptor 0.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr = os.fdopen(2, "w", 1, encoding="utf-8", errors="backslashreplace", closefd=False)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, **message: Any) -> None:
        self._output.write(json.dumps(message).encode() + b"\n")
        self._output.flush()

    def receive(self) -> dict[str, Any]:
        return json.loads(self._lines.get())

    def progress(self, label: str, share: float) -> None:
        self.send(progress=[label, share])

    def _listen(self) -> None:
        for line in self._input:
            self._lines.put(line)
        os._exit(0)  # Blender has gone.
