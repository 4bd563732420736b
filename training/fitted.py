"""Adds to each picture what the second stage gets at run time: predicted cues, and a body that is a little wrong."""

from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from hilo_core.body.model import open_body
from hilo_core.cues.cloth import BODY_DEPTHS
from hilo_core.cues.maps import Cues
from hilo_core.cues.network import CueNetwork
from hilo_core.cues.predict import predicted_cues
from hilo_core.field.body_query import BodyQuery
from hilo_core.mesh import Surface
from hilo_core.rotations import unit

from .field_task import INPUT_RANGES
from .generate import camera_of, params_of
from .misfits import misfit, with_noise
from .records import Record, packed, read_record, unpacked, write_record


def prepare_fitted(network: CueNetwork, pictures: list[Path], folder: Path) -> None:
    """Write a record for each picture's record that has none in `folder` yet."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in tqdm(pictures, "pictures", mininterval=5):
        if not (folder / path.name).exists():
            random = np.random.default_rng([int(number) for number in path.stem.split("-")])
            write_record(folder / path.name, _fitted(network, read_record(path), random))


def cues_of(network: CueNetwork, record: Record) -> Cues:
    tokens = record["tokens"] * (record["token_scale"] / 127)
    inputs = (
        torch.from_numpy(array)[None] for array in (record["image"], tokens, record["hints"], record["landmarks"])
    )
    return predicted_cues(network, camera_of(record), *inputs)


def stored_inputs(maps: np.ndarray, body: BodyQuery) -> Record:
    """`body.maps` and the body's voxels, as a record holds them."""
    return {
        "inputs": packed(maps[..., : BODY_DEPTHS.start] / INPUT_RANGES),
        "body_depths": maps[..., BODY_DEPTHS.start :].astype(np.float16),
        "voxels": packed(body.voxels()),
    }


def _fitted(network: CueNetwork, record: Record, random: np.random.Generator) -> Record:
    model, true, cues = open_body(), params_of(record), cues_of(network, record)
    camera, vertices = cues.camera, model.pose(true).surface.vertices
    kind = random.choice(["true", "fit", "noise"], p=[0.38, 0.48, 0.14])
    if kind == "noise":
        vertices = model.pose(with_noise(true, random.uniform(0.05, 0.25), random)).surface.vertices
    elif kind == "fit" and (found := misfit(record, cues, vertices, random)) is not None:
        vertices = found
    body = BodyQuery(Surface(vertices, model.coarse_faces), model.template, camera)
    shown = record["cloth_mask"]
    front = unpacked(record["normals"], record["labels"] >= 8)
    front = unit(front[::2, ::2] + front[1::2, ::2] + front[::2, 1::2] + front[1::2, 1::2])
    return stored_inputs(body.maps(cues), body) | {
        "places": body.places(record["points"]),
        "body": body.at(record["points"]),
        "inside": record["inside"],
        "mask": shown,
        "normals": np.c_[packed(front[shown]), record["back_normals"]],
        "depths": (record["depths"] + (true.translation - body.middle) @ camera.rotation[2]).astype(np.float16),
    }
