from dataclasses import replace

import numpy as np
import pytest
import trimesh
from shapes import assert_one_closed_surface, blurred, distances

from hilo_core.body.face import face_anchors
from hilo_core.body.fingers import relaxed_hands
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.mesh import Surface, interpolate
from hilo_core.surface.cutting import cut_away
from hilo_core.surface.graft import grafted

X, Y, Z = np.abs(open_body().template[:, 0]), *open_body().template[:, 1:].T
WRIST = open_body().joints[JOINT["left_wrist"], 0]
MITTENS = np.where(X > WRIST + 0.06, 0.005, 0)
EARS = (X > 0.079) & (Y > 0.58)


def body_in(**turns):
    pose = relaxed_hands()
    for name, turn in turns.items():
        pose[JOINT[f"left_{name}"]], pose[JOINT[f"right_{name}"]] = turn, np.multiply(turn, (1, -1, -1))
    return open_body().pose(BodyParams(np.zeros(20), pose, np.zeros(3)))


def shifted(surface, shift):
    return replace(surface, vertices=surface.vertices + shift)


@pytest.fixture(scope="module")
def bare():
    """A body, and the graft of a field's surface that lies 1.2 cm to one side of it."""
    body = body_in(shoulder=(0, 0, -0.8), wrist=(0, 0, -0.5))
    return body, grafted(shifted(blurred(body, MITTENS), (0.005, 0.008, -0.008)), body)


def test_mittens_become_exactly_the_bodys_hands(bare):
    body, surface = bare
    assert_one_closed_surface(surface)
    assert len(surface.vertices) - len(surface.faces) / 2 == 2  # No fingers are webbed together.
    assert distances(body.surface.vertices[X > WRIST + 0.02], surface).max() < 1e-4
    beyond_wrists = np.abs(surface.vertices[:, 0]) > body.joints[JOINT["left_wrist"], 0] + 0.015
    assert distances(surface.vertices[beyond_wrists], body.surface).max() < 0.002


def test_a_bare_wrist_has_no_seam(bare):
    body, surface = bare
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    for side in ("left", "right"):
        wrist, elbow = body.joints[[JOINT[f"{side}_wrist"], JOINT[f"{side}_elbow"]]]
        edges = surface.vertices[mesh.face_adjacency_edges].mean(1)
        near = np.linalg.norm(edges - (0.85 * wrist + 0.15 * elbow), axis=1) < 0.04
        assert near.sum() > 100 and np.degrees(np.quantile(mesh.face_adjacency_angles[near], 0.99)) < 30


def test_a_bare_head_gets_the_bodys_face_and_ears(bare):
    body, surface = bare
    features = interpolate(body.surface.vertices, *face_anchors())[[1, 13, 17, 33, 61, 199, 263, 291]]
    assert distances(features, surface).max() < 5e-4
    assert np.median(distances(body.surface.vertices[EARS], surface)) < 5e-4


def test_a_hood_and_wide_sleeves_stay():
    body = body_in(shoulder=(0, 0, -0.8))
    hood, sleeves = (X < 0.12) & (Y > 0.53) & ((Z < 0.1) | (Y > 0.7)), (X > 0.3) & (X < WRIST)
    field = blurred(body, MITTENS + 0.03 * (hood | sleeves))
    surface = grafted(field, body)
    assert_one_closed_surface(surface)
    kept = (hood & (Z < 0.05) & (Y > 0.68)) | (sleeves & (X > 0.35) & (X < WRIST - 0.03))
    assert distances((body.surface.vertices + 0.03 * body.surface.normals)[kept], surface).max() < 0.008
    assert distances(body.surface.vertices[EARS], surface).min() > 0.005
    assert distances(body.surface.vertices[X > WRIST + 0.04], surface).max() < 1e-4


@pytest.mark.parametrize(
    ("turns", "trousers"),
    [
        ({"shoulder": (0, 0, -1.52)}, 0.015),
        ({"shoulder": (0, 0, -1.55)}, 0.08),
        ({"shoulder": (0, -0.6, -1.25), "elbow": (0, -0.7, -0.7)}, 0.01),
    ],
    ids=["on the hips", "in pockets", "clasped"],
)
def test_welded_hands_leave_one_closed_surface_with_no_mitten(turns, trousers):
    body = body_in(**turns)
    field = blurred(body, MITTENS + trousers * ((Y < 0.1) & (Y > -0.4)))
    surface = grafted(field, body)
    assert_one_closed_surface(surface)
    assert distances(surface.vertices, field).max() < 0.045
    legs = body.surface.vertices[Y < -0.45]
    assert distances(legs, surface) == pytest.approx(distances(legs, field), abs=1e-6)


def test_ragged_and_touching_holes_are_all_closed():
    sphere = trimesh.creation.icosphere(4)
    drop = np.random.default_rng(0).random(len(sphere.faces)) < 0.03
    closed = cut_away(Surface(np.array(sphere.vertices), np.array(sphere.faces)), drop).largest_part()
    assert_one_closed_surface(closed)
    assert np.linalg.norm(closed.vertices, axis=1) == pytest.approx(1, abs=0.1)
