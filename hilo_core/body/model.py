"""The open body: a closed mesh with a linear shape space, skinned to the SMPL-X skeleton."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ..mesh import Surface
from ..rotations import to_matrices
from .skinning import apply, joint_transforms, skin

BODY_FILE = Path(__file__).parents[1] / "data" / "body.safetensors"
STATURE = 1.7  # Metres, for every shape: a photo cannot tell size, so height is one scale applied at the end.


@dataclass(frozen=True)
class BodyParams:
    """One body in one pose, with SMPL-X's conventions."""

    shape: np.ndarray  # (B,), in standard deviations.
    pose: np.ndarray  # (55, 3) axis-angle, relative to the parent; row 0 turns the model into the world.
    translation: np.ndarray  # (3,) metres.


@dataclass(frozen=True)
class PosedBody:
    """A body in the world frame, with the rest state that it came from."""

    surface: Surface
    joints: np.ndarray  # (55, 3)
    transforms: np.ndarray  # (55, 3, 4), model to world.
    rest_vertices: np.ndarray  # (V, 3), model frame.
    rest_joints: np.ndarray  # (55, 3), model frame.


@dataclass(frozen=True)
class BodyModel:
    """The arrays of a body, in the model frame."""

    template: np.ndarray  # (V, 3)
    shape_directions: np.ndarray  # (B, V, 3)
    joints: np.ndarray  # (55, 3)
    joint_directions: np.ndarray  # (B, 55, 3)
    weights: np.ndarray  # (V, 55), rows sum to 1.
    faces: np.ndarray  # (F, 3), closed and manifold.
    coarse_faces: np.ndarray  # (C, 3), a lighter closed mesh over some of the same vertices.
    uvs: np.ndarray  # (F, 3, 2) for each corner, v up.

    def rest(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The T-posed vertices (V, 3) and joints (55, 3) of a shape (B,)."""
        return (
            self.template + np.tensordot(shape, self.shape_directions, 1),
            self.joints + np.tensordot(shape, self.joint_directions, 1),
        )

    def pose(self, params: BodyParams) -> PosedBody:
        """Shape and pose the body."""
        vertices, joints = self.rest(params.shape)
        transforms = joint_transforms(to_matrices(params.pose), joints, params.translation)
        surface = Surface(skin(vertices, self.weights, transforms), self.faces)
        return PosedBody(surface, apply(transforms, joints), transforms, vertices, joints)


def read_body(path: Path) -> BodyModel:
    """Read a file written by `python -m training bake`."""
    arrays = {name: a.astype(np.int64 if a.dtype.kind == "i" else float) for name, a in load_file(path).items()}
    weights = np.zeros((len(arrays["template"]), len(arrays["joints"])))
    np.put_along_axis(weights, arrays.pop("skin_joints"), arrays.pop("skin_weights"), 1)
    return BodyModel(weights=weights / weights.sum(1, keepdims=True), **arrays)


@cache
def open_body() -> BodyModel:
    """The body that ships with the package."""
    return read_body(BODY_FILE)
