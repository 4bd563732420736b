import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from figures import avatar_of
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation


@pytest.fixture(
    scope="module", params=[{}, {"triangles": 10_000, "lods": 3, "engine": "mixamo"}], ids=["plain", "lods"]
)
def saved(request, tmp_path_factory):
    avatar, path = avatar_of("arms folded", False, **request.param), tmp_path_factory.mktemp("glb") / "Zoë 1.glb"
    avatar.save(path)
    return avatar.character, path


def read(path):
    """The JSON, and a function from an accessor's number to its rows."""
    data = path.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    gltf = json.loads(data[20:end])

    def rows(index):
        accessor = gltf["accessors"][index]
        view = gltf["bufferViews"][accessor["bufferView"]]
        chunk = data[end + 8 + view["byteOffset"] :][: view["byteLength"]]
        return np.frombuffer(chunk, {5121: "u1", 5126: "f4"}[accessor["componentType"]]).reshape(accessor["count"], -1)

    return gltf, rows


def skinned(gltf, rows):
    """The first mesh's vertices, by the glTF specification's rule."""
    world = {}

    def place(index, parent):
        node, local = gltf["nodes"][index], np.eye(4)
        local[:3, :3], local[:3, 3] = Rotation.from_quat(node["rotation"]).as_matrix(), node["translation"]
        world[index] = parent @ local
        for child in node.get("children", []):
            place(child, world[index])

    skin, attributes = gltf["skins"][0], gltf["meshes"][0]["primitives"][0]["attributes"]
    place(skin["skeleton"], np.eye(4))
    binds = rows(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
    matrices = np.stack([world[joint] for joint in skin["joints"]]) @ binds
    points, joints, weights = (rows(attributes[key]) for key in ("POSITION", "JOINTS_0", "WEIGHTS_0"))
    return np.einsum("vk,vkij,vj->vi", weights, matrices[joints], np.c_[points, np.ones(len(points))])[:, :3]


def test_the_file_holds_the_rest_pose_and_the_photo_pose(saved):
    character, path = saved
    gltf, rows = read(path)
    mesh = character.lods[0]
    misses, vertices = KDTree(mesh.rest.vertices).query(skinned(gltf, rows))
    assert misses.max() < 1e-5

    (animation,) = gltf["animations"]
    assert animation["name"] == "photo"
    for channel in animation["channels"]:
        value = rows(animation["samplers"][channel["sampler"]]["output"])[0]
        gltf["nodes"][channel["target"]["node"]][channel["target"]["path"]] = value.tolist()
    expected = mesh.posed(character.transforms(character.photo_pose, character.photo_translation))
    np.testing.assert_allclose(skinned(gltf, rows), expected.vertices[vertices], atol=1e-4)


def test_names_follow_the_file_and_the_engine(saved):
    character, path = saved
    gltf, _ = read(path)
    roots = [gltf["nodes"][index]["name"] for index in gltf["scenes"][0]["nodes"]]
    with_lods = ["mixamorig:Hips", "Zoë 1_LOD0", "Zoë 1_LOD1", "Zoë 1_LOD2"]
    assert roots == (with_lods if len(character.lods) > 1 else ["root", "Zoë 1"])
    assert len(gltf["materials"]) == len(gltf["skins"]) == 1


def test_khronos_validator_finds_nothing(saved):
    if (
        not shutil.which("node")
        or subprocess.run(["node", "-e", "require('gltf-validator')"], capture_output=True).returncode
    ):
        pytest.skip("needs Node.js, with the npm package gltf-validator on NODE_PATH")
    script = Path(__file__).with_name("validate_gltf.js")
    assert json.loads(subprocess.check_output(["node", script, saved[1]]))["messages"] == []
