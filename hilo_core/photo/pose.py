"""The 33 body landmarks and the rough mask of a person whose place is known."""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.special import expit

from .lite import LiteModel
from .person import Landmarks
from .region import Region, inside

_COUNT = 33  # The model's next two points are the hips' centre and the point beyond the head.
_MARGIN = 1.25  # The model was trained with this much room around the body.
_REACH = 3  # Heatmap cells on each side of a landmark that may move it.
_NUDGES = ((0.93, 0.08), (0.93, -0.08), (1.07, 0.08), (1.07, -0.08))  # A region's `up`, along and across itself.


@dataclass(frozen=True)
class Pose:
    """What the pose model saw in one region."""

    body: Landmarks
    presence: float  # From 0 to 1: whether there is a person at all.
    clarity: float  # From 0 to 1: how distinctly the landmarks inside the picture show.
    region: Region
    square_mask: np.ndarray  # (256, 256) uint8, over `region`.
    next_region: Region  # Where the model would rather have looked.

    def mask(self, size: tuple[int, int]) -> np.ndarray:
        """The rough mask, (height, width) uint8, in the pixels of the picture, whose `size` is (width, height)."""
        return self.region.paste(self.square_mask, size)

    def samples(self) -> np.ndarray:
        """Pixels (N, 2) spread evenly over the rough mask."""
        cells = np.argwhere(self.square_mask[::2, ::2] > 127)[:, ::-1] * 2 + 0.5
        return self.region.to_pixels(cells / len(self.square_mask))


def body_region(hips: np.ndarray, beyond_head: np.ndarray) -> Region:
    """The region for a body, from two pixels (2,).

    `hips` lies midway between the hips. `beyond_head` lies from there towards the shoulders' middle, on the circle
    about `hips` that just holds the whole body.
    """
    return Region(np.asarray(hips, float), _MARGIN * (np.asarray(beyond_head, float) - hips))


class PoseModel:
    """MediaPipe's pose landmarker."""

    def __init__(self) -> None:
        self._model = LiteModel("pose")

    def run(self, image: np.ndarray, region: Region) -> Pose:
        """Look at one region of an image (H, W, 3) uint8 RGB."""
        values, presence, mask, heatmaps, points = self._model(image, region)
        values = values.reshape(-1, 5).astype(float)
        pixels = region.to_pixels(_refined(values[:, :2] / self._model.size, heatmaps))
        body = Landmarks(pixels[:_COUNT], region.to_view(points.reshape(-1, 3)[:_COUNT]), expit(values[:_COUNT, 3]))
        square_mask = (expit(mask[..., 0]) * 255).round().astype(np.uint8)
        peaks = expit(heatmaps.max((0, 1))[:_COUNT])[inside(body.pixels, image.shape[1::-1])]
        clarity = float(peaks.mean()) if len(peaks) else 0.0
        return Pose(body, float(presence[0]), clarity, region, square_mask, body_region(*pixels[_COUNT : _COUNT + 2]))

    def run_steadily(self, image: np.ndarray, region: Region) -> Pose:
        """`run`, with the landmarks averaged over nudged regions, which halves how far compression moves them."""
        pose = self.run(image, region)
        ups = [along * region.up + across * region.axes[0] / 2 for along, across in _NUDGES]
        bodies = [pose.body, *(self.run(image, Region(region.centre, up)).body for up in ups)]
        return replace(pose, body=Landmarks(*(np.mean(values, 0) for values in zip(*map(astuple, bodies)))))


def _refined(places: np.ndarray, heatmaps: np.ndarray) -> np.ndarray:
    """Move each regressed place (N, 2), from 0 to 1, to the middle of the heat (S, S, N) near it, if there is any."""
    size = len(heatmaps)
    steps = np.arange(-_REACH, _REACH + 1)
    cells = np.floor(places * size).astype(int)[:, None] + np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    x, y = np.moveaxis(cells.clip(0, size - 1), -1, 0)
    heat = expit(heatmaps[y, x, np.arange(len(places))[:, None]]) * inside(cells, size)
    middle = (heat[..., None] * cells).sum(1) / (heat.sum(1, keepdims=True) + 1e-9) / size
    return np.where(heat.max(1, keepdims=True) > 0.5, middle, places)
