"""Makes the colour map, the normal map and the mask of guessed texels."""

from dataclasses import replace

import cv2
import numpy as np

from ...body.fit import Fit
from ...cores import side_by_side
from ...cues.crop import HINT_STEP
from ...mesh import Surface
from ..character import SkinnedMesh, Textures
from .features import with_features
from .garments import strays, with_trousers
from .grain import carried, strands
from .guess import guess
from .light import evening_gains
from .normal_map import normal_map
from .parts import part_weights
from .places import Places
from .plain import split
from .projection import Layer, Projector
from .texels import Texels, resized

GRID = 512  # Decisions are made in an image of this size, at about 4 mm a texel. Only the photo is laid on in full.


def bake(mesh: SkinnedMesh, uvs: np.ndarray, fit: Fit, dense: Surface, size: int) -> Textures:
    """Textures of `size` pixels for a mesh in the fit's T-pose with UVs (F, 3, 2). `dense` is in the fit's world."""
    vertices = Places(mesh.rest.vertices, part_weights(mesh.weights), fit.body_with_face)
    texels, projectors = side_by_side(
        lambda: Texels.of(mesh.rest, uvs, GRID),
        lambda: [Projector(mesh, vertices, view, size) for view in (fit, fit.back) if view],
    )

    def normals() -> np.ndarray:
        grid = texels if size <= 4 * GRID else Texels.of(mesh.rest, uvs, 2 * GRID)
        return resized(normal_map(projectors[0].posed, uvs, grid, dense), size)

    maps, normal = side_by_side(lambda: _colour_map(projectors, vertices, texels, fit, size), normals)
    colour, guessed = maps
    return Textures(colour, normal, guessed)


def _colour_map(
    projectors: list[Projector], vertices: Places, texels: Texels, fit: Fit, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """`Textures.colour` and `Textures.guessed`."""
    stack = [layer for projector in projectors for layer in projector.layers(texels)]
    stack.sort(key=lambda layer: layer.borrowed)
    photos, materials, trust = _flattened(stack, texels, size)
    softened = texels.values(cv2.medianBlur(resized(photos, GRID), 5))
    skirted = (fit.cues.drape[..., 0] > 0.5).sum() * (HINT_STEP * fit.pixel) ** 2 > 0.015
    materials = with_trousers(vertices, texels, softened, materials, trust, skirted)
    trust = trust * ~strays(vertices, texels, materials, trust)
    plain, grain = split(vertices, texels, photos, materials, trust)
    portrait = fit.person.face is not None
    gains = evening_gains(vertices, texels, plain, materials, trust, portrait)
    colours, materials = guess(vertices, texels, plain * texels.values(gains), materials, trust, portrait)
    folds, weave = carried(vertices, texels, replace(grain, image=grain.image * gains), trust, colours, materials)
    colours = (colours + folds) * strands(vertices, texels, materials)[:, None]
    colours = with_features(colours, vertices, texels)

    colour = _blended(photos, gains, texels.image(colours), texels.image(trust)[..., None])
    _add_weave(colour, texels.image((weave * (1 - trust[:, None, None])).round().astype(np.int16)))
    seen = np.max([layer.trust for layer in stack if not layer.borrowed], 0) * (trust > 0)
    return colour, resized(texels.image((255.5 - 255 * seen).astype(np.uint8)), size)


def _flattened(stack: list[Layer], texels: Texels, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The layers, topmost first, as one image (size, size, 3) with its materials (N,) and trust (N,)."""
    canvas = np.zeros((max(size, GRID),) * 2 + (3,), np.uint8)
    materials, trust = stack[0].materials, np.zeros_like(stack[0].trust)
    for layer in stack:
        added = layer.trust * (1 - trust)
        trust = trust + added
        # A layer reaches a little past its trust, as both are interpolated between texels.
        near = texels.values(cv2.dilate(texels.image(added), np.ones((3, 3)))) > 0
        shares = np.divide(added, trust, out=near.astype(np.float32), where=trust > 0)
        layer.paint(canvas, texels, shares)
        materials = np.where(shares > 0.5, layer.materials, materials)
    return resized(canvas, size), materials, trust


def _blended(photos: np.ndarray, gains: np.ndarray, guesses: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The evened photos where they are trusted and the guesses elsewhere, written over `photos` to save memory."""

    def enlarged(image: np.ndarray) -> np.ndarray:
        return resized((image + 0.5).clip(0, 255).astype(np.uint8), len(photos))

    cv2.multiply(photos, enlarged(64 * gains * trust), photos, 1 / 64)
    return cv2.add(photos, enlarged(guesses * (1 - trust)), photos)


def _add_weave(colour: np.ndarray, weave: np.ndarray) -> None:
    """Lighten and darken a square uint8 image by each texel's block of levels (S, S, Z, Z)."""
    levels = resized(weave.swapaxes(1, 2).reshape(GRID * weave.shape[2], -1), len(colour))
    for band, added in zip(np.array_split(colour, 16), np.array_split(levels, 16)):
        cv2.add(band, cv2.merge([added] * 3), band, dtype=cv2.CV_8U)
