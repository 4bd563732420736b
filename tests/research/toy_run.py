"""Tiny records, and a script that trains on them: `toy_run.py RECORDS CHECKPOINT STEPS`."""

import atexit
import sys
import weakref
from pathlib import Path

import numpy as np
import torch
from torch import nn

from training.loop import Schedule, Task, train
from training.records import read_record, write_record


def write_field_records(folder, count=3, points=2048):
    """Records of balls, with maps of noise."""
    folder.mkdir(parents=True)
    random, size = np.random.default_rng(0), (16, 16)
    for number in range(count):
        places = random.uniform(-0.5, 0.5, (points, 5)).astype(np.float32)
        distances = np.linalg.norm(places[:, 2:], axis=1) - 0.45
        maps = {"inputs": (*size, 17), "cloth_normals": (*size, 6), "normals": (256, 6), "voxels": (3, 32, 32, 32)}
        depths = {"body_depths": (*size, 6), "cloth_depths": (*size, 2), "depths": (256, 2)}
        record = {name: random.integers(-127, 127, shape, np.int8) for name, shape in maps.items()}
        record |= {name: random.normal(0, 0.1, shape).astype(np.float16) for name, shape in depths.items()}
        record |= {"places": places, "inside": distances < 0.02, "mask": np.ones(size, bool)}
        record["body"] = np.c_[distances, random.random((points, 7))].astype(np.float32)
        write_record(folder / f"{number}.npz", record)
    return folder


def toy_task(dropout):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(5, 32), nn.ReLU(), nn.Dropout(dropout), nn.Linear(32, 1))

    def load(path, random):
        chosen = random.integers(2048, size=16)
        return {name: array[chosen] for name, array in read_record(path, "places", "inside").items()}

    def losses(batch, progress):
        with torch.autocast("cpu", enabled=False):
            return {"error": (network(batch["places"])[..., 0] - batch["inside"].float()).square().mean()}

    return Task(nn.ModuleDict({"toy": network}), load, losses)


def run(records, checkpoint, steps, dropout=0.0, optimiser="muon", save_seconds=60.0):
    schedule = Schedule(int(steps), batch=2, device="cpu", optimiser=optimiser, save_seconds=float(save_seconds))
    return train(toy_task(float(dropout)), Path(records), Path(checkpoint), schedule)


if __name__ == "__main__":
    groups = weakref.WeakSet()
    atexit.register(lambda: print(f"groups left: {len(groups)}"))  # Runs after the handlers that training adds.
    run(*sys.argv[1:])
    if torch.distributed.is_initialized():
        groups.add(torch.distributed.group.WORLD)
