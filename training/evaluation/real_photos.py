"""Outline and Joints on real photos: those that COCO's annotators labelled, and cut-outs."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.photo.reading import read_photo
from hilo_core.pipeline import reconstruct
from hilo_core.rays import RayCaster
from hilo_core.settings import Settings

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
    with (folder / "index.csv").open(encoding="utf-8") as index:
        photos = [row["file"] for row in csv.DictReader(index) if row["kind"] == "full"]
    for name in photos[:count]:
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


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum()
