import json

import numpy as np
import pytest
import trimesh
from figures import avatar_of

from benchmarks.rig import measure
from hilo_core.avatar.armature import BONE_NAMES, bones
from hilo_core.avatar.engines import ENGINES
from hilo_core.body.skeleton import JOINT, MIRRORED
from hilo_core.body.skinning import apply
from hilo_core.errors import HiloError


def tall_and_seated():
    return avatar_of("seated", False, height=1.9, rest="A", triangles=10_000)


def test_height_is_that_of_the_person_standing():
    avatar = tall_and_seated()
    assert avatar.surface.vertices[:, 1].min() == pytest.approx(0, abs=1e-9)
    assert avatar.surface.vertices[:, 1].max() < 1.6
    heights = avatar.character.lods[0].rest.vertices[:, 1]
    assert heights.min() == pytest.approx(0, abs=1e-6)
    assert heights.max() == pytest.approx(1.9, abs=0.005)


def test_the_a_pose_returns_to_the_photo_pose():
    avatar = tall_and_seated()
    character = avatar.character
    x, y, _ = character.joints[JOINT["left_wrist"]] - character.joints[JOINT["left_shoulder"]]
    assert np.degrees(np.arctan2(-y, x)) == pytest.approx(45, abs=1)
    transforms = character.transforms(character.photo_pose, character.photo_translation)
    np.testing.assert_allclose(apply(transforms, character.joints), avatar.joints, atol=1e-6)
    assert measure(character, avatar.surface).chamfer_mm < 5


def test_the_reported_camera_sees_the_placed_joints_where_the_fit_did():
    avatar = tall_and_seated()
    report = json.loads(json.dumps(avatar.report()))
    pixels = np.c_[list(report["joints"].values()), np.ones(55)] @ np.transpose(report["camera"])
    expected = avatar.fit.person.photo_camera.project(avatar.fit.body.joints)
    np.testing.assert_allclose(pixels[:, :2] / pixels[:, 2:], expected, atol=1e-6)
    assert report["height"] == 1.9


@pytest.mark.parametrize("suffix", [".ply", ".OBJ"])
def test_the_dense_surface_is_saved_without_rig_work(tmp_path, suffix):
    avatar = avatar_of("attention", False, height=1.5)
    avatar.save(tmp_path / f"a{suffix}")
    np.testing.assert_allclose(
        trimesh.load(tmp_path / f"a{suffix}", process=False).vertices, avatar.surface.vertices, atol=1e-6
    )
    assert set(avatar.report()["seconds"]) == {"write", "total"}


def test_an_unknown_file_type_is_refused(tmp_path):
    with pytest.raises(HiloError, match="must end in"):
        tall_and_seated().save(tmp_path / "a.stl")
    assert not list(tmp_path.iterdir())


def test_bones_run_along_the_limbs_and_mirror():
    joints = tall_and_seated().character.joints
    rest = bones(joints)
    np.testing.assert_allclose(np.linalg.det(rest.axes), 1)
    tails = (rest.heads + rest.axes[..., 1] * rest.lengths[:, None])[1:]
    for joint, child in (("left_hip", "left_knee"), ("right_elbow", "right_wrist"), ("spine3", "neck")):
        np.testing.assert_allclose(tails[JOINT[joint]], joints[JOINT[child]], atol=1e-9)
    mirror = np.diag([-1, 1, 1])
    np.testing.assert_allclose(mirror @ rest.axes[1:] @ mirror, rest.axes[1:][MIRRORED], atol=0.01)
    assert rest.axes[1 + JOINT["left_knee"], 2, 2] < -0.9 < 0.9 < rest.axes[1 + JOINT["left_elbow"], 2, 2]


@pytest.mark.parametrize(
    "engine, name",
    [
        ("unity", "LeftThumbProximal"),
        ("godot", "LeftThumbMetacarpal"),
        ("unreal", "thumb_01_l"),
        ("mixamo", "mixamorig:LeftHandThumb1"),
    ],
)
def test_engines_name_every_bone_once(engine, name):
    names = ENGINES[engine].bones
    assert set(names) == set(BONE_NAMES) and len(set(names.values())) == 56
    assert names["left_thumb1"] == name
