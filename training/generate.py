"""Writes pictures of generated people, with their truth and the frozen models' outputs, as records."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import igl
import numpy as np
import torch
from tqdm import tqdm

from hilo_core.body.model import BodyParams, PosedBody, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.camera import Camera
from hilo_core.cues.crop import HINT_STEP, crop_camera, hint_maps, landmark_vector
from hilo_core.mesh import Surface
from hilo_core.networks import load_backbone
from hilo_core.photo.pose import Pose, PoseModel, body_region
from hilo_core.rays import RayCaster
from hilo_core.rotations import unit

from .people.fabrics import backdrops
from .people.outfits import dressed_person
from .people.photography import random_camera
from .people.props import random_props
from .people.shading import Scene
from .people.solid import contains
from .people.split import Split
from .records import Record, packed, write_record
from .resaving import write_change
from .views import View, photograph

VIEWS = 2
POINTS = 4096
_RESAVED_EVERY = 20
_TRUNK = [[JOINT["left_hip"], JOINT["right_hip"]], [JOINT["left_shoulder"], JOINT["right_shoulder"]]]


def generate(assets: Path, folder: Path, seeds: range, split: Split = "train") -> None:
    """Write the records `SEED-VIEW.npz` that are not yet in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    pose_model = PoseModel()
    backbone = load_backbone(torch.device("cpu"))
    for seed in tqdm(seeds, "people", mininterval=5):
        if not (folder / f"{seed:06}-{VIEWS - 1}.npz").exists():
            for number, record in enumerate(_records(assets, split, seed, pose_model)):
                tokens = backbone(torch.from_numpy(record["image"][None]))[0].numpy()
                record["token_scale"] = np.abs(tokens).max((0, 1))
                write_record(
                    folder / f"{seed:06}-{number}.npz", record | {"tokens": packed(tokens / record["token_scale"])}
                )
            if seed % _RESAVED_EVERY == 0:
                write_change(backbone, folder / f"{seed:06}-0.npz", np.random.default_rng(seed))


def framed(camera: Camera, surface: Surface, body: PosedBody, random: np.random.Generator) -> Camera:
    """The crop that the pipeline would take of a person, with about its errors."""
    outline = camera.project(surface.vertices[surface.faces[::25, 0]])
    crop = crop_camera(camera, outline, camera.project(body.joints[_TRUNK].mean(1)), random.normal(0.915, 0.03))
    return crop.aimed(crop.rays(random.normal(crop.centre, 4))[1])


def camera_of(record: Record) -> Camera:
    height, width = record["labels"].shape
    return Camera(
        (width, height), float(record["focal"]), (width / 2, height / 2), record["rotation"], record["position"]
    )


def params_of(record: Record) -> BodyParams:
    return BodyParams(record["shape"], record["pose"], record["translation"])


def _records(assets: Path, split: Split, seed: int, pose_model: PoseModel) -> Iterator[Record]:
    random = np.random.default_rng([seed, split == "train"])
    person = dressed_person(assets, split, random)
    body, scene = open_body().pose(person.params), Scene(person.pieces, random)
    props = Scene(pieces, random) if (pieces := random_props(assets, body, random)) else None
    bare = RayCaster(Surface(body.surface.vertices, open_body().coarse_faces))
    for _ in range(VIEWS):
        camera = framed(random_camera(body.joints[JOINT["spine1"]], random), scene.surface, body, random)
        view = _cut_off(photograph(scene, props, camera, backdrops(assets), random), random)
        yield {
            "image": view.image,
            "labels": view.parts | view.front.hits.mask.view(np.uint8) << 3,
            "normals": packed(view.front.normals @ camera.rotation.T),
            "focal": np.array(camera.focal),
            "rotation": camera.rotation,
            "position": camera.position,
            **vars(person.params),
            **_hints(view, located(view, body, pose_model)),
            **_body_truth(bare, body, camera.resized(1 / HINT_STEP)),
            **_drape_truth(scene, bare.surface, camera.resized(1 / HINT_STEP)),
            **_cloth_truth(scene, body, camera.resized(0.5)),
            **_occupancy(scene, random),
        }


def _cut_off(view: View, random: np.random.Generator) -> View:
    """Blacken what lies outside the photo: often a margin, and sometimes the legs."""
    rows, columns = (np.flatnonzero(view.front.hits.mask.any(axis)) for axis in (1, 0))
    top, left, bottom, right = (rows[0], columns[0], rows[-1], columns[-1]) + (random.gamma(1, 160, 4) - 6) * (
        -1,
        -1,
        1,
        1,
    )
    if random.random() < 0.08:
        bottom = rows[-1] - random.uniform(0.03, 0.45) * len(rows)
    inside = np.zeros(view.parts.shape, np.uint8)
    inside[max(0, int(top)) : int(bottom), max(0, int(left)) : int(right)] = 1
    return replace(view, image=view.image * inside[..., None], parts=view.parts * inside)


def located(view: View, body: PosedBody, pose_model: PoseModel) -> Pose:
    """What the pose model sees when it is told where the person is."""
    hips, shoulders = view.camera.project(body.joints[_TRUNK].mean(1))
    radius = np.linalg.norm(view.camera.project(body.joints) - hips, axis=1).max() * 1.08
    pose = pose_model.run(view.image, body_region(hips, hips + unit(shoulders - hips) * radius))
    return pose_model.run(view.image, pose.next_region) if pose.presence > 0.5 else pose


def _hints(view: View, pose: Pose) -> Record:
    found = pose.body
    return {
        "hints": hint_maps(pose.mask(view.camera.size), found.pixels),
        "landmarks": landmark_vector(found.pixels, found.points, found.visibility),
        "landmark_pixels": found.pixels,
    }


def _body_truth(bare: RayCaster, body: PosedBody, camera: Camera) -> Record:
    hits = bare.look(camera)
    depth = (hits.blend(body.surface.vertices) - body.joints[0]) @ camera.rotation[2]
    return {"body_mask": hits.mask, "body": np.c_[hits.blend(open_body().template), depth].astype(np.float16)}


def _drape_truth(scene: Scene, bare: Surface, camera: Camera) -> Record:
    """For each pixel of the person: whether it shows a skirt, and its distance from the body."""
    hits = scene.caster.look(camera)
    points = hits.blend(scene.surface.vertices).astype(float)
    standoff = np.sqrt(igl.point_mesh_squared_distance(points, bare.vertices, bare.faces.astype(np.int64))[0])
    return {"drape_mask": hits.mask, "drape": np.c_[hits.blend(scene.skirted[:, None]), standoff].astype(np.float16)}


def _cloth_truth(scene: Scene, body: PosedBody, camera: Camera) -> Record:
    front = scene.caster.look(camera)
    back = scene.look(scene.caster.look_back(camera, front), -camera.rotation[2])
    depths = (np.stack([front.blend(scene.surface.vertices), back.points], 1) - body.joints[0]) @ camera.rotation[2]
    return {
        "cloth_mask": front.mask,
        "depths": depths.astype(np.float16),
        "back_normals": packed(back.normals @ camera.rotation.T),
    }


def _occupancy(scene: Scene, random: np.random.Generator) -> Record:
    """World points, most of them near the clothed surface, and whether each is inside."""
    points, _ = scene.surface.sample(POINTS, random)
    points += random.normal(size=points.shape) * random.choice([0.008, 0.02, 0.06], (POINTS, 1), p=[0.35, 0.4, 0.25])
    points[: POINTS // 16] = random.uniform(points.min(0), points.max(0), (POINTS // 16, 3))
    return {"points": points.astype(np.float32), "inside": contains(scene.caster, points)}
