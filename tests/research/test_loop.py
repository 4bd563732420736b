import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import toy_run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hilo_core import HiloError
from hilo_core.networks import load_network
from training.__main__ import main
from training.study.configs import CONFIGS

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
# Run-time libraries that a bare GPU machine lacks.
ABSENT = "cv2 scipy embreex igl PIL skimage trimesh safetensors tensorboard tqdm platformdirs requests ai_edge_litert"


@pytest.fixture
def records(tmp_path):
    return toy_run.write_field_records(tmp_path / "fitted")


def weights(checkpoint):
    return torch.cat([tensor.flatten() for tensor in torch.load(checkpoint, weights_only=True)["network"].values()])


def test_a_killed_run_ends_where_an_unbroken_one_does(records, tmp_path):
    checkpoint, steps = tmp_path / "killed.pt", 150
    command = [sys.executable, toy_run.__file__, records, checkpoint, str(steps), "0.2", "muon", "0"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert 0 < len(toy_run.run(records, checkpoint, steps, 0.2)) < steps
    toy_run.run(records, tmp_path / "unbroken.pt", steps, 0.2)
    assert torch.allclose(weights(checkpoint), weights(tmp_path / "unbroken.pt"), atol=1e-6)
    assert toy_run.run(records, checkpoint, steps) == []


def test_two_processes_learn_what_one_does_and_end_cleanly(records, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    script = [toy_run.__file__, records, tmp_path / "two.pt", "20", "0", "rmsprop"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    ran = subprocess.run(torchrun + script, env=ENVIRONMENT | loopback, capture_output=True, text=True, timeout=200)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("groups left: 0") == 2  # A group's threads would now and then abort the exit.
    toy_run.run(records, tmp_path / "one.pt", 20, optimiser="rmsprop")
    assert torch.allclose(weights(tmp_path / "two.pt"), weights(tmp_path / "one.pt"), atol=1e-4)


def test_a_bare_machine_trains_and_another_writes_the_weights(records, tmp_path):
    commands = ["train field 1 --batch 1", "study new open --steps 1 --seeds 1 --variants hilo", "study train"]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({ABSENT.split()}))
import training.cue_task
from training.__main__ import main
for command in {commands}:
    main(["--run", sys.argv[1], *command.split()])
"""
    ran = subprocess.run([sys.executable, "-c", script, tmp_path], env=ENVIRONMENT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "To write the weights" in ran.stdout and (tmp_path / "steps-1/hilo.1.pt").exists()
    main(["--run", str(tmp_path), *commands[0].split()])
    trained = torch.load(tmp_path / "field.pt", weights_only=True)["network"]["field.layers.0.weight"]
    assert torch.equal(load_network(tmp_path / "weights", "field").layers[0].weight.half(), trained.half())


def test_tensorboard_gets_curves_and_pictures(records, tmp_path):
    main(["--run", str(tmp_path), "train", "field", "2", "--batch", "1"])
    events = EventAccumulator(str(tmp_path / "curves/field")).Reload()
    assert [event.step for event in events.Scalars("loss/occupancy")] == [1, 2]
    assert 0 < events.Scalars("review/accuracy")[-1].value < 1
    assert events.Images(events.Tags()["images"][0])[-1].width == 4 * 16


def test_the_papers_rate_falls_after_three_and_eight_epochs():
    paper = CONFIGS["paper"]
    schedule = replace(paper.schedule, steps=paper.steps)
    rates = [schedule.rate_at(step) for step in (0, 26_999, 27_000, 72_000)]
    assert rates == pytest.approx([1e-4, 1e-4, 1e-5, 1e-6])


def test_missing_records_and_a_damaged_checkpoint_are_named(records, tmp_path):
    with pytest.raises(HiloError, match="no records"):
        toy_run.run(tmp_path / "nothing", tmp_path / "toy.pt", 1)
    (tmp_path / "toy.pt").write_bytes(b"half a checkpoint")
    with pytest.raises(HiloError, match="damaged"):
        toy_run.run(records, tmp_path / "toy.pt", 1)
