"""Loads the trained networks, and refuses weights that are not exactly theirs."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import nn

from .cues.backbone import Backbone
from .cues.cloth import ClothNetwork
from .cues.maps import Cues
from .cues.network import CueNetwork
from .cues.predict import read_cues
from .devices import fast_dtype, pick_device
from .downloads import model_path
from .errors import HiloError
from .field.network import FieldConfig, FieldNetwork
from .growth import grown_state
from .photo.person import Person

WEIGHTS_FOLDER = Path(__file__).with_name("data")
WEIGHTS_VERSION = "2"
_BUILDERS = {"cues": CueNetwork, "cloth": ClothNetwork, "field": lambda **config: FieldNetwork(FieldConfig(**config))}


@dataclass(frozen=True)
class Networks:
    device: torch.device
    backbone: Backbone
    cue: CueNetwork
    cloth: ClothNetwork
    field: FieldNetwork

    def cues(self, person: Person) -> Cues:
        return read_cues(self.backbone, self.cue, person)


@lru_cache(1)
def load_networks(folder: Path | None = None, device: str = "auto") -> Networks:
    """The networks of a folder of weights, by default those that ship."""
    place = pick_device(device)
    trained = [load_network(folder or WEIGHTS_FOLDER, name).to(place) for name in _BUILDERS]
    return Networks(place, load_backbone(place), *trained)  # type: ignore[arg-type]


def load_backbone(device: torch.device) -> Backbone:
    return Backbone(load_file(model_path("dinov2-small"))).to(device, fast_dtype(device))


def load_network(folder: Path, name: str) -> nn.Module:
    """Read `NAME.safetensors`, whose metadata holds the format's version and the network's settings."""
    path = folder / f"{name}.safetensors"
    if not path.is_file():
        raise HiloError(f"The weights file {path} is missing.")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if (version := metadata.get("version")) not in ("1", WEIGHTS_VERSION):
            raise HiloError(f"{path} is not a weights file of format version 1 or {WEIGHTS_VERSION}.")
        older = {"drape": False} if version == "1" and name == "field" else {}
        network = _BUILDERS[name](**json.loads(metadata["config"]), **older)  # type: ignore[operator]
        network.load_state_dict(grown_state(load_file(path), network) if version == "1" else load_file(path))
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise HiloError(f"{path} is damaged, or holds the weights of another network.") from error
    return network.eval().requires_grad_(False)
