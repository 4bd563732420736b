"""A small ray-traced renderer, lit from beside the camera."""

import cv2
import numpy as np

from ..avatar.character import Textures
from ..avatar.texture.tangents import tangents
from ..avatar.texture.texels import sampled
from ..camera import Camera
from ..mesh import Surface, interpolate
from ..rays import RayCaster
from ..rotations import to_matrices, unit

BACKDROP = (72, 74, 80)
CLAY = (214, 205, 195)
KEY_LIGHT = unit(np.array([-0.4, 0.55, 0.73]))  # View frame.


class Renderer:
    """Draws one surface: in clay, or with its UVs (F, 3, 2) and textures if it has them."""

    def __init__(self, surface: Surface, uvs: np.ndarray | None = None, textures: Textures | None = None) -> None:
        self.surface, self._textures = surface, textures
        self._caster = RayCaster(surface)
        if uvs is not None:
            self._at_corners = np.concatenate([uvs, tangents(surface, uvs)], 2).reshape(-1, 6)

    def draw(self, camera: Camera, clay: bool = False) -> np.ndarray:
        """The camera's picture (H, W, 3) uint8, from four rays a pixel. `clay` leaves out the colour map."""
        hits = self._caster.look(camera.resized(2))
        normals, colours = unit(hits.blend(self.surface.normals)), np.array(CLAY)
        textures = self._textures
        if textures:
            found = interpolate(self._at_corners, 3 * hits.faces[:, None] + np.arange(3), hits.weights)
            pixels, across = hits.scatter((found[:, :2] * (1, -1) + (0, 1)) * len(textures.colour)), unit(found[:, 2:5])
            x, y, z = (sampled(textures.normal, pixels)[hits.mask] / 127.5 - 1).T[..., None]
            normals = unit(x * across + y * found[:, 5:] * np.cross(normals, across) + z * normals)
            colours = colours if clay else sampled(textures.colour, pixels)[hits.mask]
        normals = normals @ camera.rotation.T
        light = 0.7 * np.maximum(normals @ KEY_LIGHT, 0) + 0.3 * np.abs(normals[:, 2])
        # Colours taken from a photo need little shading, and clay needs all there is.
        light = 0.7 + 0.35 * light if textures and not clay else 0.25 + 0.78 * light
        image = np.full((*hits.mask.shape, 3), BACKDROP, np.uint8)
        image[hits.mask] = (colours * light[:, None]).clip(0, 255)
        return cv2.resize(image, camera.size, interpolation=cv2.INTER_AREA)


def looking_at(middle: np.ndarray, span: float, size: tuple[int, int], yaw: float = 0, pitch: float = 0) -> Camera:
    """An orthographic camera whose picture is `span` metres high, turned in degrees from +Z towards +X and upwards."""
    rotation = to_matrices(np.radians([pitch, 0, 0])) @ to_matrices(np.radians([0, -yaw, 0]))
    return Camera(size, size[1] / span, (size[0] / 2, size[1] / 2), rotation, middle + 5 * rotation[2], True)
