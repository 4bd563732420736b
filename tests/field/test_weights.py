import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from hilo_core.errors import HiloError
from hilo_core.networks import WEIGHTS_FOLDER, load_network

METADATA = {"version": "2", "config": "{}"}


def test_missing_weights_are_refused(tmp_path):
    with pytest.raises(HiloError, match="field.safetensors is missing"):
        load_network(tmp_path, "field")


def test_another_networks_weights_are_refused(tmp_path):
    shutil.copy(WEIGHTS_FOLDER / "cloth.safetensors", tmp_path / "field.safetensors")
    with pytest.raises(HiloError, match="another network"):
        load_network(tmp_path, "field")


@pytest.mark.parametrize("fault", ["tensor missing", "wrong shape", "cut short", "pickle", "newer"])
def test_faulty_weights_are_refused(tmp_path, fault):
    path, weights = tmp_path / "field.safetensors", load_file(WEIGHTS_FOLDER / "field.safetensors")
    if fault == "tensor missing":
        del weights["layers.1.bias"]
    elif fault == "wrong shape":
        weights["layers.1.bias"] = torch.zeros(3)
    save_file(weights, path, METADATA | {"version": "3" if fault == "newer" else "2"})
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:-100])
    elif fault == "pickle":
        torch.save(weights, path)
    with pytest.raises(HiloError, match="field.safetensors"):
        load_network(tmp_path, "field")


def test_the_shipped_field_is_inside_the_body_and_outside_beside_it(example_avatar):
    joints = example_avatar.fit.body.joints[[0, 4, 5, 9, 15]]
    assert (example_avatar.field.occupancy(joints) > 0.5).all()
    assert (example_avatar.field.occupancy(joints + np.array([0, 0, 0.35])) < 0.5).all()
