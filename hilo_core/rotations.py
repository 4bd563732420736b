"""Rotations as 3x3 matrices that act on column vectors. Angles are in radians."""

import numpy as np
from scipy.spatial.transform import Rotation


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors (..., D) to length 1; zero vectors stay zero."""
    return vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + 1e-24)[..., None]


def to_matrices(axis_angles: np.ndarray) -> np.ndarray:
    """Axis-angle vectors (..., 3) to matrices (..., 3, 3)."""
    axis_angles = np.array(axis_angles, dtype=float)
    return Rotation.from_rotvec(axis_angles.reshape(-1, 3)).as_matrix().reshape(*axis_angles.shape, 3)


def to_axis_angles(matrices: np.ndarray) -> np.ndarray:
    """Matrices (..., 3, 3) to axis-angle vectors (..., 3) of length at most pi."""
    return Rotation.from_matrix(matrices.reshape(-1, 3, 3)).as_rotvec().reshape(matrices.shape[:-1])


def turn_between(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The smallest rotation (3, 3) that takes direction `source` (3,) to direction `target` (3,)."""
    source, target = unit(np.asarray(source, float)), unit(np.asarray(target, float))
    axis = np.cross(source, target)
    angle = np.arctan2(np.linalg.norm(axis), source @ target)
    if np.linalg.norm(axis) < 1e-9:  # Parallel or opposite: any perpendicular axis will do.
        axis = np.cross(source, np.eye(3)[np.abs(source).argmin()])
    return to_matrices(unit(axis) * angle)


def best_rotation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The rotation (..., 3, 3) that takes vectors `source` (..., N, 3) closest to `target`, in least squares."""
    left, _, right = np.linalg.svd(np.swapaxes(target, -1, -2) @ source)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right
