"""Cuts a person's rectangle out of a photo, and judges whether it shows enough."""

from dataclasses import astuple, replace

import cv2
import numpy as np

from ..camera import Camera
from ..errors import HiloError
from .person import Landmarks
from .pose import Pose
from .region import inside

HEAD_ALONE = "the photo shows little more than a head; use one that shows the body, at least to the waist."
_MARGIN = 0.25  # On each side, of the person's longer side: room for skirts, hair and the networks' crop.
_LONGEST = 3072  # Pixels.
_LOW_DETAIL = 500  # Pixels along the person.
_TOO_SMALL = 48
_UNCLEAR = 0.65  # Whole people in plain view have a clarity of 0.7 to 0.9.
_LEG_DROPS = (0.72, 1.4, 1.46, 1.5)  # From the hips to the knees, ankles, heels and toes, in lengths of the trunk.
_SQUEEZED = 1.05
_HEAD, _SHOULDERS, _ELBOWS, _WRISTS, _HIPS, _FEET = [0, 2, 5], [11, 12], [13, 14], [15, 16], [23, 24], [27, 28, 31, 32]


def person_box(pose: Pose, size: tuple[int, int]) -> np.ndarray:
    """The corners (2, 2) of the rectangle to keep, as shares of the picture, whose `size` is (width, height)."""
    pixels = _extent(pose, size)
    margin = _MARGIN * np.ptp(pixels, axis=0).max()
    return (np.stack([pixels.min(0) - margin, pixels.max(0) + margin]) / size).clip(0, 1)


def crop(image: np.ndarray, camera: Camera, box: np.ndarray) -> tuple[np.ndarray, Camera]:
    """A box (2, 2) of shares of an image and its camera; `camera` is the whole picture's, at any resolution."""
    camera = camera.resized(image.shape[1] / camera.size[0])
    start, end = (box * image.shape[1::-1]).round().astype(int)
    scale = min(1.0, _LONGEST / int((end - start).max()))
    method = cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA  # The first is quicker, and does not alias here.
    part = cv2.resize(image[start[1] : end[1], start[0] : end[0]], None, fx=scale, fy=scale, interpolation=method)
    x, y = ((camera.centre - start) * scale).tolist()
    return part, replace(camera, size=(part.shape[1], part.shape[0]), focal=camera.focal * scale, centre=(x, y))


def framing_warnings(pose: Pose, size: tuple[int, int]) -> list[str]:
    """What the user should know about a person in a picture of `size`. Too little of them raises `HiloError`."""
    shown = inside(pose.body.pixels, size)
    length = round(float(np.ptp(_extent(pose, size), axis=0).max()))
    if not shown[_HIPS + _ELBOWS].any() and _trunk_shown(pose.body, size) < 0.5:
        raise HiloError(HEAD_ALONE)
    if length < _TOO_SMALL:
        raise HiloError(f"the person is only {length} pixels tall; use a closer or larger photo.")
    warnings = []
    parts = {"head": _HEAD, "arms": _ELBOWS + _WRISTS, "legs": _FEET}
    if cut := [name for name, points in parts.items() if not shown[points].all()]:
        warnings.append(f"The frame cuts off the {' and '.join(cut)}; what is missing comes from the body model.")
    if pose.clarity < _UNCLEAR:
        warnings.append("The person is partly hidden or hard to make out, so the pose may be wrong.")
    if length < _LOW_DETAIL:
        warnings.append(f"The person is only {length} pixels tall, so detail will be low.")
    return warnings


def with_whole_legs(body: Landmarks, size: tuple[int, int]) -> Landmarks:
    """The landmarks, with standing legs in place of unseen ones that the pose model has squeezed into the picture."""
    hips, (knees, ankles) = body.pixels[_HIPS], body.pixels[25:29].reshape(2, 2, 2)
    trunk = hips.mean(0) - body.pixels[_SHOULDERS].mean(0)
    length = np.linalg.norm(trunk)
    legs = np.linalg.norm([knees - hips, ankles - knees], axis=2).sum(0).mean()
    ends_there = size[1] - hips[:, 1].mean() < _LEG_DROPS[-1] * length and trunk[1] > 0.7 * length
    if not ends_there or legs > _SQUEEZED * length or body.visibility[27:29].max() > 0.5:
        return body
    drops, (pixels, points, visibility) = np.repeat(_LEG_DROPS, 2)[:, None], astuple(body)
    pixels[25:] = np.tile(hips, (4, 1)) + drops * (0, length)
    points[25:] = np.tile(points[_HIPS], (4, 1)) + drops * (0, -0.55, 0)
    visibility[25:] = 0
    return Landmarks(pixels, points, visibility)


def _extent(pose: Pose, size: tuple[int, int]) -> np.ndarray:
    """Pixels (N, 2) that reach as far as the person does within the picture."""
    return np.r_[pose.body.pixels, pose.samples()].clip(0, size)


def _trunk_shown(body: Landmarks, size: tuple[int, int]) -> float:
    """The share of the line from the shoulders to the hips that is in the picture."""
    line = np.linspace(body.pixels[_SHOULDERS].mean(0), body.pixels[_HIPS].mean(0), 20)
    return float(inside(line, size).mean())
