"""What the field knows of the body at any point."""

import igl
import numpy as np

from ..camera import Camera
from ..cues.cloth_inputs import cloth_inputs
from ..cues.maps import Cues
from ..mesh import Surface, interpolate
from ..rays import RayCaster
from ..rotations import unit
from .channels import COORDINATES, CUBE, DISTANCE, NORMAL, VOXELS

_PROBES = np.array([[0.11, 0.13, 1.0], [0.87, -0.07, -0.5], [-0.87, 0.17, -0.5]])


class BodyQuery:
    """A closed body mesh in the world frame, with rest-pose coordinates (V, 3), as one camera sees it."""

    def __init__(self, body: Surface, rest: np.ndarray, camera: Camera) -> None:
        used, faces = np.unique(body.faces, return_inverse=True)
        self.surface = surface = Surface(body.vertices[used].astype(float), faces.reshape(-1, 3).astype(np.int64))
        self.camera, self.caster = camera, RayCaster(surface)
        in_view = camera.to_view(surface.vertices)
        self.middle = camera.to_world((in_view.min(0) + in_view.max(0)) / 2)
        towards = -camera.rays(camera.project(surface.vertices))[1]
        visible = ~self.caster.blocked(surface.vertices + 0.003 * surface.normals, towards)
        coordinates = (rest[used] - rest[used].min(0)) / np.ptp(rest[used], axis=0)
        self.values = np.c_[coordinates, surface.normals @ camera.rotation.T, visible]  # (V, 7)
        self._tree = igl.AABB()
        self._tree.init(surface.vertices, surface.faces)

    def at(self, points: np.ndarray) -> np.ndarray:
        """Features (N, 8) float32 of world points (N, 3).

        They are the signed distance in metres, negative inside, and at the nearest point of the body its
        coordinates from 0 to 1, its normal in the view frame and its visibility from 0 to 1.
        """
        points = np.ascontiguousarray(points, float)
        squared, faces, nearest = self._tree.squared_distance(self.surface.vertices, self.surface.faces, points)
        return self.features(np.sqrt(squared) * np.where(self._contains(points), -1, 1), faces, nearest)

    def features(self, distance: np.ndarray, faces: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """What `at` gives, from signed distances (N,), and the faces (N,) and places (N, 3) of the nearest points."""
        corners = self.surface.faces[faces]
        weights = igl.barycentric_coordinates(nearest, *(self.surface.vertices.take(one, 0) for one in corners.T))
        features = np.c_[distance, interpolate(self.values, corners, np.nan_to_num(weights, nan=1 / 3))]
        features[:, NORMAL] = unit(features[:, NORMAL])
        return features.astype(np.float32)

    def voxels(self) -> np.ndarray:
        """The body's coordinates (3, 32, 32, 32), zero where it is absent, over z, y and x of the view frame."""
        steps = ((np.arange(VOXELS) + 0.5) / VOXELS - 0.5) * CUBE
        offsets = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], -1)
        reach = CUBE / VOXELS / 2  # A voxel is wider than a forearm, so its centre need only be near the body.
        near = (np.abs(offsets) < np.ptp(self.camera.to_view(self.surface.vertices), axis=0) / 2 + reach).all(-1)
        features = self.at(self.middle + offsets[near] @ self.camera.rotation)
        grid = np.zeros(offsets.shape, np.float32)
        grid[near] = features[:, COORDINATES] * (features[:, DISTANCE] < reach)
        return grid.transpose(3, 0, 1, 2)

    def maps(self, cues: Cues) -> np.ndarray:
        """`cloth_inputs` for this body."""
        return cloth_inputs(cues, self.caster, self.values[:, :3], self.middle)

    def places(self, points: np.ndarray) -> np.ndarray:
        """World points (N, 3) as (N, 5) float32: x and y in the picture from -1 to 1, view offsets from `middle`."""
        in_picture = self.camera.project(points) * 2 / self.camera.size - 1
        return np.c_[in_picture, (points - self.middle) @ self.camera.rotation.T].astype(np.float32)

    def _contains(self, points: np.ndarray) -> np.ndarray:
        """Whether a ray from each point first meets the back of a face: ten times quicker than a winding number.

        Where a limb sinks into the trunk, a ray from inside may meet the limb's front, so such points try again.
        """
        inside, unsure = np.zeros(len(points), bool), np.arange(len(points))
        for direction in _PROBES:
            hits = self.caster.cast(points[unsure], np.broadcast_to(direction, (len(unsure), 3)))
            leaving = (self.surface.area_vectors @ direction > 0)[hits.faces]
            inside[unsure[hits.mask][leaving]] = True
            unsure = unsure[hits.mask][~leaving]
        # Skinning can fold a face over so that its back shows outside; from there a ray the other way escapes.
        inside[inside] = self.caster.blocked(points[inside], np.array([0.3, 0.5, -0.8]))
        return inside
