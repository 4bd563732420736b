"""Reads a scan's file into pieces that can be rendered."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from hilo_core.errors import HiloError
from hilo_core.mesh import Surface, join

from ..people.obj import read_obj
from ..people.piece import Material, Piece

SUFFIXES = (".obj", ".ply", ".glb", ".gltf")
_TEXTURE_SIZE = 1024  # A picture shows the person 450 pixels tall.
_CLAY = (190, 170, 150)


@dataclass(frozen=True)
class Placing:
    """Takes a file's point p to scale * (p - middle) in the world frame."""

    middle: np.ndarray
    scale: float

    def of(self, surface: Surface) -> Surface:
        return Surface(self.scale * (surface.vertices - self.middle), surface.faces)

    def of_pieces(self, pieces: list[Piece]) -> list[Piece]:
        return [replace(piece, surface=self.of(piece.surface)) for piece in pieces]


def read_scan(path: Path) -> list[Piece]:
    """A file's meshes in its own units, with their textures, their vertex colours or neither."""
    try:
        meshes = trimesh.load_scene(path, process=False).dump()
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        raise HiloError(f"{path} cannot be read as a mesh ({error}).") from error
    if pieces := [_piece(mesh) for mesh in meshes if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)]:
        return pieces
    raise HiloError(f"{path} has no triangles.")


def read_body_mesh(path: Path) -> Surface:
    """A Wavefront file's mesh, not split at UV seams."""
    try:
        mesh = read_obj(path)
    except (OSError, ValueError, IndexError) as error:
        raise HiloError(f"{path} cannot be read as a mesh ({error}).") from error
    return Surface(mesh.vertices, mesh.faces)


def whole(pieces: list[Piece]) -> Surface:
    return join([piece.surface for piece in pieces])


def _piece(mesh: trimesh.Trimesh) -> Piece:
    vertices, welded = np.unique(np.asarray(mesh.vertices), axis=0, return_inverse=True)  # Split at UV seams.
    faces = np.asarray(mesh.faces)
    albedo, uvs = _paint(mesh.visual, faces)
    return Piece(Surface(vertices, welded.ravel()[faces]), vertices, uvs, Material(albedo), "top")


def _paint(visual: trimesh.visual.base.Visuals | None, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image (H, W, 3) and UVs (F, 3, 2)."""
    if isinstance(visual, trimesh.visual.TextureVisuals):
        image = getattr(visual.material, "baseColorTexture", None) or getattr(visual.material, "image", None)
        if image is not None and visual.uv is not None:
            resized = image.convert("RGB").resize((_TEXTURE_SIZE,) * 2, Image.Resampling.BOX)
            return np.array(resized), np.asarray(visual.uv)[faces]
    painted = isinstance(visual, trimesh.visual.ColorVisuals) and visual.defined
    colours = visual.face_colors[:, :3] if painted else np.array([_CLAY], np.uint8)  # type: ignore[union-attr]
    side = int(np.ceil(len(colours) ** 0.5))  # One texel for each face.
    rows, columns = np.divmod(np.arange(len(faces)) % len(colours), side)
    uvs = np.c_[columns + 0.5, side - rows - 0.5] / side
    return np.resize(colours, (side, side, 3)), uvs[:, None].repeat(3, 1)
