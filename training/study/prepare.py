"""Turns a study's people into records to train on and cases to test on. The image networks run here, once."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from hilo_core.body.model import open_body
from hilo_core.body.smplx_model import read_smplx
from hilo_core.cues.cloth import STEP
from hilo_core.cues.maps import Cues
from hilo_core.devices import fast_math
from hilo_core.errors import HiloError
from hilo_core.field.body_query import BodyQuery
from hilo_core.layers import channels_last
from hilo_core.networks import Networks, load_networks
from hilo_core.photo.reading import Photo
from hilo_core.rotations import unit

from ..evaluation.shots import shoot
from ..fitted import stored_inputs
from ..misfits import with_noise
from ..people.solid import contains, outer_surface
from ..records import Record, packed, write_record
from ..scans.pictures import Picture, rendered
from ..scans.subjects import Subject
from .configs import NOISES, Study
from .sources import random_of, splits

_MARGIN = 0.25  # Metres around the true body, within which points are drawn and surfaces are sought.


def prepare_study(study: Study, folder: Path, assets: Path, device: str, share: slice = slice(None)) -> None:
    """Prepare each person who is not done yet, or each of a share of them. One who cannot be used is named and left."""
    people = [(split, entry) for split, entries in splits(study, assets).items() for entry in entries][share]
    model = read_smplx(Path(study.smplx)) if study.smplx else open_body()
    networks = load_networks(Path(study.weights) if study.weights else None, device)
    for split, entry in tqdm(people, "people", mininterval=5):
        if (done := folder / split / f"{entry.name}.done").exists():
            continue
        done.parent.mkdir(parents=True, exist_ok=True)
        random = random_of(entry)
        try:
            subject = entry.load(model, networks, random)
        except HiloError as error:
            tqdm.write(f"{entry.name} is left out. {error}", sys.stderr)
            continue
        truth = _truth(subject) if split == "test" else None
        views = study.views if split == "fitted" else study.test_views
        for number, picture in enumerate(_pictures(subject, views, study.orthographic, assets, random)):
            if (cues := picture.cues(networks)) is None:
                tqdm.write(f"View {number} of {entry.name} is left out, as no person was found in it.", sys.stderr)
                continue
            record = (
                truth | _case(subject, cues, networks, random)
                if truth
                else _record(subject, cues, networks, study, random)
            )
            write_record(folder / split / f"{entry.name}-{number}.npz", record)
        done.touch()


def _pictures(
    subject: Subject, views: int, orthographic: bool, assets: Path, random: np.random.Generator
) -> Iterator[Picture]:
    if subject.pictures:
        yield from subject.pictures[:views]
    elif orthographic or subject.placing:
        yield from (rendered(subject.scene, 2 * np.pi * view / views, random) for view in range(views))
    else:
        shots = (shoot(subject.scene, assets, random, random.uniform(-np.pi, np.pi)) for _ in range(views))
        yield from (Picture(Photo(shot.image, shot.camera)) for shot in shots)


@torch.inference_mode()
def _maps(cues: Cues, body: BodyQuery, networks: Networks) -> Record:
    """What the networks get of the picture and the body, and what the cloth network makes of it."""
    inputs = body.maps(cues)
    with fast_math(networks.device):
        normals, depths = networks.cloth(torch.from_numpy(inputs)[None].to(networks.device).permute(0, 3, 1, 2))
    return stored_inputs(inputs, body) | {
        "cloth_normals": packed(channels_last(normals)),
        "cloth_depths": channels_last(depths).astype(np.float16),
    }


def _record(subject: Subject, cues: Cues, networks: Networks, study: Study, random: np.random.Generator) -> Record:
    """All that `train field` reads, with the true body, and the frozen cloth network's maps besides."""
    scene, camera = subject.scene, cues.camera.resized(1 / STEP)
    body = BodyQuery(subject.body(subject.params), subject.model.template, cues.camera)
    front = scene.caster.look(camera)
    sides = (
        scene.look(front, camera.rotation[2]),
        scene.look(scene.caster.look_back(camera, front), -camera.rotation[2]),
    )
    points, inside = _points(subject, study, random)
    return _maps(cues, body, networks) | {
        "places": body.places(points),
        "body": body.at(points),
        "inside": inside,
        "mask": front.mask,
        "normals": packed(np.hstack([side.normals @ camera.rotation.T for side in sides])),
        "depths": np.stack([(side.points - body.middle) @ camera.rotation[2] for side in sides], 1).astype(np.float16),
    }


def _points(subject: Subject, study: Study, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """As in the paper: sixteen points near the clothes to each one anywhere, thinned until half are inside."""
    surface, count, (lower, upper) = subject.scene.surface, study.points, _box(subject)
    near, faces = surface.sample(4 * count, random)
    near += unit(surface.area_vectors[faces]) * random.normal(0, study.spread, (len(near), 1))
    points = random.permutation(np.r_[near, random.uniform(lower, upper, (count // 4, 3))])
    inside = contains(subject.scene.caster, points)
    kept = np.r_[np.flatnonzero(inside)[: count // 2], np.flatnonzero(~inside)][:count]
    return points[kept], inside[kept]


def _box(subject: Subject) -> np.ndarray:
    vertices = subject.body(subject.params).vertices
    return np.stack([vertices.min(0) - _MARGIN, vertices.max(0) + _MARGIN])


def _truth(subject: Subject) -> Record:
    surface = subject.scene.surface if subject.placing else outer_surface(subject.scene.caster)
    return {
        "true_vertices": surface.vertices.astype(np.float32),
        "true_faces": surface.faces.astype(np.int32),
        "rest": subject.model.template.astype(np.float32),
        "body_faces": subject.model.coarse_faces.astype(np.int32),
        "box": _box(subject),
        "unit": np.array(subject.unit),
        "group": np.array(subject.group),
    }


def _case(subject: Subject, cues: Cues, networks: Networks, random: np.random.Generator) -> Record:
    """A body for each of `NOISES`. Its distances, its voxels and the cloth network's maps all follow from that body."""
    seed = random.integers(2**31)  # One draw, scaled, so that the levels differ in size alone.
    bodies = [subject.body(with_noise(subject.params, noise, np.random.default_rng(seed))) for noise in NOISES]
    maps = [_maps(cues, BodyQuery(body, subject.model.template, cues.camera), networks) for body in bodies]
    return {
        "inputs": maps[0]["inputs"],
        "bodies": np.array([body.vertices for body in bodies], np.float32),
        **{name: np.stack([one[name] for one in maps]) for name in ("voxels", "cloth_normals", "cloth_depths")},
        **{f"camera_{name}": np.array(value) for name, value in vars(cues.camera).items()},
    }
