"""Bakes the dense surface's normals into the game mesh's tangent space."""

import numpy as np

from ...mesh import Surface
from ...rays import RayCaster
from ...rotations import unit
from ...surface.smoothing import ramp
from .tangents import tangents
from .texels import Texels

REACH = 0.01  # Metres on either side of the mesh in which the dense surface is looked for.


def normal_map(posed: Surface, uvs: np.ndarray, texels: Texels, dense: Surface) -> np.ndarray:
    """The image (S, S, 3) uint8 that makes the posed mesh shade like `dense`; flat where the two part."""
    points = texels.within @ posed.vertices.astype(np.float32)
    normals = unit(texels.within @ posed.normals.astype(np.float32))
    hits = RayCaster(dense).cast(points + REACH * normals, -normals)
    found = hits.scatter(hits.blend(np.c_[dense.vertices, dense.normals].astype(np.float32)))
    frames = texels.corners @ tangents(posed, uvs).reshape(-1, 4).astype(np.float32)
    across = unit(frames[:, :3])
    axes = across, frames[:, 3:] * np.cross(normals, across), normals
    local = np.stack([np.einsum("ni,ni->n", found[:, 3:], axis) for axis in axes], 1)
    gaps = np.abs(np.einsum("ni,ni->n", found[:, :3] - points, normals))
    sensible = (ramp(gaps, REACH, REACH / 2) * ramp(local[:, 2], 0.4, 0.7))[:, None]
    local = unit(local * sensible + np.array([0, 0, 1], np.float32) * (1 - sensible))
    return texels.image((local * 127.5 + 128).clip(0, 255).astype(np.uint8))
