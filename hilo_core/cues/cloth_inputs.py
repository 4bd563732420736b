"""The maps of the cues and of the fitted body that the second image network takes."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from ..rays import RayCaster
from ..rotations import unit
from .cloth import STEP
from .maps import Cues

_FAR, _WIDEST = 0.1, 0.3  # Where distances in the picture are cut off.


def cloth_inputs(cues: Cues, body: RayCaster, middle: np.ndarray) -> np.ndarray:
    """The network's input (H / 2, W / 2, 23) from the cues and a body in the world frame, whose `middle` is (3,)."""
    camera, surface = cues.camera.resized(1 / STEP), body.surface
    metres = 1 / camera.focal if camera.orthographic else -camera.to_view(middle)[2] / camera.focal
    front = body.look(camera)
    sides = (front, body.look_back(camera, front))
    normals = [unit(hits.blend(surface.normals)) @ camera.rotation.T for hits in sides]
    depths = [hits.blend((surface.vertices - middle) @ camera.rotation[2:].T) for hits in sides]
    # Beside the body, the nearest part of it is the best guess of where a sleeve or a skirt lies.
    gap, (rows, columns) = distance_transform_edt(~front.mask, return_indices=True)
    inside = (cues.mask > 0.5).view(np.uint8)
    outline: np.ndarray = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 5) - cv2.distanceTransform(
        inside, cv2.DIST_L2, 5
    )
    outline = np.where(np.abs(outline) <= 1, 0.5 - cues.mask, outline - np.sign(outline) / 2) * (metres / STEP)
    normals_seen, outline, parts = (
        cv2.resize(one.astype(np.float32), camera.size, interpolation=cv2.INTER_AREA)
        for one in (cues.normals, outline, cues.parts)
    )
    filled = front.scatter(np.hstack(depths))[rows, columns]
    maps = [normals_seen * (outline[..., None] < 0.01), outline.clip(-_FAR, _FAR), parts[..., 1:]]
    maps += [
        front.scatter(np.hstack(normals)),
        np.minimum(gap * metres, _FAR),
        np.sqrt((-outline / _WIDEST).clip(0, 1)),
    ]
    return np.concatenate(
        [np.atleast_3d(one) for one in (*maps, filled, *_drapes(filled, metres))], 2, dtype=np.float32
    )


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
