"""How the backbone's tokens change when a picture is saved another way.

Training adds these changes to other pictures' tokens, so that the image network learns to ignore them.
"""

import io
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageEnhance

from hilo_core.cues.backbone import Backbone

from .cue_task import CHANGES
from .records import packed, read_record, write_record


def write_change(backbone: Backbone, picture: Path, random: np.random.Generator) -> None:
    """Write a record of the change for one picture's record, into the folder `CHANGES` beside it."""
    image = read_record(picture, "image")["image"]
    before, after = backbone(torch.from_numpy(np.stack([image, _resaved(Image.fromarray(image), random)]))).numpy()
    scale = np.abs(after - before).max((0, 1)) + 1e-6
    (picture.parent / CHANGES).mkdir(exist_ok=True)
    write_record(
        picture.parent / CHANGES / picture.name, {"change": packed((after - before) / scale), "change_scale": scale}
    )


def _resaved(image: Image.Image, random: np.random.Generator) -> np.ndarray:
    kind = random.choice(["grey", "palette", "jpeg", "tone"], p=[0.35, 0.25, 0.25, 0.15])
    if kind == "grey":
        image = image.convert("L")
    elif kind == "palette":
        image = image.quantize(int(random.integers(48, 200)))
    elif kind == "jpeg":
        image.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(45, 85)))
        image = Image.open(file)
    else:
        for change in (ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Sharpness):
            image = change(image).enhance(random.uniform(0.6, 1.6))
    return np.asarray(image.convert("RGB"))
