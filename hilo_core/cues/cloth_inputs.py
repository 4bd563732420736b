"""The maps of the cues and of the fitted body that the second image network takes."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from ..camera import Camera
from ..rays import Hits, RayCaster
from ..rotations import unit
from .cloth import STEP
from .maps import Cues
from .wrap import wrap

_FAR, _WIDEST = 0.1, 0.3  # Where distances in the picture are cut off.


def cloth_inputs(cues: Cues, body: RayCaster, coordinates: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """The network's input (H / 2, W / 2, C) from the cues and a body in the world frame.

    `coordinates` (V, 3) are the body's in the T-pose, from 0 to 1, and depths count from `middle` (3,).
    """
    camera, surface = cues.camera.resized(1 / STEP), body.surface
    metres = camera.pixel_width(middle)
    sides, filled, gap = _depths(body, camera, middle)
    _, wrap_depths, wrap_gap = _depths(RayCaster(wrap(surface.vertices, coordinates)), camera, middle)
    normals = [unit(hits.blend(surface.normals)) @ camera.rotation.T for hits in sides]
    outline = outline_distances(cues.mask) * (metres / STEP)
    normals_seen, outline, parts = (
        cv2.resize(one.astype(np.float32), camera.size, interpolation=cv2.INTER_AREA)
        for one in (cues.normals, outline, cues.parts)
    )
    maps = [normals_seen * (outline[..., None] < 0.01), outline.clip(-_FAR, _FAR), parts[..., 1:]]
    maps += [
        sides[0].scatter(np.hstack(normals)),
        np.minimum(gap * metres, _FAR),
        np.sqrt((-outline / _WIDEST).clip(0, 1)),
    ]
    maps += [filled, *_drapes(filled, metres), (wrap_depths - filled).clip(-0.6, 0.6)]
    maps += [np.minimum(wrap_gap * metres, _WIDEST), cv2.resize(cues.drape, camera.size) * (outline[..., None] < 0.02)]
    return np.concatenate([np.atleast_3d(one) for one in maps], 2, dtype=np.float32)


def outline_distances(mask: np.ndarray) -> np.ndarray:
    """As `edge_distances`, but to a fraction of a pixel, for a soft mask (H, W) from 0 to 1."""
    distances = edge_distances(mask > 0.5)
    return np.where(np.abs(distances) <= 1, 0.5 - mask, distances - np.sign(distances) / 2)


def edge_distances(mask: np.ndarray) -> np.ndarray:
    """Signed distances (H, W) in pixels from a mask's (H, W) edge, negative inside."""
    outer, inner = (cv2.distanceTransform(one.view(np.uint8), cv2.DIST_L2, 5) for one in (~mask, mask))
    return np.minimum(outer, 1e4) - np.minimum(inner, 1e4)


def _depths(caster: RayCaster, camera: Camera, middle: np.ndarray) -> tuple[list[Hits], np.ndarray, np.ndarray]:
    """A mesh's front and back hits, their depths (h, w, 2), and each pixel's distance (h, w) from it in pixels."""
    sides = [front := caster.look(camera), caster.look_back(camera, front)]
    depths = [hits.blend((caster.surface.vertices - middle) @ camera.rotation[2:].T) for hits in sides]
    # Beside the mesh, the nearest part of it is the best guess of where a sleeve or a skirt lies.
    gap, (rows, columns) = distance_transform_edt(~front.mask, return_indices=True)
    return sides, front.scatter(np.hstack(depths))[rows, columns], gap


def _drapes(depths: np.ndarray, metres: float) -> list[np.ndarray]:
    """How far a shirt and a skirt would lie from the body's front and back depths (h, w, 2), by bridging its hollows.

    The network mixes these in, as it cannot cancel a navel or the gap between the legs exactly by itself.
    """
    outward, drapes = np.array([1, -1], np.float32), []
    for width, height, blur in ((0.12, 0.14, 0.012), (0.3, 0.2, 0.035)):
        kernel = np.ones((int(height / metres) | 1, int(width / metres) | 1), np.uint8)
        bridged = cv2.morphologyEx(depths * outward, cv2.MORPH_CLOSE, kernel)
        drapes.append(cv2.GaussianBlur(bridged, (0, 0), blur / metres) * outward - depths)
    return drapes
