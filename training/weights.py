"""Turns training checkpoints into the weights files that `hilo_core` loads."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import save_file
from torch import nn

from hilo_core.files import whole_file
from hilo_core.networks import WEIGHTS_VERSION


def save_network(network: nn.Module, folder: Path, name: str) -> None:
    """Write `NAME.safetensors` in half precision."""
    config = asdict(network.config) if hasattr(network, "config") else {}  # type: ignore[arg-type]
    weights = {key: value.half().contiguous().cpu() for key, value in network.state_dict().items()}
    with whole_file(folder / f"{name}.safetensors") as draft:
        save_file(weights, draft, {"version": WEIGHTS_VERSION, "config": json.dumps(config)})
