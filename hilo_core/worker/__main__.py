"""Answers requests until Blender goes."""

import traceback

from ..errors import HiloError
from .channel import Channel

PROTOCOL = 1


def serve(channel: Channel) -> None:
    from .tasks import TASKS  # Only now, as a library may print while it loads.

    while True:
        try:
            request = channel.receive()
            if request.get("protocol") != PROTOCOL:
                raise HiloError("The add-on and this Python's hilo package are different versions; update the older.")
            channel.send(done=TASKS[request["task"]](channel, **request["arguments"]))
        except Exception as error:
            traceback.print_exc()
            unforeseen = f"HiLo failed with {type(error).__name__}. The details are in {{log}}"
            channel.send(error=str(error) if isinstance(error, HiloError) else unforeseen)


if __name__ == "__main__":
    serve(Channel())
