"""The turned square of a picture that a landmark model looks at."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Region:
    """A square in pixel coordinates. Places inside it run from (0, 0) at its top left to (1, 1)."""

    centre: np.ndarray  # (2,)
    up: np.ndarray  # (2,), from the centre to the middle of the top edge.

    @property
    def side(self) -> float:
        return 2 * float(np.hypot(*self.up))

    @property
    def axes(self) -> np.ndarray:
        """The top edge and the left edge, as rows (2, 2) that point right and down."""
        return 2 * np.array([[-self.up[1], self.up[0]], -self.up])

    def to_pixels(self, places: np.ndarray) -> np.ndarray:
        """Places (..., 2) in the square to pixels of the picture."""
        return (places - 0.5) @ self.axes + self.centre

    def to_places(self, pixels: np.ndarray) -> np.ndarray:
        """The inverse of `to_pixels`."""
        return (pixels - self.centre) @ self.axes.T / self.side**2 + 0.5

    def to_view(self, points: np.ndarray) -> np.ndarray:
        """A model's points (N, 3), with x right, y down and z away in the square, in the picture's view axes."""
        return np.c_[points[:, :2] @ self.axes / self.side, points[:, 2]] * (1, -1, -1)

    def cut(self, image: np.ndarray, size: int) -> np.ndarray:
        """This square of an image (H, W, 3), upright, as (size, size, 3); black beyond the image."""
        corners = self.to_pixels(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
        start = np.clip(corners.min(0) - 1, 0, image.shape[1::-1]).astype(int)
        end = np.clip(corners.max(0) + 2, 0, image.shape[1::-1]).astype(int)
        step = max(1, round(self.side / size))  # Bilinear sampling alone would alias.
        width, height = (end - start) // step
        if not width or not height:
            return np.zeros((size, size, 3), image.dtype)
        part = image[start[1] : start[1] + height * step, start[0] : start[0] + width * step]
        part = cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)
        matrix = Region((self.centre - start) / step, self.up / step)._matrix(size)
        return cv2.warpAffine(part, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def paste(self, square: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The inverse of `cut`: a picture of `size` (width, height) that shows `square` here and is 0 elsewhere."""
        return cv2.warpAffine(square, self._matrix(len(square)), size)

    def _matrix(self, size: int) -> np.ndarray:
        """OpenCV's (2, 3) map from the square's pixels to the picture's; it puts pixel centres on whole numbers."""
        return np.c_[self.axes.T / size, self.to_pixels(np.full(2, 0.5 / size)) - 0.5]


def inside(pixels: np.ndarray, size: int | tuple[int, ...]) -> np.ndarray:
    """Whether each pixel (..., 2) lies in a picture of `size` (width, height)."""
    return ((pixels >= 0) & (pixels < size)).all(-1)
