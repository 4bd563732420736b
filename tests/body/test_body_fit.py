import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from hilo_core.body.anchors import LANDMARK_BONES, LANDMARK_JOINTS, body_anchors, joint_anchors
from hilo_core.body.fit_file import load_fit, save_fit
from hilo_core.body.fitting import fit_body
from hilo_core.body.kinematics import Posture
from hilo_core.body.model import STATURE, BodyParams, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.errors import HiloError
from hilo_core.rays import RayCaster


def test_the_open_body_is_closed_and_equally_tall_in_every_shape():
    model = open_body()
    for faces in (model.faces, model.coarse_faces):
        assert trimesh.Trimesh(model.template, faces, process=False).is_volume
    for shape in np.random.default_rng(0).normal(size=(5, len(model.shape_directions))):
        assert np.ptp(model.rest(shape)[0][:, 1]) == pytest.approx(STATURE, abs=0.005)


def test_smplx_angles_mean_the_same_on_the_open_body():
    pose = np.zeros((55, 3))
    pose[JOINT["left_knee"], 0], pose[JOINT["left_elbow"], 1] = np.pi / 2, -np.pi / 2
    joints = open_body().pose(BodyParams(np.zeros(20), pose, np.zeros(3))).joints
    assert (joints[JOINT["left_ankle"]] - joints[JOINT["left_knee"]])[2] < -0.4
    assert (joints[JOINT["left_wrist"]] - joints[JOINT["left_elbow"]])[2] > 0.2


def test_the_fits_derivatives_match_finite_differences():
    random = np.random.default_rng(0)
    anchors = joint_anchors(LANDMARK_JOINTS, LANDMARK_BONES, random.normal(0, 0.05, (33, 3)))
    unknowns, step = random.normal(0, 0.5, 91), random.normal(0, 1e-6, 91)
    here, there = (Posture(values, body_anchors().joints) for values in (unknowns, unknowns + step))
    points, jacobian = here.derive(anchors)
    np.testing.assert_allclose(there.place(anchors) - points, jacobian @ step, atol=1e-10)
    np.testing.assert_allclose(there.up - here.up, here.derive_up() @ step, atol=1e-10)


def test_the_example_stands_upright_inside_its_outline(example_fit):
    joints = example_fit.body.joints
    trunk = joints[JOINT["neck"]] - joints[[JOINT["left_ankle"], JOINT["right_ankle"]]].mean(0)
    assert trunk[1] / np.linalg.norm(trunk) > np.cos(np.radians(6))
    covered = RayCaster(example_fit.body.surface).look(example_fit.person.camera).mask
    assert (example_fit.mask[covered] > 127).mean() > 0.95


def test_a_second_photo_keeps_the_first_ones_shape(example_fit):
    first = replace(example_fit.params, shape=np.linspace(-0.5, 0.5, 20))
    np.testing.assert_allclose(
        fit_body(example_fit.person, example_fit.cues, first).params.shape, first.shape, atol=1e-6
    )


def test_a_saved_fit_builds_the_same_surface(example_fit, example_avatar, tmp_path):
    from hilo_core.pipeline import build

    save_fit(replace(example_fit, back=example_fit), tmp_path / "fit.npz")
    loaded = load_fit(tmp_path / "fit.npz")
    np.testing.assert_array_equal(loaded.back.person.image, example_fit.person.image)
    rebuilt = build(replace(loaded, back=None), example_avatar.settings)
    np.testing.assert_array_equal(rebuilt.surface.vertices, example_avatar.surface.vertices)


def test_a_fit_of_version_1_builds_nearly_the_same_surface(example_fit, example_avatar, tmp_path):
    from hilo_core.pipeline import build
    from training.evaluation.metrics import chamfer

    save_fit(example_fit, tmp_path / "fit.npz")
    arrays = dict(np.load(tmp_path / "fit.npz"))
    outline = json.loads(str(arrays.pop("outline"))) | {"version": 1}
    del outline["fit"]["fields"]["cues"]["fields"]["drape"], arrays["fit.cues.drape"]
    np.savez(tmp_path / "older.npz", outline=json.dumps(outline), **arrays)
    assert (
        chamfer(build(load_fit(tmp_path / "older.npz"), example_avatar.settings).surface, example_avatar.surface) < 0.5
    )


def test_a_newer_or_broken_fit_is_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", outline=json.dumps({"version": 99}))
    (tmp_path / "broken.npz").write_bytes((tmp_path / "newer.npz").read_bytes()[:50])
    with pytest.raises(HiloError, match="newer version"):
        load_fit(tmp_path / "newer.npz")
    with pytest.raises(HiloError, match="cannot be read"):
        load_fit(tmp_path / "broken.npz")
