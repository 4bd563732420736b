"""One person's occupancy field."""

from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..body.fit import Fit
from ..cues import cloth
from ..cues.maps import ClothMaps, Cues
from ..devices import fast_math, in_chunks, memory_advice
from ..layers import channels_last
from ..mesh import Surface
from ..networks import Networks
from ..rotations import unit
from .body_query import BodyQuery
from .channels import DISTANCE
from .device_body import body_features, body_places
from .extraction import extract_surface
from .hanging import find_skirt
from .leeway import Leeway
from .taut import taut

_CPU_CHUNK, _GPU_CHUNK = 4096, 131_072  # Points at a time. On a CPU the hidden layers should stay in its cache.
_SIZE_STEP = 256
_NEAR = 0.04  # Metres. Farther than this from both the mask and the body, in the picture, is always outside.
_MARGIN = 0.06
_BEND = 0.55  # See `extract_surface`. It saves half of the queries, and moves the surface by 0.4 mm.
_SURE = 10.0  # The greatest logit.


class Field:
    """Can be queried at any points of the world frame. The body is any closed mesh with rest coordinates (V, 3)."""

    @memory_advice()
    @torch.inference_mode()
    def __init__(self, networks: Networks, cues: Cues, body: Surface, rest: np.ndarray) -> None:
        self._network, self._cues, self._device = networks.field, cues, networks.device
        self._body = BodyQuery(taut(body, rest), rest, cues.camera)
        self._features, self._places = body_features(self._body, self._device), body_places(self._body, self._device)
        self._inputs = self._body.maps(cues)
        inputs = self._tensor(self._inputs).permute(0, 3, 1, 2)
        with fast_math(self._device):
            normals, depths = networks.cloth(inputs)
            self._context = self._network.context(inputs, normals, depths, self._tensor(self._body.voxels()))
        self._normals, self._depths = channels_last(normals), channels_last(depths)
        self._shadow = torch.minimum(inputs[:, cloth.OUTLINE], inputs[:, cloth.BODY_GAP])[0, 0] < _NEAR
        self._camera = cues.camera.resized(1 / cloth.STEP)
        self._leeway = Leeway(self._inputs, self._device)
        self._sides = self._predicted_sides()
        self._skirt = find_skirt(self._body, self._camera, self._inputs, self._sides, self._device)

    @classmethod
    def of(cls, fit: Fit, networks: Networks) -> "Field":
        return cls(networks, fit.completed_cues, fit.coarse_body, fit.model.template)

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

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper corners (3,) of a world box around the body and the predicted front and back."""
        sides = self._sides[self._inputs[..., cloth.OUTLINE][..., 0] < 0].reshape(-1, 3)
        spanning = np.r_[sides, self._body.surface.vertices, self._skirt.corners() if self._skirt else sides[:0]]
        return spanning.min(0) - _MARGIN, spanning.max(0) + _MARGIN

    def occupancy(self, points: np.ndarray) -> np.ndarray:
        """The probability (N,) that each world point (N, 3) is inside the person."""
        return self.logits(torch.tensor(points, dtype=torch.float32, device=self._device)).sigmoid().cpu().numpy()

    @memory_advice()
    @torch.inference_mode()
    def logits(self, points: Tensor) -> Tensor:
        """Positive inside, (N,), for world points (N, 3) float32 on the networks' device."""
        places = self._places(points)
        near = self._is_near(places).nonzero()[:, 0]
        logits = torch.full((len(points),), -_SURE, device=self._device)
        if len(near):
            logits[near] = self._predicted(points[near], places[near], self._features(points[near]))
        return logits

    @memory_advice()
    @torch.inference_mode()
    def surface(self, resolution: int) -> Surface:
        """The largest closed surface, on a grid of `resolution` points along the person's longest side."""
        return extract_surface(self.logits, *self.bounds, resolution, self._device, _BEND).largest_part()

    def _predicted_sides(self) -> np.ndarray:
        """The world points (h, w, 2, 3) of the front and the back, at the cloth network's pixels."""
        origins, rays = self._camera.rays(self._camera.pixels())
        towards = self._camera.rotation[2:].T
        reach = (self._depths + (self._body.middle - origins) @ towards) / (rays @ towards)
        return origins[:, :, None] + rays[:, :, None] * reach[..., None]

    def _is_near(self, places: Tensor) -> Tensor:
        """Which places (N, 5) are worth a query."""
        rows, columns = (
            ((places[:, axis] + 1) * (side / 2)).long().clamp(0, side - 1)
            for axis, side in zip((1, 0), self._shadow.shape)
        )
        return self._shadow[rows, columns]

    def _predicted(self, points: Tensor, places: Tensor, body: Tensor) -> Tensor:
        """The logits (N,) of world points (N, 3), from their places (N, 5) and the body's features (N, 8)."""

        def run(places: Tensor, body: Tensor) -> Tensor:
            features = self._network.features(self._context, places[None], body[None])
            with fast_math(self._device):
                return self._network(self._context, features)[0]

        # Sizes must repeat: torch keeps a compiled kernel for each, which over a batch would come to 700 MB.
        padded = (functional.pad(rows, (0, 0, 0, -len(rows) % _SIZE_STEP)) for rows in (places, body))
        found = in_chunks(run, _CPU_CHUNK if self._device.type == "cpu" else _GPU_CHUNK, *padded)[: len(body)]
        found = found.minimum(self._leeway.outer(places, body))
        if self._skirt:
            found = self._skirt.applied(found, points, places, body[:, DISTANCE][:, 0])
        return found.maximum(self._leeway.inner(body)).clamp(-_SURE, _SURE)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array)[None].to(self._device)
