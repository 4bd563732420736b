"""A child process whose output can be read without waiting."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from .errors import Failure


class Child:
    """Its streams go to files: Blender is not safe with threads, and Python 3.11 cannot poll a pipe on Windows."""

    def __init__(self, command: list[str], environment: dict[str, str], output: Path, errors: Path) -> None:
        try:
            with output.open("ab") as stdout, errors.open("ab") as stderr:
                self._output, self._read = output, stdout.tell()
                self.process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=stdout,
                    stderr=stdout if errors == output else stderr,
                    env=environment,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            raise Failure(f"Cannot start {command[0]}: {error.strerror}.") from error

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def send(self, line: str) -> None:
        """Write a line to its input. If it has died, `running` says so."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.write(line.encode() + b"\n")
            self.process.stdin.flush()

    def lines(self) -> list[str]:
        """The whole lines that it has written since the last call."""
        with self._output.open("rb") as file:
            file.seek(self._read)
            whole, end, _ = file.read().rpartition(b"\n")
        self._read += len(whole + end)
        return [line.decode(errors="replace") for line in whole.splitlines()]

    def stop(self) -> None:
        """End it and every process that it started."""
        if self.running and sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(self.process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        elif self.running:
            with suppress(OSError):  # It may have ended this instant.
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
