"""A few generated people go through every step of training."""

import numpy as np
import pytest
import trimesh

from hilo_core.body.model import open_body
from hilo_core.mesh import Surface
from hilo_core.networks import WEIGHTS_FOLDER, load_network
from hilo_core.rays import RayCaster
from hilo_core.rotations import to_matrices
from training.cue_task import cue_task
from training.evaluation.metrics import aligned, chamfer
from training.field_task import field_task
from training.fitted import prepare_fitted
from training.generate import camera_of, generate, params_of
from training.loop import Schedule, train
from training.people.solid import contains, outer_surface
from training.people.tailor import tube_faces
from training.people.wardrobe import catalogue
from training.records import read_record
from training.weights import save_task


@pytest.fixture(scope="module")
def pictures(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    generate(data, folder, range(2))
    return folder


def ball(radius):
    mesh = trimesh.creation.icosphere(4, radius)
    return Surface(np.array(mesh.vertices), np.array(mesh.faces))


def test_a_seed_gives_the_same_person_again(data, pictures, tmp_path):
    generate(data, tmp_path, range(1, 2))
    first, again = (read_record(folder / "000001-1.npz") for folder in (pictures, tmp_path))
    for name in ("image", "pose", "points", "inside"):
        np.testing.assert_array_equal(first[name], again[name])


def test_a_records_body_lies_inside_its_mask(pictures):
    for path in pictures.glob("*.npz"):
        record = read_record(path)
        covered = RayCaster(open_body().pose(params_of(record)).surface).look(camera_of(record)).mask
        assert (record["labels"][covered] >= 8).mean() > 0.97
        assert 0.2 < record["inside"].mean() < 0.8


def test_unseen_clothes_are_in_no_training_outfit(data):
    seen, unseen = (catalogue(data, split) for split in ("train", "unseen"))
    for kind in ("suit", "dress", "shoes", "hair"):
        assert unseen[kind] and not set(seen[kind]) & set(unseen[kind])


def test_an_open_skirt_bounds_a_closed_solid():
    height, angle = np.meshgrid([0.4, 0.0], np.linspace(0, 2 * np.pi, 64, endpoint=False), indexing="ij")
    radius = 0.3 * (1 - height / 0.4)
    cone = Surface(
        np.stack([radius * np.sin(angle), height, radius * np.cos(angle)], -1).reshape(-1, 3), tube_faces(2, 64)
    )
    assert contains(RayCaster(cone), np.array([[0.1, 0.05, 0], [0.1, -0.05, 0], [0.25, 0.3, 0]])).tolist() == [
        True,
        False,
        False,
    ]
    surface = outer_surface(RayCaster(cone), 129)
    solid = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    assert solid.is_watertight and solid.volume == pytest.approx(np.pi * 0.3**2 * 0.4 / 3, rel=0.05)


def test_chamfer_between_two_balls_is_their_gap():
    assert chamfer(ball(0.5), ball(0.52)) == pytest.approx(2.0, abs=0.01)


def test_alignment_undoes_a_turn_a_shift_and_a_scale():
    body = Surface(open_body().template, open_body().coarse_faces)
    moved = Surface(1.2 * body.vertices @ to_matrices(np.array([0.1, 0.1, 0.0])) + 0.3, body.faces)
    assert chamfer(aligned(moved, body), body) < 0.15


def test_a_short_run_lowers_the_image_networks_loss(pictures, tmp_path):
    losses = train(cue_task(), pictures, tmp_path / "cues.pt", Schedule(30, batch=2, device="cpu"))
    assert np.mean(losses[-5:]) < 0.7 * np.mean(losses[:5])


def test_a_short_run_lowers_the_fields_loss_and_its_weights_load(pictures, tmp_path):
    prepare_fitted(load_network(WEIGHTS_FOLDER, "cues"), sorted(pictures.glob("*.npz")), tmp_path / "fitted")
    task = field_task(points=512)
    losses = train(task, tmp_path / "fitted", tmp_path / "field.pt", Schedule(40, batch=2, device="cpu"))
    assert np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])
    save_task(task, tmp_path)
    assert load_network(tmp_path, "field").config == task.networks["field"].config
