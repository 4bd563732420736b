"""One person's occupancy field."""

from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from ..body.fit import Fit
from ..cues import cloth
from ..cues.maps import ClothMaps, Cues
from ..devices import fast_math
from ..layers import channels_last
from ..mesh import Surface
from ..networks import Networks
from ..rotations import unit
from .body_query import DISTANCE, BodyQuery
from .extraction import extract_surface

_CHUNK = 2048  # Points at a time on a CPU, so that the hidden layers stay in its cache.
_CORE = 0.015  # Metres. Deeper than this in the body is always inside, so that no limb can come loose.
_MARGIN = 0.06


class Field:
    """Can be queried at any points of the world frame. The body is any closed mesh with rest coordinates (V, 3)."""

    @torch.inference_mode()
    def __init__(self, networks: Networks, cues: Cues, body: Surface, rest: np.ndarray) -> None:
        self._network, self._cues, self._device = networks.field, cues, networks.device
        self._body = BodyQuery(body, rest, cues.camera)
        self._inputs = cloth.cloth_inputs(cues, self._body.caster, self._body.middle)
        inputs = self._tensor(self._inputs).permute(0, 3, 1, 2)
        with fast_math(self._device):
            normals, depths = networks.cloth(inputs)
            self._context = self._network.context(inputs, normals, depths, self._tensor(self._body.voxels()))
        self._normals, self._depths = channels_last(normals), channels_last(depths)

    @classmethod
    def of(cls, fit: Fit, networks: Networks) -> "Field":
        return cls(networks, fit.cues, Surface(fit.body.surface.vertices, fit.model.coarse_faces), fit.model.template)

    @cached_property
    def maps(self) -> ClothMaps:
        """The predicted front and back, at the crop's full resolution."""
        camera = self._cues.camera
        correction = self._normals[..., :3] - self._inputs[..., cloth.NORMALS]
        correction, back, depths = (
            cv2.resize(one, camera.size) for one in (correction, self._normals[..., 3:], self._depths)
        )
        normals = unit(np.stack([self._cues.normals + correction, back]))
        return ClothMaps(
            camera, self._cues.mask, normals, depths.transpose(2, 0, 1) + camera.to_view(self._body.middle)[2]
        )

    def occupancy(self, points: np.ndarray) -> np.ndarray:
        """The probability (N,) that each world point (N, 3) is inside the person."""
        return self.logits(torch.from_numpy(points).to(self._device, torch.float32)).sigmoid().cpu().numpy()

    @torch.inference_mode()
    def logits(self, points: Tensor) -> Tensor:
        """Positive inside, (N,), for world points (N, 3)."""
        places = self._body.places(on_host := points.cpu().numpy())
        near = self._near(places)
        places, body = self._tensor(places[near]), self._tensor(self._body.at(on_host[near]))
        logits = torch.full((len(points),), -10.0, device=self._device)
        if near.any():
            features = self._network.features(self._context, places, body)
            chunk = _CHUNK if self._device.type == "cpu" else 64 * _CHUNK
            with fast_math(self._device):
                found = torch.cat([self._network(self._context, part)[0] for part in features.split(chunk, 1)])
            logits[self._tensor(near)[0]] = found.maximum(-200 * (body[0, :, DISTANCE][:, 0] + _CORE)).clamp(-10, 10)
        return logits

    def surface(self, resolution: int) -> Surface:
        """The largest closed surface, on a grid of `resolution` points along the person's longest side."""
        camera = self._cues.camera.resized(1 / cloth.STEP)
        shown = self._inputs[..., cloth.OUTLINE][..., 0] < 0
        origins, rays = camera.rays(camera.pixels()[shown])
        reach = (self._depths[shown] + (self._body.middle - origins) @ camera.rotation[2:].T) / (
            rays @ camera.rotation[2:].T
        )
        spanning = np.r_[origins + rays * reach[:, :1], origins + rays * reach[:, 1:], self._body.surface.vertices]
        lower, upper = spanning.min(0) - _MARGIN, spanning.max(0) + _MARGIN
        return extract_surface(self.logits, lower, upper, resolution, self._device).largest_part()

    def _near(self, places: np.ndarray) -> np.ndarray:
        """Which places (N, 5) lie close enough to the mask or the body, in the picture, to be worth a query."""
        size = np.array(self._inputs.shape[1::-1])
        column, row = ((places[:, :2] + 1) / 2 * size).clip(0, size - 1).astype(int).T
        return (
            np.minimum(self._inputs[row, column, cloth.OUTLINE], self._inputs[row, column, cloth.BODY_GAP])[:, 0] < 0.04
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array)[None].to(self._device)
