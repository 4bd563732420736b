"""All that a run needs to go on after a kill, in one file that is replaced whole."""

import pickle
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from hilo_core.errors import HiloError
from hilo_core.files import whole_file
from hilo_core.growth import grown, grown_state

VERSION = 2


@dataclass
class Progress:
    step: int = 0
    curve: dict[int, dict[str, float]] = field(default_factory=dict)  # The scores of each review, by step.


def save_checkpoint(path: Path, progress: Progress, network: nn.Module, optimisers: list[Optimizer]) -> None:
    states = {"network": network.state_dict(), "optimisers": [optimiser.state_dict() for optimiser in optimisers]}
    with whole_file(path) as draft:
        torch.save({"version": VERSION} | vars(progress) | states, draft)


def load_checkpoint(path: Path, network: nn.Module, optimisers: list[Optimizer]) -> Progress:
    """Restore the network and any optimisers that are given."""
    try:
        saved = torch.load(path, "cpu", weights_only=True)
        if saved["version"] not in (1, VERSION):
            raise HiloError(f"{path} has format version {saved['version']}, not {VERSION}.")
        if saved["version"] == 1:
            saved["optimisers"] = [
                _grown(*pair, saved["network"], network) for pair in zip(optimisers, saved["optimisers"])
            ]
            saved["network"] = grown_state(saved["network"], network)
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"]):
            optimiser.load_state_dict(state)
    except (OSError, EOFError, pickle.UnpicklingError, RuntimeError, KeyError, ValueError) as error:
        raise HiloError(f"{path} is damaged, or is the checkpoint of another network; move it away.") from error
    return Progress(saved["step"], saved.get("curve", {}))


def _grown(
    optimiser: Optimizer, saved: dict[str, Any], old_names: Container[str], network: nn.Module
) -> dict[str, Any]:
    """An optimiser's state of version 1, which numbers only the parameters that the network had then."""
    names = {parameter: name for name, parameter in network.named_parameters()}
    kept = [(new, p) for new, p in enumerate(optimiser.param_groups[0]["params"]) if names[p] in old_names]
    state = {
        new: {key: grown(value, parameter) for key, value in saved["state"][old].items()}
        for old, (new, parameter) in enumerate(kept)
        if old in saved["state"]
    }
    return optimiser.state_dict() | {"state": state}
