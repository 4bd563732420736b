"""Ray casting against a mesh, by Embree."""

from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from .camera import Camera
from .mesh import Surface, interpolate


@dataclass(frozen=True)
class Hits:
    """Where rays meet a mesh. All but `mask` have one row for each ray that hit, in the order of `mask`."""

    mask: np.ndarray  # Bool, in the shape of the rays.
    faces: np.ndarray  # (N,)
    corners: np.ndarray  # (N, 3) vertex indices.
    weights: np.ndarray  # (N, 3) barycentric.

    def blend(self, values: np.ndarray) -> np.ndarray:
        """Per-vertex values (V, C) at the hits, (N, C)."""
        return interpolate(values, self.corners, self.weights)

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """Per-hit values (N, ...) laid out like the rays, as float32 with zeros for misses."""
        result = np.zeros(self.mask.shape + values.shape[1:], np.float32)
        result[self.mask] = values
        return result


class RayCaster:
    """Holds one mesh's acceleration structure. Faces are hit from both sides."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self._scene = EmbreeScene()
        used = surface.compacted()  # embreex copies each vertex in a slow loop.
        TriangleMesh(self._scene, _rows(used.vertices), np.ascontiguousarray(used.faces, np.int32))

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        """The first hit of each ray; origins and directions are (..., 3)."""
        found = self._scene.run(_rows(origins), _rows(directions), output=1)
        mask = found["geomID"] >= 0
        faces, u, v = found["primID"][mask], found["u"][mask], found["v"][mask]
        return Hits(mask.reshape(origins.shape[:-1]), faces, self.surface.faces[faces], np.stack([1 - u - v, u, v], 1))

    def blocked(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Whether each ray hits anything, (...,). Origins are (..., 3), and directions broadcast to them."""
        found = self._scene.run(_rows(origins), _rows(np.broadcast_to(directions, origins.shape)), query="OCCLUDED")
        return (found >= 0).reshape(origins.shape[:-1])

    def look(self, camera: Camera) -> Hits:
        """The nearest surface at each of the camera's pixels; the mask is (height, width)."""
        projected = camera.project(self.surface.vertices)
        left, top = np.clip(np.floor(projected.min(0)), 0, np.subtract(camera.size, 1)).astype(int)
        right, bottom = np.clip(np.ceil(projected.max(0)), (left + 1, top + 1), camera.size).astype(int)
        hits = self.cast(*camera.rays(camera.pixels()[top:bottom, left:right]))
        mask = np.zeros(camera.size[::-1], bool)
        mask[top:bottom, left:right] = hits.mask
        return Hits(mask, hits.faces, hits.corners, hits.weights)

    def look_back(self, camera: Camera, front: Hits) -> Hits:
        """The farthest surface along the rays that `look` found to hit, in the same pixels."""
        origins, directions = camera.rays(np.argwhere(front.mask)[:, ::-1] + 0.5)
        reach = np.linalg.norm(self.surface.vertices - camera.position, axis=1).max() + 0.1
        hits = self.cast(origins + reach * directions, -directions)
        # A grazing ray can miss on its way back; there the far side is the near side.
        faces, weights = front.faces.copy(), front.weights.copy()
        faces[hits.mask], weights[hits.mask] = hits.faces, hits.weights
        return Hits(front.mask, faces, self.surface.faces[faces], weights)


def _rows(vectors: np.ndarray) -> np.ndarray:
    return np.array(vectors, np.float32, order="C").reshape(-1, 3)
