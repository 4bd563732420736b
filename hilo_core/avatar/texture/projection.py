"""Lays photos on the UV image."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...body.fit import Fit
from ...cores import each
from ..character import SkinnedMesh
from .complexion import with_even_face
from .mirroring import Twins, face_twins, shoe_twins
from .parts import HAIR, HEAD, SHOES, SKIN
from .places import Places
from .portrait import face_trusts
from .sight import Glimpse, Sight
from .texels import Texels, sampled

BLOCK = 32  # Texels. Photos are laid on in blocks, most of which they do not touch.


@dataclass(frozen=True)
class Layer:
    """What one photo gives each of N texels."""

    photo: np.ndarray  # (H, W, 3) uint8.
    pixels: np.ndarray  # (N, 2) in it.
    trust: np.ndarray  # (N,) from 0, for unseen, to 1.
    materials: np.ndarray  # (N,) indices into `cues.maps.PARTS`.
    borrowed: bool  # Whether the pixels are those of the other side of the face, or of a shoe.

    def paint(self, canvas: np.ndarray, texels: Texels, shares: np.ndarray) -> None:
        """Blend the photo into a square uint8 image, by a share (N,) at each texel."""
        shares, pixels = texels.image(shares), texels.image(self.pixels)
        zoom = len(canvas) // len(shares)
        touched = shares.reshape(len(shares) // BLOCK, BLOCK, -1, BLOCK).any((1, 3))

        def paint_row(top: int) -> None:
            for left in BLOCK * np.flatnonzero(touched[top // BLOCK]):
                target = canvas[zoom * top : zoom * (top + BLOCK), zoom * left : zoom * (left + BLOCK)]
                share, where = (_enlarged(image, top, left, zoom) for image in (shares, pixels))
                colours = sampled(self.photo, where)
                target[:] = colours if share.min() == 1 else cv2.blendLinear(colours, target, share, 1 - share)

        each(paint_row, range(0, len(shares), BLOCK))


class Projector:
    """One fit's photo, and the mesh as it is posed there, for a texture of `size` pixels. It needs no UVs."""

    def __init__(self, mesh: SkinnedMesh, vertices: Places, fit: Fit, size: int) -> None:
        self.posed = posed = mesh.posed(fit.body.transforms)
        self._vertices, self._fit = vertices, fit
        distance = float(np.linalg.norm(posed.vertices.mean(0) - fit.cues.camera.position))
        self._sight = Sight.of(posed, vertices.points, vertices.parts, fit, distance)
        head = posed.vertices[vertices.parts[:, HEAD] > 0.5]
        self._photo, self._zoom = _prepared(fit, head, size / 2 * distance / fit.person.camera.focal)

    def layers(self, texels: Texels) -> list[Layer]:
        """The photo on the mesh, and then mirrored on the face and the shoes."""
        vertices, fit, sight, photo = self._vertices, self._fit, self._sight, self._photo
        normals, mean = self.posed.normals, self.posed.neighbour_mean()
        for _ in range(4):
            normals = mean @ normals
        rest, points = np.split(texels.beyond @ np.c_[vertices.points, self.posed.vertices].astype(np.float32), 2, 1)
        normals = texels.within @ normals.astype(np.float32)
        posture = replace(vertices.body, transforms=fit.body.transforms)  # A back photo has a pose of its own.
        places = Places(rest, texels.within @ vertices.parts, posture)

        def pixels(points: np.ndarray) -> np.ndarray:
            return (fit.person.camera.project(points) * self._zoom).astype(np.float32)

        seen = sight.glimpse(rest, points, normals)
        own = Layer(photo, pixels(points), seen.trust, seen.materials, False)

        def twin_of(pair: Twins) -> Glimpse:
            twin = sight.glimpse(pair.rest, pair.points, pair.normals)
            return replace(twin, trust=twin.trust * pair.shares * np.isin(twin.materials, (SKIN, HAIR, SHOES)))

        def borrowed(pair: Twins, twin: Glimpse) -> Layer:
            layer = Layer(photo, own.pixels.copy(), np.zeros_like(own.trust), own.materials.copy(), True)
            at = pair.chosen
            layer.pixels[at], layer.trust[at], layer.materials[at] = pixels(pair.points), twin.trust, twin.materials
            return layer

        face = face_twins(places, normals)
        on_head, other_side = Places(rest[face.chosen], places.parts[face.chosen], posture), twin_of(face)
        own.trust[face.chosen], trust = face_trusts(on_head, seen[face.chosen], other_side, bool(fit.person.face))
        shoes = [borrowed(pair, twin_of(pair)) for pair in shoe_twins(places, normals)]
        return [own, borrowed(face, replace(other_side, trust=trust)), *shoes]


def _enlarged(image: np.ndarray, top: int, left: int, zoom: int) -> np.ndarray:
    """One block of an image, `zoom` times as large, and continuous with the blocks around it."""
    above, before = min(top, 1), min(left, 1)
    block = image[top - above : top + BLOCK + 1, left - before : left + BLOCK + 1]
    return cv2.resize(block, None, fx=zoom, fy=zoom)[zoom * above :, zoom * before :][: zoom * BLOCK, : zoom * BLOCK]


def _prepared(fit: Fit, head: np.ndarray, zoom: float) -> tuple[np.ndarray, float]:
    """The photo made fit for bilinear sampling at `zoom` texels to the pixel, and how much it was enlarged."""
    image = with_even_face(fit)
    if zoom > 1.5:
        factor = min(round(zoom), 3)
        return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_LANCZOS4), factor
    if zoom > 0.7:
        return image, 1
    soft = cv2.GaussianBlur(image, (0, 0), 0.4 / zoom)  # Or fine cloth would alias. The face has texels to spare.
    corners = fit.person.camera.project(head)
    (left, top), (right, bottom) = np.maximum([corners.min(0), corners.max(0)], 0).astype(int)
    soft[top:bottom, left:right] = image[top:bottom, left:right]
    return soft, 1
