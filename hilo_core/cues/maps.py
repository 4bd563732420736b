"""What the image networks predict. Every map is aligned with the pixels of its camera."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # It brings in OpenCV, which training does without.
    from ..camera import Camera

PARTS = ("other", "skin", "hair", "top", "bottom", "shoes")  # "other" is the background, or a thing in front.


@dataclass(frozen=True)
class Guess:
    """Where the body fit starts."""

    pose: np.ndarray = field(default_factory=lambda: np.zeros((22, 3)))  # Row 0 turns the model into the view frame.
    shape: np.ndarray = field(default_factory=lambda: np.zeros(8))  # The first of the shape parameters.
    up: np.ndarray = field(default_factory=lambda: np.array([0.0, 1.0, 0.0]))  # View frame.


@dataclass(frozen=True)
class Cues:
    """What the picture alone tells, in an upright crop aimed at the person."""

    camera: "Camera"
    image: np.ndarray  # (H, W, 3) uint8.
    mask: np.ndarray  # (H, W) from 0 to 1: the person with clothes and hair, also where something hides them.
    parts: np.ndarray  # (H, W, 6) the odds of each of `PARTS`, for what the pixel shows.
    normals: np.ndarray  # (H, W, 3) unit, view frame: the clothed surface.
    body_mask: np.ndarray  # (h, w) from 0 to 1: the bare body under the clothes. Here h = H / 4 and w = W / 4.
    coordinates: np.ndarray  # (h, w, 3) metres, model frame: the point of the template that each pixel shows.
    depth: np.ndarray  # (h, w) metres towards the viewer from the pelvis, of that point.
    spread: np.ndarray  # (h, w, 2) metres: the expected errors of `coordinates` and of `depth`.
    guess: Guess = field(default_factory=Guess)
    # (h, w, 2): whether a pixel shows a skirt, from -1 to 1, and the metres from what it shows to the body.
    drape: np.ndarray = field(default_factory=lambda: np.zeros((1, 1, 2), np.float32))  # Zeros mean "not known".


@dataclass(frozen=True)
class ClothMaps:
    """The nearest and the farthest clothed surface along each pixel's ray, predicted with the fitted body."""

    camera: "Camera"
    mask: np.ndarray  # (H, W) from 0 to 1.
    normals: np.ndarray  # (2, H, W, 3) unit and outward, view frame: front, then back.
    depths: np.ndarray  # (2, H, W) the view frame's z in metres (negative): front, then back.
