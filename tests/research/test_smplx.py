import pickle

import numpy as np
import pytest
from stand_ins import smplx_arrays, walking, write_smplx

from hilo_core import HiloError, Settings, pipeline
from hilo_core.body.model import BodyModel, BodyParams, open_body
from hilo_core.body.smplx_model import converted, read_smplx
from training.evaluation.metrics import chamfer


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return write_smplx(tmp_path_factory.mktemp("smplx") / "SMPLX_NEUTRAL.npz")


def test_our_skinning_is_the_packages_but_for_the_pose_correctives(model_file, tmp_path):
    random = np.random.default_rng(0)
    params = BodyParams(random.normal(size=10), random.normal(0, 0.5, (55, 3)), random.normal(size=3))

    def difference(model):
        return np.abs(model.pose(params).surface.vertices - BodyModel.pose(model, params).surface.vertices).max()

    assert difference(read_smplx(write_smplx(tmp_path / "plain.npz", correctives=0))) < 1e-6
    assert difference(read_smplx(model_file)) > 1e-3


def test_the_mouth_is_closed_and_the_eyeballs_go(model_file):
    model = read_smplx(model_file)
    edges = [tuple(edge) for edge in model.faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2).tolist()]
    assert sorted(edges) == sorted(edge[::-1] for edge in edges)
    assert model.faces.max() < len(model.template) - 4


def test_a_fit_converts_to_the_model(model_file):
    model, params = read_smplx(model_file), walking(yaw=3.0)
    body = open_body().pose(params).surface
    found = converted(model, params.pose, body)
    assert chamfer(model.pose(found).surface, body) < 0.3
    assert found.shape[0] == pytest.approx(-1, abs=0.2)  # The stand-in is 5% too tall.


def test_the_field_gets_the_models_body(model_file, example_fit, example_avatar):
    avatar = pipeline.build(example_fit, Settings(quality="draft", smplx=str(model_file)))
    assert 0.01 < chamfer(avatar.surface, example_avatar.surface) < 1.0


@pytest.mark.parametrize(
    "changes, words",
    [
        (lambda arrays: {"posedirs": None}, "has no posedirs"),
        (lambda arrays: {"J_regressor": arrays["J_regressor"][:24]}, "SMPL and SMPL\\+H"),
        (lambda arrays: {"weights": arrays["weights"][1:]}, "do not fit together"),
        (lambda arrays: {"f": arrays["f"] + 9}, "do not fit together"),
        (lambda arrays: {"weights": np.array({}, dtype=object)}, "pickles"),
    ],
)
def test_a_wrong_model_is_named(tmp_path, changes, words):
    with pytest.raises(HiloError, match=words):
        read_smplx(write_smplx(tmp_path / "model.npz", **changes(smplx_arrays())))


def test_a_pickle_a_cut_file_and_a_folder_are_refused(model_file, tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({}))
    (tmp_path / "cut.npz").write_bytes(model_file.read_bytes()[:5000])
    for name, words in (("model.pkl", "could run code"), ("cut.npz", "not a whole"), (".", "not a file")):
        with pytest.raises(HiloError, match=words):
            read_smplx(tmp_path / name)
