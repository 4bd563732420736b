"""Forward kinematics and linear blend skinning on the SMPL-X skeleton."""

import numpy as np

from .skeleton import PARENTS


def joint_transforms(rotations: np.ndarray, joints: np.ndarray, translation: np.ndarray | float = 0.0) -> np.ndarray:
    """Each joint's map from rest to posed space, (..., J, 3, 4).

    `rotations` (..., J, 3, 3) are relative to the parent, in the model's axes, and `joints` (J, 3) are at rest.
    As in SMPL-X, the body turns about its pelvis and then moves by `translation` (..., 3). J may be 22 or 55.
    """
    turns, heads = np.array(rotations, float), np.empty(rotations.shape[:-1])
    heads[..., 0, :] = joints[0] + translation
    for joint in range(1, rotations.shape[-3]):
        parent = PARENTS[joint]
        turns[..., joint, :, :] = turns[..., parent, :, :] @ rotations[..., joint, :, :]
        heads[..., joint, :] = heads[..., parent, :] + turns[..., parent, :, :] @ (joints[joint] - joints[parent])
    return np.concatenate([turns, heads[..., None] - turns @ joints[..., None]], -1)


def to_local(turns: np.ndarray) -> np.ndarray:
    """Joint rotations (..., 55, 3, 3) relative to the parent, from rotations relative to the world."""
    local = np.swapaxes(turns[..., PARENTS, :, :], -1, -2) @ turns
    local[..., 0, :, :] = turns[..., 0, :, :]
    return local


def apply(transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move each point (..., 3) by its own transform (..., 3, 4)."""
    return np.einsum("...ij,...j->...i", transforms[..., :3], points) + transforms[..., 3]


def blend(transforms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Per-point transforms (N, 3, 4) from the joints' (J, 3, 4) and skin weights (N, J)."""
    return (weights @ transforms.reshape(-1, 12)).reshape(-1, 3, 4)


def skin(points: np.ndarray, weights: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    """Pose rest points (N, 3) with skin weights (N, J) and joint transforms (J, 3, 4)."""
    return apply(blend(transforms, weights), points)


def unskin(points: np.ndarray, weights: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    """The inverse of `skin`: rest points (N, 3) from posed ones."""
    blended = blend(transforms, weights)
    return np.linalg.solve(blended[..., :3], (points - blended[..., 3])[..., None])[..., 0]
