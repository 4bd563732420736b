"""Moves weights between a task in training and the files that `hilo_core` loads."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import save_file

from hilo_core.files import whole_file
from hilo_core.growth import grown_state
from hilo_core.networks import WEIGHTS_VERSION, load_network

from .loop import Task


def save_task(task: Task, folder: Path) -> None:
    """Write each of the task's networks as `NAME.safetensors`, in half precision."""
    for name, network in task.networks.items():
        config = asdict(network.config) if hasattr(network, "config") else {}  # type: ignore[call-overload]
        weights = {key: value.half().contiguous().cpu() for key, value in network.state_dict().items()}
        with whole_file(folder / f"{name}.safetensors") as draft:
            save_file(weights, draft, {"version": WEIGHTS_VERSION, "config": json.dumps(config)})


def start_from(task: Task, folder: Path) -> None:
    for name, network in task.networks.items():
        network.load_state_dict(grown_state(load_network(folder, name).state_dict(), network))
