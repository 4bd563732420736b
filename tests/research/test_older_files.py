"""Weights, checkpoints and records as HiLo 0.1 wrote them. `toy_run`'s records are of that kind."""

import json
from dataclasses import asdict

import numpy as np
import torch
import toy_run
from safetensors.torch import save_file
from torch import nn

from hilo_core.cues.cloth import CHANNELS, WRAP_DEPTHS, ClothNetwork
from hilo_core.cues.network import CueNetwork
from hilo_core.field.network import FieldConfig, FieldNetwork
from hilo_core.networks import load_network, load_networks
from hilo_core.pipeline import build
from hilo_core.settings import Settings
from training.checkpoint import load_checkpoint
from training.field_task import field_task
from training.loop import Schedule, _optimisers, train


def older_networks():
    torch.manual_seed(0)
    cues, cloth = CueNetwork(), ClothNetwork()
    del cues.drape, cloth.drape
    cloth.stem[0] = nn.Conv2d(WRAP_DEPTHS.start, 32, 4, 2, 1)
    return {"cues": cues, "cloth": cloth, "field": FieldNetwork(FieldConfig(drape=False))}


def test_older_weights_load_whole_and_ignore_the_drape(tmp_path, example_fit):
    config = {name: value for name, value in asdict(FieldConfig()).items() if name != "drape"}
    for name, network in older_networks().items():
        metadata = {"version": "1", "config": json.dumps(config if name == "field" else {})}
        save_file(network.state_dict(), tmp_path / f"{name}.safetensors", metadata)
        loaded = load_network(tmp_path, name).state_dict()
        assert all(
            torch.equal(loaded[key][tuple(map(slice, old.shape))], old) for key, old in network.state_dict().items()
        )
    networks, inputs = load_networks(tmp_path, "cpu"), torch.randn(1, CHANNELS, 16, 16)
    without = inputs * (torch.arange(CHANNELS) < WRAP_DEPTHS.start)[:, None, None]
    assert all(map(torch.equal, networks.cloth(inputs), networks.cloth(without)))
    assert not networks.cues(example_fit.person).drape.any()
    assert len(build(example_fit, Settings(quality="draft", weights=tmp_path, device="cpu")).field.maps.normals) == 2


def test_an_older_checkpoint_keeps_its_momenta_and_trains_on_older_records(tmp_path):
    old = nn.ModuleDict({name: network for name, network in older_networks().items() if name != "cues"})
    optimisers, path = _optimisers(old, schedule := Schedule(5, batch=1, device="cpu")), tmp_path / "field.pt"
    for parameter in old.parameters():
        parameter.grad = torch.randn_like(parameter)
    for optimiser in optimisers:
        optimiser.step()
    states = [optimiser.state_dict() for optimiser in optimisers]
    torch.save({"version": 1, "step": 3, "network": old.state_dict(), "optimisers": states}, path)

    new = field_task().networks
    load_checkpoint(path, new, restored := _optimisers(new, schedule))
    for name, number, key in (("field.layers.1.weight", 0, "momentum"), ("field.layers.1.bias", 1, "exp_avg")):
        before, after = (
            optimisers[number].state[old.get_parameter(name)],
            restored[number].state[new.get_parameter(name)],
        )
        assert torch.equal(before[key], after[key])
    losses = train(field_task(), toy_run.write_field_records(tmp_path / "fitted"), path, schedule)
    assert len(losses) == 2 and np.isfinite(losses).all()
