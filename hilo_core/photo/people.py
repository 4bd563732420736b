"""Searches a picture for everyone in it."""

import math

import numpy as np
from scipy.special import expit

from .lite import LiteModel
from .pose import Pose, PoseModel, body_region
from .region import Region, inside

_GRIDS = ((28, 2), (14, 2), (7, 6))  # The detector's cells along a side, and its guesses in each.
_ANCHORS = np.concatenate(
    [((np.indices((cells, cells)).reshape(2, -1).T[:, ::-1] + 0.5) / cells).repeat(count, 0) for cells, count in _GRIDS]
)
_LEVELS = 5  # Each has tiles of half the last one's side.
_SMALLEST_TILE = 150  # Pixels.
_USUAL_PLACES = ((0.5, 0.55), (0.5, 0.4), (0.35, 0.5), (0.65, 0.5))  # Shares of the width, and of the height.
_UNDETECTED_SCORE = 0.66  # It asks for a clarity of 0.55; photos without people reach 0.44.
_MOST_TRIES = 30  # Guesses checked on one level, so that a crowd stays quick.


class PeopleSearch:
    """MediaPipe's detector, which is blind to how a person is turned, run over ever smaller tiles."""

    def __init__(self, pose_model: PoseModel) -> None:
        self._detector = LiteModel("pose-detector", black=-1.0)
        self._pose_model = pose_model

    def run(self, image: np.ndarray) -> list[Pose]:
        """The people in an image (H, W, 3) uint8 RGB, the largest first."""
        people: list[Pose] = []
        for level in range(_LEVELS):
            side = max(image.shape[:2]) / 2**level
            in_a_group = len(people) > 1 and level == 2
            if level > 0 and (side < _SMALLEST_TILE or level > 1 and people and not in_a_group):
                break
            guesses = [guess for tile in _tiles(image.shape[1::-1], side) for guess in self._detect(image, tile)]
            tried: list[Region] = []
            for score, face, region in sorted(guesses, key=lambda guess: -guess[0]):
                if len(tried) == _MOST_TRIES or any(_alike(region, other) for other in tried):
                    continue
                if not any(_covers(person, face[None]).all() for person in people):
                    tried.append(region)
                    self._add(people, image, region, score)
        # The detector looks for faces, so it can miss someone seen from behind. They are usually the photo's subject.
        height, width = image.shape[:2]
        for across, reach in _USUAL_PLACES:
            if all(person.region.side < height / 2 for person in people):
                pose = self._pose_model.run(
                    image, Region(np.array([across * width, height / 2]), np.array([0, -reach * height]))
                )
                if pose.presence > 0.3:
                    self._add(people, image, pose.next_region, _UNDETECTED_SCORE)
        return sorted(people, key=lambda person: -person.square_mask.mean() * person.region.side**2)

    def _detect(self, image: np.ndarray, tile: Region) -> list[tuple[float, np.ndarray, Region]]:
        """The score, the face's pixel and the body's region of each guess in a tile."""
        values, logits = self._detector(image, tile)
        likely = logits[:, 0] > 0
        places = values[likely].reshape(-1, 6, 2) / self._detector.size + _ANCHORS[likely, None]
        return [
            (score, face, body_region(hips, beyond_head))
            for score, (face, _, hips, beyond_head, *_) in zip(expit(logits[likely, 0]), tile.to_pixels(places))
        ]

    def _add(self, people: list[Pose], image: np.ndarray, region: Region, score: float) -> None:
        """Add the person in a region, if the pose model finds a new one there and stays with them."""
        first = self._pose_model.run(image, region)
        if first.presence < 0.3:
            return
        pose = self._pose_model.run(image, first.next_region)
        drift = np.median(np.linalg.norm(pose.body.pixels - first.body.pixels, axis=1)) / pose.region.side
        convincing = pose.presence > 0.9 and drift < 0.03 and score * pose.clarity > 0.36  # A pot plant reaches 0.33.
        if convincing and not any(_same_person(pose, other) for other in people):
            people.append(pose)


def _tiles(size: tuple[int, ...], side: float) -> list[Region]:
    """Squares that cover a picture of `size` (width, height) and overlap by about half."""
    counts = [max(1, math.ceil(2 * length / side - 1.25)) for length in size]
    xs, ys = (
        np.linspace(side / 2, length - side / 2, count) if count > 1 else [length / 2]
        for length, count in zip(size, counts)
    )
    return [Region(np.array([x, y]), np.array([0, -side / 2])) for x in xs for y in ys]


def _alike(region: Region, other: Region) -> bool:
    return bool(np.linalg.norm(np.r_[region.centre - other.centre, region.up - other.up]) < 0.12 * region.side)


def _covers(person: Pose, pixels: np.ndarray) -> np.ndarray:
    """Whether each pixel (N, 2) lies on a person's rough mask."""
    size = len(person.square_mask)
    cells = np.floor(person.region.to_places(pixels) * size).astype(int)
    x, y = cells.clip(0, size - 1).T
    return (person.square_mask[y, x] > 127) & inside(cells, size)


def _same_person(pose: Pose, other: Pose) -> bool:
    samples = pose.samples()
    return len(samples) == 0 or _covers(other, samples).mean() > 0.5
