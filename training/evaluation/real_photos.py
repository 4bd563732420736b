"""Measures on real photos: Outline and Joints where the truth is known, and how steady the result is."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.photo.reading import read_photo
from hilo_core.pipeline import reconstruct
from hilo_core.rays import RayCaster
from hilo_core.settings import Settings

from .metrics import chamfer

_LABELLED = [
    JOINT[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle") for side in SIDES
]


def real_photos(assets: Path, settings: Settings, count: int = 100) -> Iterator[dict[str, float]]:
    """A row for each whole-body photo with a known mask. The largest labelled person is the one meant."""
    folder = assets / "photos"
    coco = json.loads((folder / "coco_keypoints.json").read_bytes())
    names = {image["id"]: image["file_name"] for image in coco["images"]}
    labels = {
        names[one["image_id"]]: one
        for one in sorted(coco["annotations"], key=lambda one: one["area"])
        if not one["iscrowd"]
    }
    for name in _whole_people(folder)[:count]:
        alpha, label = read_photo(folder / name).alpha, labels.get(name)
        if alpha is None and label is None:
            continue
        avatar = reconstruct(folder / name, settings)
        covered = RayCaster(avatar.surface).look(avatar.camera).mask
        if alpha is not None:
            yield {"Outline, cut-outs": _overlap(covered, alpha > 127)}
        elif label:
            mask = np.zeros(covered.shape, np.uint8)
            cv2.fillPoly(
                mask,
                [((np.reshape(p, (-1, 2)) - 0.5) * 16).astype(np.int32) for p in label["segmentation"]],
                [1],
                shift=4,
            )
            points = np.reshape(label["keypoints"], (-1, 3))[5:]
            misses = np.linalg.norm(avatar.camera.project(avatar.joints[_LABELLED]) - points[:, :2], axis=1)
            near = misses[points[:, 2] > 0] < 0.05 * max(label["bbox"][2:])
            yield {"Outline": _overlap(covered, mask > 0), "Joints": near.mean()}


def resaved(assets: Path, settings: Settings, count: int = 100) -> Iterator[dict[str, float]]:
    """For each opaque whole-body photo, the Chamfer distance from its surface to those of lossy copies. Not aligned."""
    for name in _whole_people(assets / "photos")[:count]:
        if (photo := read_photo(assets / "photos" / name)).alpha is not None:
            continue
        image, distances = Image.fromarray(photo.image), {}
        with TemporaryDirectory() as scratch:
            copies = {
                "clean.png": image,
                "JPEG.jpg": image,
                "palette.png": image.quantize(),
                "grey.png": image.convert("L"),
            }
            for file, copy in copies.items():
                copy.save(Path(scratch, file), quality=90, compress_level=1)
            clean, *others = (reconstruct(Path(scratch, file), settings).surface for file in copies)
        for file, other in zip(list(copies)[1:], others):
            distances[Path(file).stem] = distance = chamfer(clean, other)
            distances[f"{Path(file).stem}, share under 1 cm"] = distance < 1
        yield distances


def _whole_people(folder: Path) -> list[str]:
    with (folder / "index.csv").open(encoding="utf-8") as index:
        return [row["file"] for row in csv.DictReader(index) if row["kind"] == "full"]


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum()
