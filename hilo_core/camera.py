"""A perspective or orthographic camera, placed in the world frame."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from .rotations import to_matrices, turn_between, unit

_VIEW_TO_PIXEL_AXES = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Camera:
    """Maps world points to pixels. The world's +Y is up, so `rotation` holds the camera's tilt and roll."""

    size: tuple[int, int]  # Width and height in pixels.
    focal: float  # Pixels; pixels per metre if orthographic.
    centre: tuple[float, float]  # The pixel on the optical axis.
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))  # (3, 3), world to view.
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))  # (3,), world.
    orthographic: bool = False

    def to_view(self, points: np.ndarray) -> np.ndarray:
        """World points (..., 3) in the view frame."""
        return (points - self.position) @ self.rotation.T

    def to_world(self, points: np.ndarray) -> np.ndarray:
        """View points (..., 3) in the world frame."""
        return points @ self.rotation + self.position

    def project(self, points: np.ndarray) -> np.ndarray:
        """World points (..., 3) to pixels (..., 2)."""
        view = self.to_view(points)
        flat = view[..., :2] if self.orthographic else view[..., :2] / -view[..., 2:]
        return flat * (self.focal * _VIEW_TO_PIXEL_AXES) + self.centre

    def cells(self, points: np.ndarray, step: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns (N,) that show world points (N, 3), in a map with a cell for `step` pixels a side.

        Beyond the picture, they are those of its border.
        """
        columns, rows = self.project(points).clip(0, np.subtract(self.size, 1)).astype(int).T // step
        return rows, columns

    def pixel_width(self, point: np.ndarray) -> float:
        """How many metres a pixel spans at a world point (3,)."""
        return (1 if self.orthographic else -self.to_view(point)[2]) / self.focal

    def rays(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """World origins and unit directions (..., 3) of the rays through pixels (..., 2)."""
        flat = (pixels - np.asarray(self.centre)) * (_VIEW_TO_PIXEL_AXES / self.focal)
        zero = np.zeros_like(flat[..., :1])
        if self.orthographic:
            origins = self.to_world(np.concatenate([flat, zero], -1))
            return origins, np.broadcast_to(-self.rotation[2], origins.shape)
        directions = unit(np.concatenate([flat, zero - 1], -1)) @ self.rotation
        return np.broadcast_to(self.position, directions.shape), directions

    def pixels(self) -> np.ndarray:
        """The centres of all pixels, (height, width, 2)."""
        return np.stack(np.meshgrid(np.arange(self.size[0]) + 0.5, np.arange(self.size[1]) + 0.5), -1)

    def matrix(self) -> np.ndarray:
        """The (3, 4) matrix from homogeneous world points to homogeneous pixels."""
        (x, y), focal = self.centre, self.focal
        world_to_view = np.eye(4)
        world_to_view[:3] = np.c_[self.rotation, -self.rotation @ self.position]
        if self.orthographic:
            return np.array([[focal, 0, 0, x], [0, -focal, 0, y], [0, 0, 0, 1]]) @ world_to_view
        return np.array([[focal, 0, -x, 0], [0, -focal, -y, 0], [0, 0, -1, 0]]) @ world_to_view

    def resized(self, factor: float) -> "Camera":
        """The camera of the same picture with `factor` times as many pixels along each side."""
        size = (round(self.size[0] * factor), round(self.size[1] * factor))
        centre = (self.centre[0] * factor, self.centre[1] * factor)
        return replace(self, size=size, focal=self.focal * factor, centre=centre)

    def moved(self, rotation: np.ndarray, shift: np.ndarray, scale: float = 1.0) -> "Camera":
        """The camera that takes the same picture once every point p has become scale * rotation @ p + shift."""
        return replace(
            self,
            rotation=self.rotation @ rotation.T,
            position=scale * rotation @ self.position + shift,
            focal=self.focal / scale if self.orthographic else self.focal,
        )

    def aimed(self, direction: np.ndarray, roll: float = 0.0) -> "Camera":
        """This camera turned to look along a world direction (3,), and then about that direction by `roll`."""
        turn = turn_between(self.rotation @ direction, np.array([0.0, 0.0, -1.0]))
        return replace(self, rotation=to_matrices(np.array([0.0, 0.0, roll])) @ turn @ self.rotation)


def warp(image: np.ndarray, source: Camera, target: Camera, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
    """Resample `source`'s image (H, W[, C]) as `target` sees it. Both are perspective cameras at one position."""
    homography = target.matrix()[:, :3] @ np.linalg.inv(source.matrix()[:, :3])
    if (factor := target.focal / source.focal) < 0.75:  # Bilinear sampling would alias.
        height, width = image.shape[:2]
        size = (max(1, round(width * factor)), max(1, round(height * factor)))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        homography = homography @ np.diag([width / size[0], height / size[1], 1])
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV puts pixel centres on whole numbers.
    homography = np.linalg.inv(half) @ homography @ half
    return cv2.warpPerspective(image, homography, target.size, flags=cv2.INTER_LINEAR, borderMode=border)


def values_at(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Bilinear samples (...,) of a map (H, W) at pixels (..., 2); zero beyond it."""
    return map_coordinates(image, np.moveaxis(pixels, -1, 0)[::-1] - 0.5, order=1)
