"""What a GPU needs of the whole torch path, checked on the CPU."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import torchgen
import yaml
from torch.utils._python_dispatch import TorchDispatchMode

from hilo_core import devices
from hilo_core.errors import HiloError
from hilo_core.field import field, triangle_search
from hilo_core.field.device_body import torch_features
from hilo_core.field.extraction import extract_surface
from hilo_core.field.field import Field
from hilo_core.networks import load_networks
from training.evaluation.metrics import chamfer

CPU = torch.device("cpu")


class Calls(TorchDispatchMode):
    """Counts torch's kernels by name, and notes those that give float64."""

    def __init__(self):
        super().__init__()
        self.counts, self.doubles = Counter(), set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        with self:
            if (result := function.decompose(*args, **kwargs or {})) is not NotImplemented:
                return result
        result = function(*args, **kwargs or {})
        self.counts[function.name().removeprefix("aten::")] += 1
        if getattr(result, "dtype", None) == torch.float64:
            self.doubles.add(function.name())
        return result


def lacking_on_mps(names):
    """By torch's own table of kernels, which every build ships."""
    text = (Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml").read_text("utf-8")
    entries = {entry["func"].split("(")[0]: entry for entry in yaml.load(text, yaml.CSafeLoader)}

    def backends(entry):
        delegate = entry.get("structured_delegate")
        return " ".join(entry.get("dispatch", [])) + (backends(entries[delegate]) if delegate else "")

    found = {name: backends(entries[name]) for name in names if name in entries}
    return {name for name, keys in found.items() if keys and "MPS" not in keys and "Composite" not in keys}


@pytest.fixture
def networks():
    return load_networks(None, "cpu")


@pytest.fixture
def as_on_gpu(monkeypatch, example_fit, networks):
    """Makes the example's field with the body queries of a GPU."""
    monkeypatch.setattr(field, "body_features", torch_features)
    return lambda: Field.of(example_fit, networks)


@pytest.fixture
def points(example_fit):
    return torch.tensor(example_fit.body.surface.vertices[::8] + 0.01, dtype=torch.float32)


def test_the_gpus_route_gives_the_cpus_surface_by_kernels_that_mps_has(as_on_gpu, example_fit, networks, monkeypatch):
    with Calls() as calls:
        networks.cues(example_fit.person)
        surface = as_on_gpu().surface(65)
    monkeypatch.undo()
    assert chamfer(surface, Field.of(example_fit, networks).surface(65)) < 0.005
    assert calls.counts["topk"] and calls.doubles <= {"aten::lift_fresh"}  # That one wraps an array on the host.
    assert lacking_on_mps([*calls.counts, "mkldnn_linear"]) == {"mkldnn_linear"}


def test_more_chunks_bring_no_more_waits_for_the_device(as_on_gpu, points, monkeypatch):
    person, counts = as_on_gpu(), []
    monkeypatch.setattr(torch.Tensor, "numpy", lambda _: pytest.fail("A tensor left the device."))
    for size in (2**16, 2**8):
        monkeypatch.setattr(field, "_CPU_CHUNK", size)
        monkeypatch.setattr(triangle_search, "_CHUNK_PAIRS", 8 * size)
        with Calls() as calls:
            person.logits(points)
        counts.append(calls.counts)
    assert counts[1]["topk"] > 3 * counts[0]["topk"]
    assert all(counts[0][wait] == counts[1][wait] for wait in ("nonzero", "_local_scalar_dense"))


def test_no_tensor_is_made_on_the_default_device(as_on_gpu):
    body, box = as_on_gpu()._body, np.full(3, 0.2)
    with torch.device("meta"):  # A tensor made without naming its device could not mix with the others.
        features = torch_features(body, CPU)
        surface = extract_surface(lambda at: -50 * features(at)[:, 0], body.middle - box, body.middle + box, 17, CPU)
        ball = extract_surface(lambda at: 5 - 50 * at.norm(dim=1), -box, box, 65, CPU)
    assert np.median(np.abs(body.at(surface.vertices)[:, 0])) < 0.002
    np.testing.assert_allclose(np.linalg.norm(ball.vertices, axis=1), 0.1, atol=1e-3)


@pytest.mark.parametrize("text", ["CUDA out of memory. Tried to allocate", "MPS backend out of memory (MPS allocated"])
def test_a_full_device_shrinks_the_chunks_and_at_last_says_what_to_do(as_on_gpu, networks, points, monkeypatch, text):
    person, forward, room = as_on_gpu(), networks.field.forward, 300

    def cramped(context, features):
        if features.shape[1] > room:
            raise RuntimeError(text)
        return forward(context, features)

    expected = person.logits(points)
    monkeypatch.setattr(networks.field, "forward", cramped)
    np.testing.assert_allclose(person.logits(points), expected, atol=0.1)
    room = 0
    with pytest.raises(HiloError, match="ran out of memory.*device cpu"):
        person.surface(65)


def test_other_errors_are_not_taken_for_a_lack_of_memory():
    with pytest.raises(RuntimeError, match="size"), devices.memory_advice():
        devices.in_chunks(lambda rows: rows + torch.ones(2), 128, torch.ones(1000))


def test_auto_passes_over_a_gpu_that_is_listed_but_cannot_compute(monkeypatch):
    def ones(count, device):
        if device != "cpu":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return torch.full((count,), 1)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert devices.pick_device("auto") == CPU
    with pytest.raises(HiloError, match="no cuda device"):
        devices.pick_device("cuda")


def test_bfloat16_can_be_turned_off(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.delenv("HILO_FLOAT32", raising=False)
    assert devices.fast_dtype(CPU) == torch.bfloat16
    monkeypatch.setenv("HILO_FLOAT32", "1")
    assert devices.fast_dtype(CPU) == torch.float32


def test_a_skirt_is_hung_by_kernels_that_mps_has(example_fit, networks):
    cues = example_fit.cues
    drape = np.dstack([np.where(cues.coordinates[..., 1] < 0, 1, -1), cues.drape[..., 1]]).astype(np.float32)
    person = Field.of(replace(example_fit, cues=replace(cues, drape=drape)), networks)
    with Calls() as calls:
        person.surface(33)
    assert calls.counts["atan2"] and calls.doubles <= {"aten::lift_fresh"} and not lacking_on_mps(calls.counts)
