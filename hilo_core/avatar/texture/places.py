"""Where on the body a point of the rest pose lies."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...body.face import face_anchors
from ...body.model import PosedBody
from ...body.skeleton import JOINT
from ...mesh import Surface, interpolate
from ...surface.smoothing import ramp
from .parts import ARM, HAND, HEAD

# The edge of short hair, from the nape round the ear to the forehead: metres in front of the eyes, and above them.
HAIRLINE = (-0.14, -0.115, -0.1, -0.065, -0.05, -0.035, -0.01), (-0.075, -0.04, 0.02, 0.025, 0.005, 0.04, 0.07)


@dataclass(frozen=True)
class Places:
    """N points of a mesh in the T-pose. The methods give shares (N,) from 0 to 1."""

    points: np.ndarray  # (N, 3)
    parts: np.ndarray  # (N, 6) as from `part_weights`.
    body: PosedBody  # The bare body under the mesh.

    @property
    def from_eyes(self) -> np.ndarray:
        """Metres from the middle, above the eyes and in front of them, (3, N)."""
        return (self.points - self.body.rest_joints[JOINT["left_eye_smplhf"]] * (0, 1, 1)).T

    @property
    def face_marks(self) -> np.ndarray:
        """MediaPipe's face landmarks (468, 3) on the body."""
        return interpolate(self.body.rest_vertices, *face_anchors())

    def above(self, joint: str) -> np.ndarray:
        """Higher than a joint."""
        return ramp(self.points[:, 1] - self.body.rest_joints[JOINT[joint], 1], -0.02, 0.02)

    def behind(self) -> np.ndarray:
        """On the back of the trunk."""
        return ramp(self.points[:, 2] - self.body.rest_joints[JOINT["left_shoulder"], 2], 0.03, -0.03)

    def middle(self) -> np.ndarray:
        """Away from the flanks, where prints, ties and open jackets are."""
        return ramp(np.abs(self.points[:, 0]), 0.125, 0.065)

    def clothed(self) -> np.ndarray:
        """Where the lower body is never bare: round the hips, and far from the legs, as on a skirt's underside."""
        hip = self.body.rest_joints[JOINT["left_hip"], 1]
        gaps = self._gaps(self.body.rest_vertices[:, 1] < hip)
        return np.maximum(ramp(self.points[:, 1] - hip, -0.17, -0.13), ramp(gaps, 0.035, 0.055))

    def collar(self) -> np.ndarray:
        """Standing off the neck or the jaw."""
        near = np.abs(self.body.rest_vertices[:, 1] - self.body.rest_joints[JOINT["neck"], 1] - 0.05) < 0.12
        return ramp(self._gaps(near), 0.016, 0.025) * ramp(self.from_eyes[1], -0.04, -0.06)

    def on_skin(self) -> np.ndarray:
        """Lying on the head or the neck, with no room for hair or cloth between."""
        skin = Surface(self.body.rest_vertices, self.body.surface.faces)
        near = np.flatnonzero(skin.vertices[:, 1] > self.body.rest_joints[JOINT["neck"], 1] - 0.06)
        gaps, nearest = KDTree(skin.vertices[near]).query(self.points, distance_upper_bound=0.03)
        nearest = near[nearest % len(near)]
        heights = np.einsum("ni,ni->n", self.points - skin.vertices[nearest], skin.normals[nearest])
        return ramp(heights, 0.012, 0.006) * (gaps < 0.03)

    def bust(self) -> np.ndarray:
        """Where every top covers the chest, and level with that all round."""
        below = self.body.rest_joints[JOINT["left_shoulder"], 1] - self.points[:, 1]
        return ramp(np.abs(below - 0.13), 0.095, 0.075)

    def scalp(self, length: float = 0.0) -> np.ndarray:
        """Under hair that hangs to `length` metres below the eyes."""
        across, up, forward = self.from_eyes
        short = ramp(up - np.interp(forward, *HAIRLINE), -0.012, 0.012)
        hanging = ramp(up + length - 4 * across**2, -0.02, 0.02) * ramp(forward, -0.045, -0.065)
        hanging *= np.maximum(ramp(np.abs(across), 0.14, 0.1), self.above("head")) * (length > 0.06)
        return np.maximum(short, hanging) * ramp(self.parts[:, ARM] + self.parts[:, HAND], 0.5, 0)

    def face(self) -> np.ndarray:
        """In the face or on an ear."""
        return self.parts[:, HEAD] * (1 - self.scalp()) * ramp(self.from_eyes[2], -0.11, -0.09)

    def frontal(self) -> np.ndarray:
        """Before the ears."""
        return ramp(self.from_eyes[2], -0.07, -0.045)

    def features(self) -> np.ndarray:
        """In the middle of the face, from the brows to the lips."""
        across, up, forward = self.from_eyes
        within = ramp(np.abs(across), 0.068, 0.052) * ramp(np.abs(up + 0.03), 0.08, 0.06)
        return within * ramp(forward, -0.04, -0.02) * self.parts[:, HEAD]

    def _gaps(self, chosen: np.ndarray) -> np.ndarray:
        """Metres (N,) to the nearest of some of the body's vertices (V,); infinite beyond 6 cm."""
        return KDTree(self.body.rest_vertices[chosen]).query(self.points, distance_upper_bound=0.06)[0]
