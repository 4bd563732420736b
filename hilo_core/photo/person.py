"""One person found in a photo."""

from dataclasses import dataclass

import numpy as np

from ..camera import Camera


@dataclass(frozen=True)
class Landmarks:
    """MediaPipe's points of a body (33), hand (21) or face (468), in its order."""

    pixels: np.ndarray  # (N, 2) in `Person.image`; they may lie outside it.
    points: np.ndarray  # (N, 3) rough metres about their own middle, in the axes of the photo's view frame.
    visibility: np.ndarray  # (N,) from 0 to 1.


@dataclass(frozen=True)
class Person:
    """The part of a photo that holds one person, and what the landmark models saw there."""

    image: np.ndarray  # (H, W, 3) uint8 sRGB: a rectangle of the upright photo, reduced only if it is very large.
    camera: Camera  # Of `image`. Until the body is fitted, the world frame is this camera's view frame.
    photo_camera: Camera  # Of the whole upright photo; it has `camera`'s position and rotation.
    rough_mask: np.ndarray  # (H, W) uint8, from the pose model.
    body: Landmarks
    left_hand: Landmarks | None = None
    right_hand: Landmarks | None = None
    face: Landmarks | None = None
    given_mask: np.ndarray | None = None  # (H, W) uint8, from a cut-out's alpha or the user's mask file.
    count: int = 1  # How many people the photo shows.
    warnings: tuple[str, ...] = ()

    def pixels_in(self, crop: Camera, pixels: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of `image` as those of another camera at the same position."""
        return crop.project(np.add(*self.camera.rays(pixels)))

    def body_points_in(self, crop: Camera) -> np.ndarray:
        """The body's rough points (33, 3) in the view axes of a camera aimed at the person.

        The pose model takes the person to be straight ahead, so they need only that camera's roll.
        """
        return self.body.points @ self.camera.aimed(-crop.rotation[2]).rotation @ crop.rotation.T
