"""Turns makehuman-js's garments, which are three.js models in JSON, back into MakeHuman's own files."""

from collections.abc import Iterator
from typing import Any

_SLOTS = {"diffuseTexture": "mapDiffuse", "normalmapTexture": "mapNormal"}


def garment_files(name: str, model: dict[str, Any]) -> dict[str, str]:
    """The text of the `.mhclo`, `.obj` and `.mhmat` files, by suffix."""
    metadata, material = model["metadata"], model["materials"][0]
    pins = [f"# license {metadata.get('license')!r}", f"obj_file {name}.obj", f"material {name}.mhmat", "verts 0"]
    pins += [_words(a + b + c) for a, b, c in zip(model["ref_vIdxs"], model["weights"], model["offsets"])]
    pins += ["delete_verts", _words([index for index, hidden in enumerate(metadata.get("deleteVerts", ())) if hidden])]
    vertices, uvs = model["vertices"], model["uvs"][0]
    mesh = [f"v {_words(vertices[start : start + 3])}" for start in range(0, len(vertices), 3)]
    mesh += [f"vt {_words(uvs[start : start + 2])}" for start in range(0, len(uvs), 2)]
    mesh += _faces(model["faces"], len(model["uvs"]))
    maps = [f"{slot} {material[key]}" for slot, key in _SLOTS.items() if material.get(key)]
    return {suffix: "\n".join(lines) + "\n" for suffix, lines in ((".mhclo", pins), (".obj", mesh), (".mhmat", maps))}


def _faces(numbers: list[int], uv_layers: int) -> Iterator[str]:
    """Each face is a byte of flags, its corners, and then the indices of whatever the flags say that it has."""
    start = 0
    while start < len(numbers):
        quad, *has = (numbers[start] >> bit & 1 for bit in range(8))
        count = 3 + quad
        # A material, and then UVs, normals and colours, each for the face and for its corners.
        sizes = [size * flag for size, flag in zip((1, uv_layers, count * uv_layers, 1, count, 1, count), has)]
        corners, first_uv = numbers[start + 1 : start + 1 + count], start + 1 + count + sum(sizes[:2])
        uvs = numbers[first_uv : first_uv + count] if sizes[2] else [-1] * count
        yield "f " + _words([f"{corner + 1}/{uv + 1}" for corner, uv in zip(corners, uvs)])
        start += 1 + count + sum(sizes)


def _words(values: list[Any]) -> str:
    return " ".join(map(str, values))
