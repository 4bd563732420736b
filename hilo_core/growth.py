"""Carries tensors of format version 1 into today's networks, which have more inputs and outputs."""

from torch import Tensor, nn
from torch.nn import functional


def grown(tensor: Tensor, like: Tensor) -> Tensor:
    """`tensor` with zeros appended along each axis, up to the shape of `like`."""
    return functional.pad(
        tensor, [n for old, new in zip(tensor.shape[::-1], like.shape[::-1]) for n in (0, max(0, new - old))]
    )


def grown_state(state: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """`state` with zeros for all that `network` has gained, so that its new inputs and outputs change nothing."""
    wanted = network.state_dict()
    gained = {name: 0 * like for name, like in wanted.items() if "drape" in name.split(".")}
    return gained | {name: grown(tensor, wanted[name]) for name, tensor in state.items()}
