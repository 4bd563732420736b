"""What the photo's frame cuts off comes from the body model: straight legs, in close-fitting clothes."""

from dataclasses import replace

import cv2
import numpy as np

from ..camera import Camera
from ..cues.cloth_inputs import edge_distances
from ..cues.crop import HINT_STEP
from ..cues.maps import Cues, Guess
from ..mesh import Surface
from ..photo.person import Person
from ..photo.region import inside
from ..rays import RayCaster
from ..rotations import unit
from .skeleton import JOINT, SIDES

_EASE = 0.012  # Metres between the skin and the clothes that are made up.
_BLEND = 0.12  # Metres beyond the frame over which they take over from the image network's.
_CELL = 16  # Pixels. The cloth network needs sides that are multiples of this.
_SEATED = -0.6  # Radians of a hip's bend.


def in_frame(person: Person, crop: Camera) -> np.ndarray:
    """Which pixels (H, W) of a crop the photo covers."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * person.camera.size
    outline = person.pixels_in(crop, corners).clip(-1e4, 1e4) - 0.5
    return cv2.fillConvexPoly(np.zeros(crop.size[::-1], np.uint8), outline.round().astype(np.int32), (1,)) > 0


def cut_off_joints(person: Person, guess: Guess) -> list[int]:
    """The joints of the legs that the photo cannot show, and that had best stay straight."""
    shown, joints = inside(person.body.pixels, person.camera.size), []
    for side, knee, ankle in zip(SIDES, shown[25:27], shown[27:29]):
        if not ankle:
            seated = knee and guess.pose[JOINT[f"{side}_hip"], 0] < _SEATED
            names = ["ankle"] if seated else ["ankle", "knee"] if knee else ["ankle", "knee", "hip"]
            joints += [JOINT[f"{side}_{name}"] for name in names]
    return joints


def completed(cues: Cues, person: Person, body: Surface) -> Cues:
    """The cues that shape the clothes, continued along the posed body wherever it leaves the photo."""
    if inside(person.camera.project(body.vertices[::16]), person.camera.size).mean() > 0.995:
        return cues
    cues = _widened(cues, cues.camera.project(body.vertices))
    camera, hits = cues.camera, RayCaster(body).look(cues.camera)
    pixel = camera.pixel_width(body.vertices.mean(0))
    share = (pixel * edge_distances(in_frame(person, camera)) / _BLEND).clip(0, 1)
    seen, made_up = edge_distances(cues.mask > 0.5).clip(-20, 20), edge_distances(hits.mask) - _EASE / pixel
    mask = np.where(share > 0, (0.5 - seen - share * (made_up - seen)).clip(0, 1), cues.mask)
    normals = hits.scatter(unit(hits.blend(body.normals)) @ camera.rotation.T)
    # Blurring carries the rim's normals out to the cloth.
    normals = unit(cv2.GaussianBlur(normals, (0, 0), _EASE / pixel) + (0, 0, 1e-5))
    coarse = share[::HINT_STEP, ::HINT_STEP, None]
    return replace(
        cues,
        mask=mask.astype(np.float32),
        normals=unit(cues.normals + share[..., None] * (normals - cues.normals)).astype(np.float32),
        parts=cues.parts * (1 - share[..., None]).astype(np.float32),
        drape=(cues.drape + coarse * (np.array([-1, _EASE]) - cues.drape)).astype(np.float32),
    )


def _widened(cues: Cues, pixels: np.ndarray) -> Cues:
    """The cues with margins that take in pixels (N, 2), up to their own size. The body's own maps are left out."""
    size = np.array(cues.camera.size)
    before, after = (
        _CELL * np.ceil(reach.clip(0, size) / _CELL).astype(int)
        for reach in (8 - pixels.min(0), pixels.max(0) + 8 - size)
    )

    def padded(image: np.ndarray, step: int = 1) -> np.ndarray:
        return np.pad(image, [*np.c_[before, after][::-1] // step, (0, 0)][: image.ndim])

    camera = replace(
        cues.camera, size=tuple((size + before + after).tolist()), centre=tuple(before + cues.camera.centre)
    )
    maps = {name: padded(getattr(cues, name)) for name in ("image", "mask", "parts", "normals")}
    drape = padded(cv2.resize(cues.drape, (size // HINT_STEP).tolist()), HINT_STEP)
    return replace(cues, camera=camera, drape=drape, **maps)  # type: ignore[arg-type]
