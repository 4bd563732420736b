"""Lights and shades a scene of pieces."""

from dataclasses import dataclass

import cv2
import numpy as np

from hilo_core.camera import Camera
from hilo_core.cues.maps import PARTS
from hilo_core.mesh import Surface, join
from hilo_core.rays import Hits, RayCaster
from hilo_core.rotations import unit

from .fabrics import fold_pattern, sample
from .piece import Piece, flat_points

_FOLD_PATTERNS = 24


@dataclass(frozen=True)
class Look:
    """What a camera sees before lighting. Rows follow `hits`."""

    hits: Hits
    points: np.ndarray  # (N, 3) world.
    normals: np.ndarray  # (N, 3) world, towards the camera, with folds.
    albedo: np.ndarray  # (N, 3) linear, darker in creases.
    gloss: np.ndarray  # (N,)
    parts: np.ndarray  # (N,) indices into `PARTS`.


class Scene:
    def __init__(self, pieces: list[Piece], random: np.random.Generator) -> None:
        self.pieces = pieces
        joined = join([piece.surface for piece in pieces])
        self.surface = Surface(joined.vertices.astype(np.float32), joined.faces)
        self.caster = RayCaster(self.surface)
        self._normals = self.surface.normals.astype(np.float32)
        self._flat = flat_points(np.concatenate([piece.rest for piece in pieces])).astype(np.float32)
        self._uvs = np.concatenate([piece.uvs for piece in pieces], dtype=np.float32)
        self._owners = np.arange(len(pieces)).repeat([len(piece.uvs) for piece in pieces])
        self.skirted = np.concatenate([piece.skirt & (piece.rest[:, 1] < 0) for piece in pieces])  # (V,) bool.
        self._folds = random.integers(_FOLD_PATTERNS, size=len(pieces))

    def look(self, hits: Hits, towards: np.ndarray) -> Look:
        """Texture the hits; `towards` (3,) is the side from which they are seen."""
        points, normals = hits.blend(self.surface.vertices), unit(hits.blend(self._normals))
        normals[normals @ towards < -0.25] *= -1
        owners, flat = self._owners[hits.faces], hits.blend(self._flat)
        uvs = np.einsum("nkc,nk->nc", self._uvs[hits.faces], hits.weights)
        albedo, bumps = np.empty_like(points), np.zeros((len(points), 3), np.float32)
        for index in np.unique(owners):
            own, material = np.flatnonzero(owners == index), self.pieces[index].material
            albedo[own] = sample(material.albedo, uvs[own])
            if material.wrinkles:
                pattern = fold_pattern(int(self._folds[index]), material.hanging)
                bumps[own] = sample(pattern, flat[own]) * material.wrinkles
                normals[own] -= self._along(self._flat[hits.corners[own]], hits.corners[own], bumps[own, 1:])
            if material.normal_map is not None:
                slope = sample(material.normal_map, uvs[own])[:, :2] / 127.5 - 1
                normals[own] += self._along(self._uvs[hits.faces[own]], hits.corners[own], slope)
        albedo = (albedo / 255) ** 2.2 * np.clip(1 + 35 * bumps[:, :1], 0.6, 1.08)
        gloss = np.array([piece.material.gloss for piece in self.pieces], np.float32)[owners]
        parts = np.array([PARTS.index(piece.part) for piece in self.pieces], np.uint8)[owners]
        return Look(hits, points, unit(normals), albedo, gloss, parts)

    def _along(self, uvs: np.ndarray, corners: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Slopes (N, 2) along u and v as world vectors (N, 3), on faces with corner `uvs` (N, 3, 2)."""
        edges = self.surface.vertices[corners[:, 1:]] - self.surface.vertices[corners[:, :1]]
        (u1, v1), (u2, v2) = (uvs[:, 1:] - uvs[:, :1]).transpose(1, 2, 0)[..., None]
        sign = np.sign(u1 * v2 - u2 * v1)
        along_u, along_v = unit(edges[:, 0] * v2 - edges[:, 1] * v1), unit(edges[:, 1] * u1 - edges[:, 0] * u2)
        return sign * (along_u * slopes[:, :1] + along_v * slopes[:, 1:])


def lit(scene: Scene, look: Look, camera: Camera, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Linear colours (N, 3) under a random key light, fill and sky; and the floor's shade (H, W) from 0 to 1."""
    to_camera = camera.rotation[2]
    key = unit(
        to_camera * random.normal(0.7, 0.5)
        + (0, random.uniform(0.1, 1.3), 0)
        + random.normal(0, 0.7) * camera.rotation[0]
    )
    fill = unit(to_camera + random.normal(0, 0.7, 3))
    softness, share = random.choice([0.03, 0.15, 0.4]), random.uniform(0.15, 0.9)
    origins = look.points + 0.004 * look.normals + 0.003 * to_camera
    # Each pixel sends one ray, to the key light or the sky; blurring shares them out.
    scatter = unit(random.standard_normal(origins.shape, np.float32))
    for_key = np.argwhere(look.hits.mask).sum(1) % 3 == 0
    clear = ~scene.caster.blocked(origins, np.where(for_key[:, None], key + softness * scatter, look.normals + scatter))
    sun, sky = (
        _spread(look.hits, clear, chosen, blur) for chosen, blur in ((for_key, 1.0 + 5 * softness), (~for_key, 2.4))
    )

    def tint(spread: float) -> np.ndarray:
        return 1 + random.normal(0, spread) * np.array([1, 0, -1.2])

    direct = share * sun * np.maximum(look.normals @ key + softness / 2, 0) / (1 + softness / 2)
    ambient = (0.15 + 0.85 * sky) * (0.5 + 0.25 * look.normals[:, 1] + 0.4 * np.maximum(look.normals @ fill, 0))
    light = 1.3 * direct[:, None] * tint(0.07) + (1.05 - share) * ambient[:, None] * tint(0.07)
    shine = np.maximum(look.normals @ unit(key + to_camera), 0) ** random.uniform(6, 40) * share * sun * look.gloss
    sheen = (1 - np.abs(look.normals @ to_camera)) ** 3 * sky * random.gamma(1, 0.03)
    colours = (look.albedo + 0.006) * light + (shine + sheen)[:, None]
    return colours.astype(np.float32), _floor_shade(scene, camera, key, softness + 0.05, share, random)


def _spread(hits: Hits, values: np.ndarray, chosen: np.ndarray, blur: float) -> np.ndarray:
    """Per-hit means (N,) of the chosen hits' values nearby."""
    sums = cv2.GaussianBlur(hits.scatter(np.stack([values & chosen, chosen], 1)), (0, 0), blur)[hits.mask]
    return (sums[:, 0] + 1e-4) / (sums[:, 1] + 1e-4)


def _floor_shade(
    scene: Scene, camera: Camera, key: np.ndarray, softness: float, share: float, random: np.random.Generator
) -> np.ndarray:
    origins, directions = (small := camera.resized(0.25)).rays(small.pixels())
    on_floor = directions[..., 1] < -0.02
    points = (origins - directions * origins[..., 1:2] / np.minimum(directions[..., 1:2], -0.02))[on_floor]
    shade = np.zeros(on_floor.shape, np.float32)
    for direction, spread, strength in ((key, softness, share), (np.array([0, 1, 0]), 0.9, 1 - share)):
        shade[on_floor] += strength * scene.caster.blocked(
            points, direction + spread * unit(random.normal(size=points.shape))
        )
    return 1 - 0.85 * cv2.resize(cv2.GaussianBlur(shade, (0, 0), 0.7 + 2 * softness), camera.size)
