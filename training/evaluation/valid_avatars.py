"""Poses the VALID library's rigged avatars, which share nothing with the generator but its poses and lights."""

import io
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hilo_core.avatar.engines import ENGINES
from hilo_core.body.skeleton import BODY_JOINT_COUNT, JOINT, JOINT_COUNT, JOINT_NAMES
from hilo_core.body.skinning import joint_transforms, skin, to_local
from hilo_core.body.t_pose import t_pose_turns
from hilo_core.mesh import Surface
from hilo_core.rotations import to_matrices

from ..people.piece import Material, Piece

_JOINTS = {  # The avatars have Mixamo's bone names. Their toes and fingers stay as they are.
    str(ENGINES["mixamo"].bones[joint]).removeprefix("mixamorig:"): joint
    for joint in JOINT_NAMES[:BODY_JOINT_COUNT]
    if not joint.endswith("foot")
}
_COMPONENTS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def posed_avatar(path: Path, pose: np.ndarray) -> list[Piece]:
    """A `.glb` file's meshes in an SMPL-X pose (55, 3), standing on y = 0."""
    file = _Glb.read(path)
    nodes, bones = file.tree["nodes"], file.tree["skins"][0]
    parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}

    def joint_of(node: int) -> int:
        return JOINT[_JOINTS[nodes[node]["name"]]] if nodes[node]["name"] in _JOINTS else joint_of(parents[node])

    joints = np.full((JOINT_COUNT, 3), np.nan)
    for node, matrix in zip(bones["joints"], file.array(bones["inverseBindMatrices"]).reshape(-1, 4, 4)):
        if nodes[node]["name"] in _JOINTS:
            joints[joint_of(node)] = np.linalg.inv(matrix)[3, :3]
    turns = joint_transforms(to_matrices(pose), np.zeros_like(joints))[..., :3] @ t_pose_turns(joints)
    transforms = joint_transforms(to_local(turns), np.nan_to_num(joints))
    pieces = []
    for node in (node for node in nodes if "mesh" in node):
        [primitive] = file.tree["meshes"][node["mesh"]]["primitives"]
        rest, uvs, indices, shares = (
            file.array(primitive["attributes"][n]) for n in ("POSITION", "TEXCOORD_0", "JOINTS_0", "WEIGHTS_0")
        )
        owners = np.array([joint_of(bone) for bone in file.tree["skins"][node["skin"]]["joints"]])
        weights = np.einsum("vk,vkj->vj", shares / shares.sum(1, keepdims=True), np.eye(JOINT_COUNT)[owners[indices]])
        faces = file.array(primitive["indices"]).reshape(-1, 3).astype(int)
        _, first, welded = np.unique(rest, axis=0, return_index=True, return_inverse=True)  # Split at UV seams.
        material = file.tree["materials"][primitive["material"]]
        maps = Material(
            file.image(material["pbrMetallicRoughness"]["baseColorTexture"]["index"]),
            file.image(material["normalTexture"]["index"]) if "normalTexture" in material else None,
        )
        surface = Surface(skin(rest, weights, transforms)[first], welded.ravel()[faces])
        pieces.append(Piece(surface, rest[first], uvs[faces] * (1, -1), maps, "top"))
    floor = min(piece.surface.vertices[:, 1].min() for piece in pieces)
    for piece in pieces:
        piece.surface.vertices[:, 1] -= floor
    return pieces


class _Glb:
    def __init__(self, data: bytes) -> None:
        length = int.from_bytes(data[12:16], "little")
        self.tree: dict[str, Any] = json.loads(data[20 : 20 + length])
        self._binary = data[28 + length :]

    @staticmethod
    @cache
    def read(path: Path) -> "_Glb":
        return _Glb(path.read_bytes())

    def array(self, index: int) -> np.ndarray:
        accessor = self.tree["accessors"][index]
        view, kind = self.tree["bufferViews"][accessor["bufferView"]], np.dtype(_COMPONENTS[accessor["componentType"]])
        width, start = _WIDTHS[accessor["type"]], view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * kind.itemsize), kind.itemsize)
        return np.ndarray((accessor["count"], width), kind, self._binary, start, strides)

    @cache  # noqa: B019 - `read` keeps every instance anyway.
    def image(self, texture: int) -> np.ndarray:
        source = self.tree["textures"][texture]["extensions"]["EXT_texture_webp"]["source"]
        view = self.tree["bufferViews"][self.tree["images"][source]["bufferView"]]
        start = view.get("byteOffset", 0)
        image = Image.open(io.BytesIO(self._binary[start : start + view["byteLength"]]))
        return np.array(image.convert("RGB").resize((1024, 1024), Image.Resampling.BOX))
