import os
import pickle

import numpy as np
import pytest
import trimesh
from stand_ins import SHIRT, SKIN, TROUSERS, clothed, paint, write_cape, write_smplx, write_thuman

from hilo_core import HiloError
from hilo_core.body.model import open_body
from hilo_core.body.smplx_model import read_smplx
from hilo_core.mesh import Surface
from hilo_core.networks import load_networks
from training.evaluation.metrics import chamfer
from training.misfits import with_noise
from training.people.fabrics import sample
from training.scans.cape import cape_scans
from training.scans.meshes import read_scan
from training.scans.pickles import read_arrays
from training.scans.subjects import with_fitted_body
from training.scans.thuman import thuman_scans

LAYOUTS = {
    "2.0": ("THuman2.0_Release/0007/0007.obj", "THuman2.0_smplx/0007/mesh_smplx.obj", "smplx_param.pkl"),
    "2.1": ("model/0007/0007.obj", "smplx/0007/mesh_smplx.obj", "smplx_param.pkl"),
    "icon": ("thuman2/scans/0007/0007.obj", "thuman2/smplx/0007.obj", "0007.pkl"),
}


def thuman(folder, layout="2.0", model=None, **changes):
    scan, body, fit = LAYOUTS[layout]
    write_thuman(folder / scan, folder / body, (folder / body).with_name(fit), **changes)
    [entry] = thuman_scans(folder)
    return entry.load(model or open_body(), None, np.random.default_rng(0))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_thumans_body_is_used_as_it_is_at_our_size(tmp_path, layout):
    subject = thuman(tmp_path, layout)
    body, _, rest = clothed()
    given = subject.placing.of(Surface(0.44 * body.vertices - 0.4, body.faces))
    assert np.abs(subject.body(subject.params).vertices - given.vertices).max() < 1e-5
    assert subject.placing.scale == pytest.approx(1 / 0.44, rel=0.01)
    assert np.linalg.norm(subject.model.template - rest, axis=1).mean() < 0.015
    assert subject.unit * np.ptp(subject.scene.surface.vertices[:, 1]) == pytest.approx(1.8)


def test_a_given_body_takes_noise_through_a_licensed_model(tmp_path):
    subject = thuman(tmp_path, model=read_smplx(write_smplx(tmp_path / "model.npz")))
    clean, noisy = (subject.body(with_noise(subject.params, noise, np.random.default_rng(0))) for noise in (0, 0.2))
    moves, rest = np.linalg.norm(noisy.vertices - clean.vertices, axis=1), clothed()[2]
    assert np.median(moves[np.abs(rest[:, 0]) > 0.65]) > 0.05 > np.median(moves[rest[:, 1] > 0.55])


def test_a_thuman_fit_with_the_wrong_scale_is_refused(tmp_path):
    with pytest.raises(HiloError, match="wrong scale"):
        thuman(tmp_path, body_scale=0.6)


@pytest.mark.parametrize("metre", [100, 1])
def test_capes_cameras_groups_and_units(tmp_path, metre):
    write_cape(tmp_path, [f"00215-jerseyshort-pose_model-{frame:06}" for frame in range(51)], metre)
    entries = cape_scans(tmp_path / "cape")
    assert [entry.group for entry in entries[49:]] == ["CAPE-FP", "CAPE-NFP"]
    subject = entries[-1].load(open_body(), None, np.random.default_rng(0))
    assert subject.unit == pytest.approx(1.1, rel=0.01)
    for picture in subject.pictures:
        hits = subject.scene.caster.look(picture.photo.camera)
        assert (hits.mask != (picture.mask > 0)).sum() < 0.01 * hits.mask.sum()
        facing = hits.blend(subject.scene.surface.normals) @ picture.photo.camera.rotation[2]
        brightness = picture.photo.image[hits.mask].max(1)
        shirt = picture.photo.image[hits.mask][:, 0] > 3.0 * picture.photo.image[hits.mask][:, 1]
        assert np.corrcoef(facing[shirt], brightness[shirt])[0, 1] > 0.9  # It is this side, and not the far one.


def test_a_wrong_calibration_is_refused(tmp_path):
    write_cape(tmp_path, ["one"], metre=10)
    with pytest.raises(HiloError, match="calibration"):
        cape_scans(tmp_path)[0].load(open_body(), None, np.random.default_rng(0))


def test_a_scan_in_millimetres_that_faces_away_gets_a_body(tmp_path):
    body, scan, rest = clothed(yaw=2.5)
    colours = np.uint8([TROUSERS, SHIRT, SKIN])[paint(rest)]
    trimesh.Trimesh(1000 * scan.vertices, scan.faces, vertex_colors=colours).export(tmp_path / "scan.ply")
    [piece] = read_scan(tmp_path / "scan.ply")
    assert np.median(np.abs(sample(piece.material.albedo, piece.uvs[:, 0]) - colours[scan.faces[:, 0]])) == 0
    subject = with_fitted_body([piece], open_body(), load_networks(None, "auto"), np.random.default_rng(0))
    true = subject.placing.of(Surface(1000 * body.vertices, body.faces))
    assert chamfer(subject.body(subject.params), true) < 1.0


@pytest.mark.parametrize("protocol", range(2, 6))
def test_pickled_arrays_are_read(tmp_path, protocol):
    arrays = {"a": np.float32([[1, 2, 3]]), "b": np.asfortranarray(np.arange(6.0).reshape(2, 3)), "c": np.float64(2)}
    (tmp_path / "fit.pkl").write_bytes(pickle.dumps(arrays, protocol))
    found = read_arrays(tmp_path / "fit.pkl", "a", "b")
    assert [array.tolist() for array in found] == [arrays["a"].tolist(), arrays["b"].tolist()]


def test_a_pickle_that_names_a_function_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for value in (MakesAFolder(), np.array([{}], object)):
        (tmp_path / "fit.pkl").write_bytes(pickle.dumps({"a": value}))
        with pytest.raises(HiloError, match="plain arrays"):
            read_arrays(tmp_path / "fit.pkl", "a")
    assert not (tmp_path / "made").exists()
