"""From a picture file to one `Person`."""

import threading
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ..camera import Camera
from ..errors import HiloError
from .close_ups import CloseUps
from .framing import HEAD_ALONE, crop, framing_warnings, person_box, with_whole_legs
from .people import PeopleSearch
from .person import Person
from .pose import Pose, PoseModel
from .reading import Photo, read_mask, read_photo
from .region import Region

_WHOLE = np.array([[0.0, 0.0], [1.0, 1.0]])
_NOSE = 0
_NARROWEST = 32  # Pixels.


class Finder:
    """Holds the landmark models."""

    def __init__(self) -> None:
        self._pose = PoseModel()
        self._search = PeopleSearch(self._pose)
        self._close_ups = CloseUps()
        self._lock = threading.Lock()  # A model's tensors belong to one call at a time.

    def find(self, photo: Photo, number: int = 1, mask: np.ndarray | None = None) -> Person:
        """The `number`th largest person. A `mask` (h, w) uint8, of any size, outlines them and rules out the others."""
        with self._lock:
            if min(photo.image.shape[:2]) < _NARROWEST:
                raise HiloError("no person found, as the picture is too small.")
            overview, overview_camera = crop(photo.image, photo.camera, _WHOLE)
            people = self._search.run(overview)
            if not people:
                alone = self._close_ups.is_head_alone(overview, np.divide(overview_camera.size, 2))
                raise HiloError(HEAD_ALONE if alone else "no person found; the photo must show a head and a trunk.")
            count = len(people)
            if mask is not None:
                people = [pose for pose in people if _fits(mask, pose, overview_camera.size)]
                if not people:
                    raise HiloError("the mask does not match anyone; it should be white on the person.")
            if number > len(people):
                raise HiloError(f"person {number} was asked for, but only {len(people)} found.")
            chosen = people[number - 1]
            if self._close_ups.is_head_alone(overview, chosen.body.pixels[_NOSE]):
                raise HiloError(HEAD_ALONE)
            if mask is None and photo.alpha is not None and _fits(photo.alpha, chosen, overview_camera.size):
                mask = photo.alpha
            return self._person(photo, chosen, overview_camera, mask, number, count)

    def _person(
        self, photo: Photo, pose: Pose, seen_by: Camera, mask: np.ndarray | None, number: int, count: int
    ) -> Person:
        box = person_box(pose, seen_by.size)
        image, camera = crop(photo.image, photo.camera, box)
        scale, region = camera.focal / seen_by.focal, pose.next_region
        pose = self._pose.run_steadily(
            image, Region((region.centre - seen_by.centre) * scale + camera.centre, region.up * scale)
        )
        pose = replace(pose, body=with_whole_legs(pose.body, camera.size))
        rough_mask = pose.mask(camera.size)
        warnings = framing_warnings(pose, camera.size)
        if count > 1:
            warnings.insert(0, f"{count} people were found, and this is number {number} by size.")
        if mask is not None:
            mask, _ = crop(cv2.resize(mask, photo.image.shape[1::-1]), photo.camera, box)
            mask = _parts_on(mask, rough_mask)
        left, right = (self._close_ups.hand(image, pose.body, right) for right in (False, True))
        face = self._close_ups.face(image, pose.body)
        return Person(
            image, camera, photo.camera, rough_mask, pose.body, left, right, face, mask, count, tuple(warnings)
        )


@cache
def load_finder() -> Finder:
    """The finder, whose models are downloaded at first use and loaded once."""
    return Finder()


def find_person(path: Path, number: int = 1, mask: Path | None = None) -> Person:
    """The `number`th largest person in a picture file, with the outline that the `mask` file gives."""
    finder, photo, outline = load_finder(), read_photo(path), read_mask(mask) if mask else None
    try:
        return finder.find(photo, number, outline)
    except HiloError as error:
        raise HiloError(f"{path.name}: {error}") from error  # It may be the back photo.


def _fits(mask: np.ndarray, pose: Pose, size: tuple[int, int]) -> bool:
    """Whether a mask could outline a person. An inverted mask could not, nor could a picture's rounded corners."""
    size_here = (256, 256)
    marked = cv2.resize(mask, size_here) > 127
    body = cv2.resize(pose.mask(size), size_here) > 127
    around = cv2.dilate(body.astype(np.uint8), np.ones((15, 15))).astype(bool) & ~body
    return bool(body.any() and marked[body].mean() > 0.5 and marked[around].sum() < 0.85 * around.sum())


def _parts_on(mask: np.ndarray, rough_mask: np.ndarray) -> np.ndarray:
    """A mask without the islands that lie off the person: other people, captions and specks."""
    _, labels = cv2.connectedComponents((mask > 16).astype(np.uint8))
    keep = np.bincount(labels[rough_mask > 32], minlength=labels.max() + 1) > 0
    return np.where(keep[labels] & (labels > 0), mask, 0)
