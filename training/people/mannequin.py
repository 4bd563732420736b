"""The open body with all of MakeHuman's vertices, to which the wardrobe's garments are pinned."""

from functools import cache
from pathlib import Path

from hilo_core.body.model import BodyModel, read_body

MANNEQUIN_FILE = Path(__file__).parents[1] / "data" / "mannequin.safetensors"
BODY_VERTEX_COUNT = 13380  # The rest are guides for tights, skirts, hair, eyes and teeth.


@cache
def mannequin() -> BodyModel:
    """It shares its shape space, joints and faces with the open body, but its mouth and eye sockets are open."""
    return read_body(MANNEQUIN_FILE)
