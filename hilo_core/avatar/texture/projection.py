"""Lays photos on the UV image."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from ...body.fit import Fit
from ...body.skeleton import JOINT
from ...body.skinning import skin
from ...mesh import Surface
from ...rotations import unit
from ...surface.smoothing import ramp
from ..character import SkinnedMesh
from .parts import HAIR, HEAD, SKIN
from .places import Places
from .shine import without_shine
from .sight import Sight
from .texels import Texels, sampled

BLOCK = 32  # Texels. Photos are laid on in blocks, most of which they do not touch.


@dataclass(frozen=True)
class Layer:
    """What one photo gives each of N texels."""

    photo: np.ndarray  # (H, W, 3) uint8.
    pixels: np.ndarray  # (N, 2) in it.
    trust: np.ndarray  # (N,) from 0, for unseen, to 1.
    materials: np.ndarray  # (N,) indices into `cues.maps.PARTS`.
    borrowed: bool  # Whether the pixels are those of the other side of the face.

    def paint(self, canvas: np.ndarray, texels: Texels, shares: np.ndarray) -> None:
        """Blend the photo into a square uint8 image, by a share (N,) at each texel."""
        shares, pixels = texels.image(shares), texels.image(self.pixels)
        zoom = len(canvas) // len(shares)
        for top, left in product(range(0, len(shares), BLOCK), repeat=2):
            if not shares[top : top + BLOCK, left : left + BLOCK].any():
                continue
            target = canvas[zoom * top : zoom * (top + BLOCK), zoom * left : zoom * (left + BLOCK)]
            share, where = (_enlarged(image, top, left, zoom) for image in (shares, pixels))
            colours = sampled(self.photo, where)
            target[:] = colours if share.min() == 1 else cv2.blendLinear(colours, target, share, 1 - share)


def layers(mesh: SkinnedMesh, vertices: Places, texels: Texels, fit: Fit, size: int) -> list[Layer]:
    """The fit's photo on the mesh, and then the same mirrored across the face, for a texture of `size` pixels."""
    transforms, camera = fit.body.transforms, fit.cues.camera
    posed = Surface(skin(mesh.rest.vertices, mesh.weights, transforms), mesh.rest.faces)
    distance = float(np.linalg.norm(posed.vertices.mean(0) - camera.position))
    parts = vertices.parts
    sight = Sight.of(posed, mesh.rest.vertices, parts, fit, distance)
    maps = np.dstack([sight.rest, sight.trust])
    photo, zoom = _prepared(fit, posed.vertices[parts[:, HEAD] > 0.5], size / 2 * distance / fit.person.camera.focal)

    def layer(rest: np.ndarray, points: np.ndarray, normals: np.ndarray, borrowed: bool) -> Layer:
        facing = np.einsum("ni,ni->n", unit(normals), unit(np.float32(camera.position) - points))
        pixels = camera.project(points).astype(np.float32)
        found = texels.values(sampled(maps, texels.image(pixels)))
        # Comparing rest positions, not depths, lets the photo run on behind a nostril or a small fold.
        shown = ramp(np.linalg.norm(found[:, :3] - rest, axis=1), 0.045, 0.025)
        columns, rows = np.clip(pixels, 0, np.subtract(camera.size, 1)).astype(int).T
        materials, trust = sight.materials[rows, columns], found[:, 3] * shown * ramp(facing, 0.15, 0.45)
        if fit.person.face is None:  # Then eyes and mouth would land beside the mesh's, and drawn ones look better.
            trust *= 1 - texels.within @ np.maximum(vertices.features(), 0.9 * vertices.face() * vertices.frontal())
        if borrowed:
            trust *= ramp(texels.within @ parts[:, HEAD], 0.5, 0.9) * np.isin(materials, (SKIN, HAIR))
        in_photo = (fit.person.camera.project(points) * zoom).astype(np.float32)
        return Layer(photo, in_photo, trust, materials, borrowed)

    normals, mean = posed.normals, posed.neighbour_mean()
    for _ in range(4):
        normals = mean @ normals
    rest, points = np.split(texels.beyond @ np.c_[mesh.rest.vertices, posed.vertices].astype(np.float32), 2, 1)
    normals = texels.within @ normals.astype(np.float32)
    turn, shift = np.split(transforms[JOINT["head"]].astype(np.float32), [3], 1)
    flip = np.array([-1, 1, 1], np.float32)
    return [
        layer(rest, points, normals, False),
        layer(rest * flip, rest * flip @ turn.T + shift.T, normals @ turn * flip @ turn.T, True),
    ]


def _enlarged(image: np.ndarray, top: int, left: int, zoom: int) -> np.ndarray:
    """One block of an image, `zoom` times as large, and continuous with the blocks around it."""
    above, before = min(top, 1), min(left, 1)
    block = image[top - above : top + BLOCK + 1, left - before : left + BLOCK + 1]
    return cv2.resize(block, None, fx=zoom, fy=zoom)[zoom * above :, zoom * before :][: zoom * BLOCK, : zoom * BLOCK]


def _prepared(fit: Fit, head: np.ndarray, zoom: float) -> tuple[np.ndarray, float]:
    """The photo made fit for bilinear sampling at `zoom` texels to the pixel, and how much it was enlarged."""
    image = without_shine(fit)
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
