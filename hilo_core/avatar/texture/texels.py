"""The points of a mesh that the pixels of its UV image show."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.ndimage import distance_transform_edt

from ...mesh import Surface
from ...rays import RayCaster
from .flatten import areas

GUTTER = 2.0  # Texels around an island that are worked out as if its triangles went on.


@dataclass(frozen=True)
class Texels:
    """The N texels on and just around the islands. Per-texel values are rows of (N, ...) arrays."""

    mask: np.ndarray  # (S, S) bool: where they are; the first row is v = 1.
    nearest: np.ndarray  # (S, S): the number of the nearest one.
    areas: np.ndarray  # (N,) square metres of surface; zero around the islands.
    corners: sparse.csr_matrix  # (N, 3 F): blends values given at the corners of faces.
    within: sparse.csr_matrix  # (N, V): blends values given at vertices.
    beyond: sparse.csr_matrix  # (N, V): the same, but extrapolated around the islands, so that seams match.

    @staticmethod
    def of(surface: Surface, uvs: np.ndarray, size: int) -> "Texels":
        """Rasterise UVs (F, 3, 2) in an image of `size` pixels a side."""
        places = (uvs[..., 0] + 1j * (1 - uvs[..., 1])) * size
        owners, covered = _owners(places, size)
        distances, closest = distance_transform_edt(owners < 0, return_indices=True)
        mask = distances <= GUTTER
        faces = owners[closest[0][mask], closest[1][mask]]
        rows, columns = np.nonzero(mask)
        spokes = places.astype(np.complex64)[faces] - (columns + 0.5 + 1j * (rows + 0.5)).astype(np.complex64)[:, None]
        flat = np.minimum(areas(places), -1e-12)  # Rows run down, so triangles run clockwise.
        raw = (spokes[:, [1, 2, 0]].conj() * spokes[:, [2, 0, 1]]).imag / (2 * flat[faces, None]).astype(np.float32)
        clipped = np.clip(raw, 1e-6, 1)
        clipped /= _sum(clipped)
        step = raw - clipped
        step -= _sum(step) / 3
        step /= np.maximum(1, _sum(np.abs(step)) / 12)  # A sliver says little about what lies far from it.

        def matrix(weights: np.ndarray, indices: np.ndarray, width: int) -> sparse.csr_matrix:
            starts = np.arange(0, weights.size + 1, 3)
            return sparse.csr_matrix((weights.ravel(), indices.ravel(), starts), (len(faces), width))

        vertices, count = surface.faces[faces], len(surface.vertices)
        numbers = mask.cumsum().reshape(mask.shape) - 1
        return Texels(
            mask,
            np.where(mask, numbers, numbers[closest[0], closest[1]]),
            covered[mask] * np.minimum(np.linalg.norm(surface.area_vectors, axis=1) / -flat, (8 / size) ** 2)[faces],
            matrix(clipped, 3 * faces[:, None] + np.arange(3), places.size),
            matrix(clipped, vertices, count),
            matrix(clipped + step, vertices, count),
        )

    def image(self, values: np.ndarray) -> np.ndarray:
        """Per-texel values (N, ...) as an image (S, S, ...) without holes."""
        return np.take(values, self.nearest, axis=0)

    def values(self, image: np.ndarray) -> np.ndarray:
        """The texels' values (N, ...) in an image (S, S, ...)."""
        return np.compress(self.mask.ravel(), image.reshape(-1, *image.shape[2:]), axis=0)


def resized(image: np.ndarray, size: int) -> np.ndarray:
    """A square image with `size` pixels a side."""
    if size == len(image):
        return image
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA if size < len(image) else cv2.INTER_LINEAR)


def sampled(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Bilinear samples (h, w, C) of an image (H, W, C) at pixels (h, w, 2) float32. Beyond it, its border repeats."""
    centred = pixels - np.float32(0.5)
    return cv2.remap(image, centred, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def sampled_at(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """`sampled` for a list of pixels (N, 2), as (N, C)."""
    rows = np.pad(pixels.astype(np.float32), ((0, 512 - len(pixels) % 512), (0, 0))).reshape(-1, 512, 2)
    return sampled(image, rows).reshape(-1, image.shape[2])[: len(pixels)]


def _owners(places: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The face (S, S) in each pixel or -1, and whether it covers the pixel's centre (S, S)."""
    owners = np.full((size, size), -1)
    middles = places.mean(1)
    owners[middles.imag.astype(int), middles.real.astype(int)] = np.arange(len(places))  # For islands under a texel.
    corners = np.stack([places.real, places.imag, 0 * places.real], -1).reshape(-1, 3)
    origins = np.ones((size, size, 3), np.float32)
    origins[..., 1], origins[..., 0] = np.indices((size, size)) + 0.5
    caster = RayCaster(Surface(corners, np.arange(len(corners)).reshape(-1, 3)))
    hits = caster.cast(origins, np.broadcast_to(np.array([0, 0, -1], np.float32), origins.shape))
    owners[hits.mask] = hits.faces
    return owners, hits.mask


def _sum(values: np.ndarray) -> np.ndarray:
    return values @ np.ones((3, 1), np.float32)
