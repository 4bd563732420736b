"""`blender --command hilo`: the options and the batch of `hilo reconstruct`, with Blender writing the other formats."""

import argparse
import io
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from ..avatar.engines import ENGINES
from ..batch.request import Request, add_arguments, read_request
from ..batch.run import Conversion, run
from ..errors import HiloError
from .arrays import write_avatar
from .channel import Channel

FORMATS = ("glb", "fbx", "usd", "blend")


class _Console(io.TextIOBase):
    """A stream that Blender prints."""

    def __init__(self, channel: Channel, stream: str) -> None:
        self._channel, self._stream = channel, stream

    def write(self, text: str) -> int:
        self._channel.send(print=text, stream=self._stream)
        return len(text)


def batch(channel: Channel, argv: list[str], folder: str) -> int:
    """Run a command line that was given in `folder`, and return its exit status."""
    stdout, stderr = (_Console(channel, stream) for stream in ("stdout", "stderr"))
    with chdir(folder), redirect_stdout(stdout), redirect_stderr(stderr):  # type: ignore[type-var]
        try:
            request, suffix = parse(argv)
        except SystemExit as end:  # Wrong usage, or --help.
            return int(end.code or 0)

        def convert(arrays: Path, output: Path) -> None:
            channel.send(convert=[str(arrays.absolute()), str(output.absolute()), request.options.get("engine")])
            if failure := channel.receive()["failure"]:
                raise HiloError(failure)

        return run(request, suffix, None if suffix == ".glb" else Conversion(write_avatar, convert))


def parse(argv: list[str]) -> tuple[Request, str]:
    """The request and the suffix of its outputs."""
    parser = argparse.ArgumentParser("blender --background --command hilo", description="Turn photos into avatars.")
    add_arguments(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: from OUT's suffix, else from --engine, else glb")
    args = parser.parse_args(argv)
    try:
        request = read_request(args, tuple(f".{name}" for name in ([args.format] if args.format else FORMATS)))
    except HiloError as error:
        parser.exit(2, f"{error}\n")
    if not request.to_folder:
        return request, request.output.suffix.lower()
    return request, "." + (args.format or (ENGINES[args.engine].format if args.engine else "glb"))
