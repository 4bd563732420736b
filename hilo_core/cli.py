"""The `hilo` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import argparse
import io
import sys

from .batch.request import add_arguments, read_request
from .errors import HiloError


def main(argv: list[str] | None = None) -> int:
    """Run a command. The exit status is 0 if it is done, 1 if it failed and 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # A log may lack a name's letters.
    parser = argparse.ArgumentParser(prog="hilo", description="One photo to a clothed, textured, rigged 3D person.")
    commands = parser.add_subparsers(dest="command", required=True)
    reconstruct = commands.add_parser("reconstruct", help="turn photos into avatars")
    add_arguments(reconstruct)
    commands.add_parser("doctor", help="say what is installed, what is missing and how to mend it")
    commands.add_parser("download", help="fetch the models now, for offline use")
    args = parser.parse_args(argv)
    try:
        if args.command == "reconstruct":
            return _reconstruct(reconstruct, args)
        return _doctor() if args.command == "doctor" else _download()
    except HiloError as error:
        print(error, file=sys.stderr)
    except KeyboardInterrupt:
        print("Cancelled.", file=sys.stderr)
    return 1


def _reconstruct(parser: argparse.ArgumentParser, args: argparse.Namespace) -> int:
    from .batch.run import run

    try:
        request = read_request(args, (".glb", ".ply", ".obj"))
    except HiloError as error:
        parser.exit(2, f"{error}\n")
    return run(request)


def _doctor() -> int:
    from .doctor import examine

    healthy = True
    for finding in examine():
        print(finding)
        healthy &= finding.mend is None
    if not healthy:
        raise HiloError("HiLo is not ready; the lines marked MEND say what to do.")
    return 0


def _download() -> int:
    from .downloads import download_all, model_folder

    download_all()
    print(f"The models are in {model_folder()}.")
    return 0
