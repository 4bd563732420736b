"""The tangent frames that the normal map is baked in, computed as MikkTSpace does."""

import numpy as np

from ...mesh import Surface
from ...rotations import unit


def tangents(surface: Surface, uvs: np.ndarray) -> np.ndarray:
    """Each corner's unit tangent and sign, (F, 3, 4), for `surface.normals` and UVs (F, 3, 2) with v up.

    The bitangent is sign * cross(normal, tangent), as in glTF and Blender.
    """
    corners, normals = surface.vertices[surface.faces], surface.normals[surface.faces]
    edges, steps = corners[:, 1:] - corners[:, :1], uvs[:, 1:] - uvs[:, :1]
    signs = np.where(steps[:, 0, 0] * steps[:, 1, 1] < steps[:, 0, 1] * steps[:, 1, 0], -1.0, 1.0)
    along_u = signs[:, None] * (edges[:, 0] * steps[:, 1, 1:] - edges[:, 1] * steps[:, 0, 1:])

    def flat(vectors: np.ndarray) -> np.ndarray:
        return unit(vectors - normals * np.einsum("fci,fci->fc", vectors, normals)[..., None])

    ahead, behind = (flat(np.roll(corners, shift, 1) - corners) for shift in (-1, 1))
    angles = np.arccos(np.clip(np.einsum("fci,fci->fc", ahead, behind), -1, 1))
    shares = (flat(np.broadcast_to(along_u[:, None], corners.shape)) * (angles[..., None] + 1e-6)).reshape(-1, 3)
    _, places = np.unique(uvs[..., 0] + 1j * uvs[..., 1], return_inverse=True)
    _, groups = np.unique(
        (places.ravel() * len(surface.vertices) + surface.faces.ravel() + 1) * signs.repeat(3), return_inverse=True
    )
    summed = np.stack([np.bincount(groups, axis)[groups] for axis in shares.T], 1).reshape(corners.shape)
    # A triangle without area has no tangent of its own, but glTF wants a unit vector at every corner.
    summed = flat(summed + 1e-9 * np.array([0.8, 0.48, 0.36]))
    return np.concatenate([unit(summed), np.broadcast_to(signs[:, None, None], (len(signs), 3, 1))], -1)
