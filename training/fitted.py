"""Adds to each picture what the second stage gets at run time: predicted cues, and a body that is a little wrong."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.body.skinning import to_local
from hilo_core.cues.cloth import BODY_DEPTHS
from hilo_core.cues.cloth_inputs import cloth_inputs
from hilo_core.cues.maps import Cues
from hilo_core.cues.network import CueNetwork
from hilo_core.cues.predict import predicted_cues
from hilo_core.field.body_query import BodyQuery
from hilo_core.mesh import Surface
from hilo_core.rotations import to_axis_angles, to_matrices, unit

from .field_task import INPUT_RANGES
from .generate import camera_of, params_of
from .records import Record, packed, read_record, unpacked, write_record

_NOISY_JOINTS = [
    JOINT[f"{s}_{name}"] for s in SIDES for name in ("knee", "ankle", "collar", "shoulder", "elbow", "wrist")
]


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


def with_noise(params: BodyParams, deviation: float, random: np.random.Generator) -> BodyParams:
    """The paper's noise test: Gaussian noise on the shape and, in radians, on twelve joints of the limbs."""
    pose = params.pose.copy()
    pose[_NOISY_JOINTS] += random.normal(0, deviation, (len(_NOISY_JOINTS), 3))
    return replace(params, shape=random.normal(params.shape, deviation), pose=pose)


def _misfitted(params: BodyParams, random: np.random.Generator) -> BodyParams:
    """A fit's errors: each bone is off on its own, and clothes hide the build."""
    size = random.uniform(0.2, 1.2)
    turns = (
        to_matrices(random.normal(0, 0.045 * size, params.pose.shape)) @ open_body().pose(params).transforms[..., :3]
    )
    shape = params.shape + size * random.normal(0, 0.5, params.shape.shape)
    return BodyParams(shape, to_axis_angles(to_local(turns)), random.normal(params.translation, 0.005 * size))


def _fitted(network: CueNetwork, record: Record, random: np.random.Generator) -> Record:
    model, true, camera = open_body(), params_of(record), camera_of(record)
    kind = random.choice(["true", "fit", "noise"], p=[0.3, 0.6, 0.1])
    params = (
        true
        if kind == "true"
        else _misfitted(true, random)
        if kind == "fit"
        else with_noise(true, random.uniform(0.03, 0.2), random)
    )
    body = BodyQuery(Surface(model.pose(params).surface.vertices, model.coarse_faces), model.template, camera)
    inputs = cloth_inputs(cues_of(network, record), body.caster, body.middle)
    shown = record["cloth_mask"]
    front = unpacked(record["normals"], record["labels"] >= 8)
    front = unit(front[::2, ::2] + front[1::2, ::2] + front[::2, 1::2] + front[1::2, 1::2])
    return {
        "inputs": packed(inputs[..., : BODY_DEPTHS.start] / INPUT_RANGES),
        "body_depths": inputs[..., BODY_DEPTHS.start :].astype(np.float16),
        "voxels": packed(body.voxels()),
        "places": body.places(record["points"]),
        "body": body.at(record["points"]),
        "inside": record["inside"],
        "mask": shown,
        "normals": np.c_[packed(front[shown]), record["back_normals"]],
        "depths": (record["depths"] + (true.translation - body.middle) @ camera.rotation[2]).astype(np.float16),
    }
