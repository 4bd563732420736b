from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_run import write_field_records

from training.loop import Schedule, collate, train
from training.study.configs import CONFIGS, VARIANTS
from training.study.task import frozen_maps, frozen_task


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return write_field_records(tmp_path_factory.mktemp("variants") / "fitted")


def batch_of(task, records):
    return collate([task.load(records / "0.npz", np.random.default_rng(0))], "cpu")


@pytest.mark.parametrize(
    "variant, heeded",
    [
        ("pifu", {"z"}),
        ("pifu-sdf", {"distance"}),
        ("pamir", {"voxels", "z"}),
        ("pamir-sdf", {"voxels", "z", "distance"}),
        ("icon", {"distance", "nearest", "cloth_normals"}),
        ("icon-no-sdf", {"z", "nearest", "cloth_normals"}),
        ("d-if", {"distance", "nearest", "cloth_normals"}),
        ("hilo", {"distance", "nearest", "cloth_normals", "voxels", "z"}),
        ("shipped", {"distance", "nearest", "cloth_normals", "voxels", "z", "cloth_depths"}),
    ],
)
def test_each_variant_heeds_its_own_inputs_alone(records, variant, heeded):
    task = frozen_task(VARIANTS[variant], 64, 0)
    field = task.networks["field"].eval()

    @torch.no_grad()
    def logits(name=None, channels=slice(None)):
        batch = batch_of(task, records)
        if name:
            batch[name][..., channels] = 0
        context = field.context(*frozen_maps(batch), batch["voxels"] / 127)
        return field(context, field.features(context, batch["places"], batch["body"]))

    changes = {"z": ("places", 4), "distance": ("body", 0), "nearest": ("body", slice(1, 8))}
    changes |= {name: (name,) for name in ("voxels", "cloth_normals", "cloth_depths")}
    assert {name for name, change in changes.items() if not torch.equal(logits(*change), logits())} == heeded


def test_no_two_variants_are_the_same():
    assert len(set(VARIANTS.values())) == len(VARIANTS)


def test_the_uncertain_head_learns_a_ball(records, tmp_path):
    task = frozen_task(VARIANTS["d-if"], 256, 0)
    losses = train(task, records, tmp_path / "run.pt", Schedule(40, batch=1, rate=1e-2, device="cpu"))
    assert np.mean(losses[-5:]) < 0.5 * losses[0]


def test_the_paper_config_trains_both_stacks_of_its_hourglass(records):
    [run] = replace(CONFIGS["paper"], variants=("hilo",)).runs()
    task = frozen_task(run.config, 64, 0)
    field, batch = task.networks["field"], batch_of(task, records)
    assert field.layers[0].in_features == 39
    assert sum(p.numel() for p in field.normal_encoder.parameters()) == pytest.approx(7.19e6, rel=0.002)
    assert len(field.context(*frozen_maps(batch), batch["voxels"] / 127).stacks()) == 2
    task.losses(batch, 1.0)["occupancy"].backward()
    assert all(p.grad.abs().max() > 0 for p in field.normal_encoder.parameters())
