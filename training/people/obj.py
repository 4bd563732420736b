"""Reads the Wavefront files of MakeHuman's assets, whose vertex order other files refer to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class ObjMesh:
    vertices: np.ndarray  # (V, 3), in the file's order and units.
    faces: np.ndarray  # (F, 3)
    uvs: np.ndarray  # (F, 3, 2)
    groups: np.ndarray  # (F,) names.


def read_obj(path: Path) -> ObjMesh:
    """Read and triangulate a mesh. General readers split or reorder vertices at UV seams, which breaks `.mhclo`."""
    vertices, uvs, corners, groups, group = [], [["0", "0"]], [], [], ""
    for line in path.read_text(errors="replace").splitlines():
        kind, *words = line.split() or [""]
        if kind == "v":
            vertices.append(words[:3])
        elif kind == "vt":
            uvs.append(words[:2])
        elif kind == "g":
            group = " ".join(words)
        elif kind == "f":
            polygon = [[int(index or 0) for index in f"{word}/".split("/")[:2]] for word in words]
            corners += [[polygon[0], polygon[i], polygon[i + 1]] for i in range(1, len(polygon) - 1)]
            groups += [group] * (len(polygon) - 2)
    indices = np.array(corners)
    return ObjMesh(
        np.array(vertices, float), indices[..., 0] - 1, np.array(uvs, float)[indices[..., 1]], np.array(groups)
    )
