"""The second image network: given the fitted body's maps, it predicts the front and the back of the clothes."""

import cv2
import numpy as np
import torch
from scipy.ndimage import distance_transform_edt
from torch import Tensor, nn
from torch.nn import functional

from ..layers import Doubling, Residual, halving, unfolded
from ..rays import RayCaster
from ..rotations import unit
from .maps import Cues

STEP = 2  # Pixels of the crop to one of this network's.
# The channels of `cloth_inputs`. Depths are the view frame's z less that of the body's middle, and lengths are metres.
NORMALS, OUTLINE, PARTS, BODY_NORMALS, BODY_GAP, BULGE, BODY_DEPTHS, DRAPES = np.s_[
    :3, 3:4, 4:9, 9:15, 15:16, 16:17, 17:19, 19:23
]
_SCALES = (1,) * 3 + (15,) + (1,) * 11 + (15, 2, 3, 3) + (15,) * 4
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
    outline = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 5) - cv2.distanceTransform(inside, cv2.DIST_L2, 5)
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


class ClothNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scales = nn.Buffer(torch.tensor(_SCALES, dtype=torch.float32)[:, None, None], persistent=False)
        self.stem = halving(len(_SCALES), 32)
        self.down = nn.ModuleList([halving(32, 64), halving(64, 96)])
        self.middle = nn.Sequential(Residual(96), Residual(96, 2), Residual(96, 4))
        self.up = nn.ModuleList([Doubling(96, 64), Doubling(64, 32)])
        self.maps = nn.Conv2d(32, 4 * 12, 3, padding=1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Front and back normals (B, 6, h, w), unit, and depths (B, 2, h, w), from `cloth_inputs` as (B, 23, h, w)."""
        fine = self.stem(inputs * self.scales)
        coarse = self.down[0](fine)
        features = self.up[1](self.up[0](self.middle(self.down[1](coarse)), coarse), fine)
        front, back, offsets, shares = unfolded(self.maps(features)).float().contiguous().split([3, 3, 2, 4], 1)
        front, back = inputs[:, NORMALS] + 0.3 * front, back + 0.5 * inputs[:, BODY_NORMALS][:, 3:]
        shirt, skirt = (shares.sigmoid() * inputs[:, DRAPES]).chunk(2, 1)
        depths = inputs[:, BODY_DEPTHS] + shirt + skirt + 0.03 * offsets
        return torch.cat([functional.normalize(front), functional.normalize(back)], 1), depths
