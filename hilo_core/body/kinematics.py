"""Points on the body as a function of the fit's unknowns, with derivatives."""

from dataclasses import dataclass

import numpy as np

from ..rotations import to_matrices
from .skeleton import BODY_JOINT_COUNT, MOVES, PARENTS
from .skinning import apply, blend, joint_transforms

# The unknowns, all in the crop's view frame. GRAVITY is the x and z of a vector whose y is 1 and that points up.
POSE, TRANSLATION, GRAVITY, SHAPE = np.s_[:66, 66:69, 69:71, 71:]
_SKEWS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)
_MOVES = MOVES[:BODY_JOINT_COUNT, :BODY_JOINT_COUNT].astype(float)
_PARENTS = PARENTS[:BODY_JOINT_COUNT]


@dataclass(frozen=True)
class Anchors:
    """Points that follow the 22 body joints, in the model frame."""

    rest: np.ndarray  # (N, 3) at the mean shape.
    directions: np.ndarray  # (N, 3, B)
    weights: np.ndarray  # (N, 22)

    def __getitem__(self, chosen: np.ndarray | list[int]) -> "Anchors":
        return Anchors(self.rest[chosen], self.directions[chosen], self.weights[chosen])


class Posture:
    """The skeleton at one value of the unknowns (71 + B,), given the joints' own `Anchors`."""

    def __init__(self, unknowns: np.ndarray, joints: Anchors) -> None:
        self.unknowns, pose = unknowns, unknowns[POSE].reshape(-1, 3)
        rest = joints.rest + joints.directions @ unknowns[SHAPE]
        self.transforms = joint_transforms(to_matrices(pose), rest, unknowns[TRANSLATION])
        self.joints, turns = apply(self.transforms, rest), self.transforms[..., :3]
        above = np.where(_PARENTS[:, None, None] < 0, np.eye(3), turns[_PARENTS])
        self.spins = above @ _left_jacobians(pose)  # (22, 3, 3): the axis of turning for each unknown angle.
        bones = joints.directions - joints.directions[_PARENTS] * (_PARENTS[:, None, None] >= 0)
        self._shifts = np.tensordot(_MOVES.T, above @ bones, 1) - turns @ joints.directions
        self.up = np.insert(unknowns[GRAVITY], 1, 1.0) / np.sqrt(1 + unknowns[GRAVITY] @ unknowns[GRAVITY])

    def place(self, anchors: Anchors) -> np.ndarray:
        """Positions (N, 3)."""
        return apply(blend(self.transforms, anchors.weights), anchors.rest + anchors.directions @ self.unknowns[SHAPE])

    def turn(self, anchors: Anchors, directions: np.ndarray) -> np.ndarray:
        """Directions (N, 3) at the anchors, posed."""
        return np.einsum("nij,nj->ni", blend(self.transforms, anchors.weights)[..., :3], directions)

    def derive(self, anchors: Anchors) -> tuple[np.ndarray, np.ndarray]:
        """Positions (N, 3) and their derivatives (N, 3, 71 + B); exact for points that follow one joint."""
        points, count = self.place(anchors), len(anchors.rest)
        # The turn of a point p about joint j is spin x (p - j), which is linear in (p, 1).
        spins = skew(self.spins.transpose(0, 2, 1).reshape(-1, 3))
        affine = np.concatenate([spins, -spins @ self.joints.repeat(3, 0)[..., None]], 2)
        turning = (np.c_[points, np.ones(count)] @ affine.transpose(2, 1, 0).reshape(4, -1)).reshape(
            count, 3, POSE.stop
        )
        jacobian = np.zeros((count, 3, len(self.unknowns)), np.float32)
        jacobian[..., POSE] = turning * (anchors.weights @ _MOVES.T).repeat(3, 1)[:, None]
        jacobian[..., TRANSLATION] = np.eye(3)
        own = blend(self.transforms, anchors.weights)[..., :3] @ anchors.directions
        jacobian[..., SHAPE] = own + np.tensordot(anchors.weights, self._shifts, 1)
        return points, jacobian

    def derive_up(self) -> np.ndarray:
        """The derivatives (3, 71 + B) of `up`."""
        jacobian = np.zeros((3, len(self.unknowns)))
        jacobian[:, GRAVITY] = (np.eye(3) - np.outer(self.up, self.up))[:, ::2] * self.up[1]
        return jacobian


def skew(vectors: np.ndarray) -> np.ndarray:
    """The matrices (..., 3, 3) of the cross product with vectors (..., 3)."""
    return (vectors @ _SKEWS).reshape(*vectors.shape, 3)


def _left_jacobians(axis_angles: np.ndarray) -> np.ndarray:
    angle = np.linalg.norm(axis_angles, axis=1)[:, None, None] + 1e-6
    cross = skew(axis_angles)
    return np.eye(3) + (1 - np.cos(angle)) / angle**2 * cross + (angle - np.sin(angle)) / angle**3 * cross @ cross
