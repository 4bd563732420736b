"""Writes a character as binary glTF 2.0."""

import json
import struct
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..cores import side_by_side
from ..rotations import to_matrices, unit
from .armature import BONE_NAMES, BONE_PARENTS, bones
from .character import Character, SkinnedMesh, Textures
from .engines import ENGINES
from .simplify import split_at_seams
from .texture.tangents import tangents

_COMPONENTS = {"uint8": 5121, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTICES, _INDICES = 34962, 34963
_PHOTO_SECONDS = 1.0  # The pose is held this long, as engines drop a clip that has no length.


class _Document:
    """The JSON of a GLB, and the binary data that it points into."""

    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0", "generator": "HiLo"}, "scene": 0}
        self._data = bytearray()

    def add(self, kind: str, **fields: Any) -> int:
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data: bytes, **fields: Any) -> int:
        index = self.add("bufferViews", buffer=0, byteOffset=len(self._data), byteLength=len(data), **fields)
        self._data += data + bytes(-len(data) % 4)
        return index

    def accessor(self, values: np.ndarray, dtype: str = "float32", **view: Any) -> int:
        rows = values.reshape(len(values), -1).astype(dtype)
        return self.add(
            "accessors",
            bufferView=self.view(rows.tobytes(), **view),
            componentType=_COMPONENTS[dtype],
            count=len(rows),
            type=_TYPES[rows.shape[1]],
            min=rows.min(0).tolist(),
            max=rows.max(0).tolist(),
        )

    def packed(self) -> bytes:
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self._data)}]}, allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self._data), len(text), b"JSON")
        return header + text + struct.pack("<I4s", len(self._data), b"BIN") + self._data


def glb(character: Character, name: str, engine: str | None = None) -> bytes:
    """The whole file: skeleton, a mesh for each LOD, one material, and the animation "photo"."""
    document = _Document()
    names = [ENGINES[engine].bones[bone] if engine else bone for bone in BONE_NAMES]
    first = int(names[0] is None)  # The first bone that is written. Only the root is ever left out.
    _add_skeleton(document, character, names, first)
    primitives, images = side_by_side(
        lambda: [_primitive(document, mesh, uvs, 1 - first) for mesh, uvs in zip(character.lods, character.uvs)],
        lambda: _encoded(character.textures),
    )
    _add_material(document, *images, name)
    roots = [0]
    for level, primitive in enumerate(primitives):
        label = f"{name}_LOD{level}" if len(character.lods) > 1 else name
        index = document.add("meshes", name=label, primitives=[primitive])
        roots.append(document.add("nodes", name=label, mesh=index, skin=0))
    document.add("scenes", name=name, nodes=roots)
    return document.packed()


def _add_skeleton(document: _Document, character: Character, names: list[str | None], first: int) -> None:
    """Adds the bones from `first` on as the first nodes, with their skin and the photo's pose."""
    rest = bones(character.joints)
    world = np.tile(np.eye(4), (len(names), 1, 1))
    world[:, :3, :3], world[:, :3, 3] = rest.axes, rest.heads
    inverse = np.linalg.inv(world)
    local = inverse[BONE_PARENTS] @ world
    local[: first + 1] = world[: first + 1]
    for bone, rotation in list(enumerate(_quaternions(local[:, :3, :3])))[first:]:
        children = (np.flatnonzero(bone == BONE_PARENTS) - first).tolist()
        place = {"translation": local[bone, :3, 3].tolist(), "rotation": rotation.tolist()}
        document.add("nodes", name=names[bone], **place, **({"children": children} if children else {}))
    inverse[:, 3] = 0, 0, 0, 1
    binds = document.accessor(inverse[first:].transpose(0, 2, 1))
    document.add("skins", name="Armature", skeleton=0, joints=[*range(len(names) - first)], inverseBindMatrices=binds)

    axes = rest.axes[1:]
    posed = _quaternions(local[1:, :3, :3] @ axes.transpose(0, 2, 1) @ to_matrices(character.photo_pose) @ axes)
    tracks = [(joint, "rotation", rotation) for joint, rotation in enumerate(posed)]
    tracks.append((0, "translation", character.joints[0] + character.photo_translation))
    times = document.accessor(np.array([0.0, _PHOTO_SECONDS]))
    samplers = [{"input": times, "output": document.accessor(np.stack([value, value]))} for *_, value in tracks]
    channels = [
        {"sampler": index, "target": {"node": joint + 1 - first, "path": path}}
        for index, (joint, path, _) in enumerate(tracks)
    ]
    document.add("animations", name="photo", samplers=samplers, channels=channels)


def _quaternions(matrices: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(matrices).as_quat().clip(-1, 1)


def _encoded(textures: Textures) -> tuple[bytes, bytes]:
    """The colour map as a JPEG file, and the normal map as a PNG file."""

    def file(pixels: np.ndarray, suffix: str, *options: int) -> bytes:
        return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()

    return file(textures.colour, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 95), file(textures.normal, ".png")


def _add_material(document: _Document, colour_jpeg: bytes, normal_png: bytes, name: str) -> None:
    def texture(label: str, file: bytes, kind: str) -> dict[str, int]:
        view = document.view(file)
        image = document.add("images", name=f"{name}_{label}", mimeType=f"image/{kind}", bufferView=view)
        return {"index": document.add("textures", source=image)}

    colour = texture("colour", colour_jpeg, "jpeg")
    document.add(
        "materials",
        name=name,
        pbrMetallicRoughness={"baseColorTexture": colour, "metallicFactor": 0.0, "roughnessFactor": 0.8},
        normalTexture=texture("normal", normal_png, "png"),
    )


def _primitive(document: _Document, mesh: SkinnedMesh, uvs: np.ndarray, pelvis: int) -> dict[str, Any]:
    """`pelvis` is that bone's place in the skin."""
    frames = tangents(mesh.rest, uvs)
    corners, faces = split_at_seams(mesh.rest.faces, np.dstack([uvs, frames[..., 3]]))
    vertices = mesh.rest.faces.ravel()[corners]
    joints = np.argsort(-mesh.weights)[vertices, :4]
    weights = mesh.weights[vertices[:, None], joints]
    attributes = {
        "POSITION": mesh.rest.vertices[vertices],
        "NORMAL": unit(mesh.rest.normals[vertices] + 1e-6),  # Even a vertex with no area needs a unit normal.
        "TANGENT": frames.reshape(-1, 4)[corners],
        "TEXCOORD_0": uvs.reshape(-1, 2)[corners] * (1, -1) + (0, 1),
        "WEIGHTS_0": weights / weights.sum(1, keepdims=True),
    }
    accessors = {key: document.accessor(values, target=_VERTICES) for key, values in attributes.items()}
    accessors["JOINTS_0"] = document.accessor((joints + pelvis) * (weights > 0), "uint8", target=_VERTICES)
    indices = document.accessor(faces.ravel(), "uint32", target=_INDICES)
    return {"attributes": accessors, "indices": indices, "material": 0}
