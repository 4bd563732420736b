"""MakeHuman's garments, hair and skins, pinned to the mannequin."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hilo_core.body.model import PosedBody
from hilo_core.body.skinning import skin
from hilo_core.mesh import Surface
from hilo_core.rotations import best_rotation

from .mannequin import mannequin
from .obj import ObjMesh, read_obj
from .split import UNSEEN_GARMENTS, Split

_KINDS = {  # The first pattern that matches a garment's name gives its kind.
    "skip": r"armsleeve|Socks|heel",
    "beard": r"beard|Moustache",
    "hair": r"/hair/",
    "hat": r"fedora|Hat|helmet",
    "glasses": r"[gG]lasses",
    "shoes": r"[sS]hoes|Boots",
    "dress": r"[dD]ress|gown|Tunic|female_elegant|Coat",
    "tight": r"Swimsuit|Bodysuit|sportsuit",
    "suit": r"suit",
    "skirt": r"[sS]kirt",
    "trousers": r"[jJ]eans|Leggings|Pants",
    "top": r"",
}


@dataclass(frozen=True)
class Garment:
    mesh: ObjMesh
    pins: sparse.csr_matrix  # (V, mannequin's V): each vertex as a blend of three of the mannequin's.
    offsets: np.ndarray  # (V, 3) metres, model frame.
    weights: np.ndarray  # (V, 55)
    hides: np.ndarray  # (mannequin's V,) bool.
    below_waist: np.ndarray  # (F,) bool: faces of a separate mesh that lies mostly on the legs.
    albedo: np.ndarray  # (H, W, 4) uint8.
    normal_map: np.ndarray | None

    def worn(self, body: PosedBody, ease: float = 0.0) -> tuple[np.ndarray, Surface]:
        """Its rest vertices (V, 3) and posed surface on a posed mannequin, let out by `ease` metres."""
        rest = self.pins @ body.rest_vertices + self.offsets
        if ease:
            smooth = Surface(rest, self.mesh.faces).neighbour_mean()
            rest = rest + ease * (smooth @ (smooth @ Surface(rest, self.mesh.faces).normals))
        return rest, Surface(skin(rest, self.weights, body.transforms), self.mesh.faces)


@cache
def catalogue(assets: Path, split: Split) -> dict[str, list[Path]]:
    """The split's `.mhclo` files by kind. Beards, glasses and hats are in both splits."""
    with (assets / "wardrobe/index.csv").open(encoding="utf-8") as index:
        names = [row["mhclo"] for row in csv.DictReader(index)]
    kinds: dict[str, list[Path]] = {kind: [] for kind in _KINDS}
    for name in names:
        kind = next(kind for kind, pattern in _KINDS.items() if re.search(pattern, name))
        if kind in ("beard", "glasses", "hat") or bool(re.search(UNSEEN_GARMENTS, name)) == (split == "unseen"):
            kinds[kind].append(assets / "wardrobe" / name)
    return kinds


@cache
def base_mesh(assets: Path) -> ObjMesh:
    """MakeHuman's own mesh, whose groups name the mannequin's guides."""
    return read_obj(assets / "wardrobe/makehuman-system/3dobjs/base.obj")


@cache
def texture(material: Path, slot: str = "diffuseTexture", size: int = 512) -> np.ndarray | None:
    """The RGBA image (size, size, 4) that a `.mhmat` file names, if there is one."""
    named = re.search(rf"^{slot} (.+)$", material.read_text(errors="replace"), re.MULTILINE)
    path = (material.parent / named[1].strip()).with_suffix(".webp") if named else None
    if path is None or not path.exists():
        return None
    return np.array(Image.open(path).convert("RGBA").resize((size, size), Image.Resampling.BOX))


@cache
def garment(assets: Path, path: Path) -> Garment:
    """Read a `.mhclo` file, without the faces that its texture makes transparent."""
    settings, rows, hides = _read_mhclo(path)
    model, material = mannequin(), path.parent / settings.get("material", "")
    starts = np.arange(0, 3 * len(rows) + 1, 3)
    pins = sparse.csr_matrix((rows[:, 3:6].ravel(), rows[:, :3].astype(int).ravel(), starts), (len(rows), len(hides)))
    weights = abs(pins) @ model.weights
    weights /= weights.sum(1, keepdims=True)
    # Offsets are in decimetres and in MakeHuman's A-pose.
    offsets = np.einsum(
        "vij,vj->vi", (weights @ _a_to_t_turns(assets).reshape(-1, 9)).reshape(-1, 3, 3), rows[:, 6:] / 10
    )
    albedo, normal_map = (
        texture(material, s) if material.is_file() else None for s in ("diffuseTexture", "normalmapTexture")
    )
    albedo = np.full((8, 8, 4), 255, np.uint8) if albedo is None else albedo
    mesh = read_obj(path.parent / settings["obj_file"])
    probes = np.einsum("pc,fcd->fpd", (np.eye(3) * 3 + 1) / 6, mesh.uvs) % 1 * (len(albedo) - 1)
    opaque = albedo[-1 - probes[..., 1].astype(int), probes[..., 0].astype(int), 3].mean(1) > 110
    opaque |= not opaque.any()
    mesh = ObjMesh(mesh.vertices, mesh.faces[opaque], mesh.uvs[opaque], mesh.groups[opaque])
    _, parts = connected_components(Surface(mesh.vertices, mesh.faces).neighbours())
    heights = np.bincount(parts, (pins @ model.template)[:, 1]) / np.bincount(parts)
    return Garment(
        mesh,
        pins,
        offsets,
        weights,
        hides,
        heights[parts[mesh.faces[:, 0]]] < -0.1,
        albedo,
        None if normal_map is None else normal_map[..., :3].copy(),
    )


@cache
def _a_to_t_turns(assets: Path) -> np.ndarray:
    """For each joint, the rotation (55, 3, 3) of its skin from MakeHuman's mesh to the template."""
    model, posed = mannequin(), base_mesh(assets).vertices
    turns = np.tile(np.eye(3), (len(model.joints), 1, 1))
    for joint in np.flatnonzero((model.weights > 0.5).sum(0) > 10):
        source, target = (points[model.weights[:, joint] > 0.5] for points in (posed, model.template))
        turns[joint] = best_rotation(source - source.mean(0), target - target.mean(0))
    return turns


def _read_mhclo(path: Path) -> tuple[dict[str, str], np.ndarray, np.ndarray]:
    """Its settings; its rows (V, 9) of three vertices, three weights and an offset; and the vertices that it hides."""
    text, _, deleted = path.read_text(errors="replace").partition("delete_verts")
    lines = [line.split() for line in text.splitlines() if line.strip()]
    rows = [row if len(row) == 9 else [*row * 3, *"100000"] for row in lines if row[0].isdigit()]
    hides = np.zeros(len(mannequin().template), bool)
    for first, last in re.findall(r"(\d+)(?: - (\d+))?", deleted):
        hides[int(first) : int(last or first) + 1] = True
    return {row[0]: " ".join(row[1:]) for row in lines if not row[0].isdigit()}, np.array(rows, float), hides
