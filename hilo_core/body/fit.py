"""A body fitted to a photo: all that the later stages need, in a form that can be saved and edited."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..camera import warp
from ..cores import CORES
from ..cues.maps import Cues
from ..mesh import Surface
from ..photo.person import Person
from .completion import completed
from .face import with_face
from .model import BodyModel, BodyParams, PosedBody, open_body


@dataclass(frozen=True)
class Fit:
    """The body is `STATURE` tall, and all cameras are in its world frame. Edit with `dataclasses.replace`."""

    person: Person
    cues: Cues
    params: BodyParams
    back: "Fit | None" = None  # The same shape fitted to a photo from behind, in a world frame of its own.

    @property
    def model(self) -> BodyModel:
        return open_body()

    @cached_property
    def body(self) -> PosedBody:
        return self.model.pose(self.params)

    @property
    def coarse_body(self) -> Surface:
        """The posed body with few triangles, for queries."""
        return Surface(self.body.surface.vertices, self.model.coarse_faces)

    def nearest_vertices(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For world points (N, 3), roughly the metres (N,) to the body, and the nearest coarse vertex's index (N,)."""
        used, tree = self._coarse_tree
        gaps, nearest = tree.query(points, eps=0.3, workers=CORES)
        return gaps, used[nearest]

    @cached_property
    def _coarse_tree(self) -> tuple[np.ndarray, KDTree]:
        used = np.unique(self.model.coarse_faces)
        return used, KDTree(self.body.surface.vertices[used])

    @property
    def pixel(self) -> float:
        """The width in metres of a pixel of the cues, at the pelvis."""
        return self.cues.camera.pixel_width(self.body.joints[0])

    @cached_property
    def body_with_face(self) -> PosedBody:
        """The body with its head reshaped to the face in the photo."""
        return with_face(self.body, self.person)

    @cached_property
    def completed_cues(self) -> Cues:
        """The cues, continued past the photo's frame."""
        return completed(self.cues, self.person, self.coarse_body)

    @cached_property
    def mask(self) -> np.ndarray:
        """The person's mask in the pixels of `person.image`, (H, W) uint8."""
        if self.person.given_mask is not None:
            return self.person.given_mask
        return warp((self.cues.mask * 255).astype(np.uint8), self.cues.camera, self.person.camera)

    def with_mask(self, mask: np.ndarray) -> "Fit":
        """This fit with a mask (h, w) uint8 that covers `person.image`, at any resolution."""
        mask = cv2.resize(mask, self.person.camera.size, interpolation=cv2.INTER_AREA)
        in_crop = warp(mask, self.person.camera, self.cues.camera).astype(np.float32) / 255
        return replace(self, person=replace(self.person, given_mask=mask), cues=replace(self.cues, mask=in_crop))
