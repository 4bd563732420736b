from dataclasses import replace

import igl
import numpy as np
import pytest
import trimesh
from figures import POSES, avatar_of, both_sides, clothed, fitted, is_closed_manifold

from benchmarks.rig import measure
from hilo_core.avatar.rest.closing import closed
from hilo_core.avatar.rig import rigged
from hilo_core.body.skeleton import FINGERS, JOINT
from hilo_core.mesh import Surface

CASES = [("attention", False), ("attention", True), ("arms folded", False), ("seated", False)]


def inside(surface, points):
    return igl.winding_number(surface.vertices, surface.faces, np.array(points, float)) > 0.5


def distances(points, surface):
    return np.sqrt(igl.point_mesh_squared_distance(points, surface.vertices, surface.faces)[0])


def test_closing_stops_a_hole_and_keeps_the_rest_in_place():
    ball = trimesh.creation.icosphere(3, 0.2)
    result = closed(Surface(ball.vertices, ball.faces[ball.triangles_center[:, 1] < 0.17]), 0.01)
    assert is_closed_manifold(result)
    radii = np.linalg.norm(result.vertices, axis=1)
    assert np.abs(radii[result.vertices[:, 1] < 0.12] - 0.2).max() < 0.003
    assert 0.16 < result.vertices[:, 1].max() < 0.2


@pytest.mark.parametrize("pose, skirt", CASES)
def test_the_mesh_is_closed_and_fully_weighted(pose, skirt):
    mesh = avatar_of(pose, skirt).character.lods[0]
    assert len(mesh.rest.faces) == 30_000
    assert is_closed_manifold(mesh.rest)
    assert igl.euler_characteristic(mesh.rest.faces) == 2  # No weld is left as a handle.
    assert mesh.weights.min() >= 0 and (mesh.weights > 0).sum(1).max() <= 4
    np.testing.assert_allclose(mesh.weights.sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("pose, skirt", CASES)
def test_nothing_tears_and_the_photo_pose_comes_back(pose, skirt):
    avatar = avatar_of(pose, skirt)
    figures = measure(avatar.character, avatar.surface)
    assert figures.torn_percent < 0.2
    assert figures.growth_cm < 10
    assert figures.slip_mm < 5
    assert figures.chamfer_mm < 5


def test_a_chin_on_the_shoulder_leaves_no_lump_there():
    pose = POSES["attention"].copy()
    pose[JOINT["neck"]], pose[JOINT["head"]] = np.radians([(25, 35, -20), (20, 35, 0)])
    pose[JOINT["left_collar"], 2] = np.radians(15)
    fit = fitted(pose)
    rest = rigged(clothed(fit), fit, 30_000).rest.vertices
    collar = rest[(np.abs(rest[:, 0]) < 0.2) & (np.abs(rest[:, 1] - 0.5) < 0.08)]
    assert distances(collar, Surface(fit.body.rest_vertices, fit.body.surface.faces)).max() < 0.022


@pytest.mark.parametrize("pose", POSES)
def test_no_web_spike_or_dent_is_left_where_parts_touched(pose):
    character = avatar_of(pose, False).character
    rest, body = character.lods[0].rest, character.body.rest
    assert distances(rest.vertices, body).max() < 0.04  # The cloth is 12 mm thick.
    assert distances(body.vertices[~inside(rest, body.vertices)], rest).max() < 0.015


def test_touching_legs_part_and_a_skirt_does_not():
    assert inside(clothed(fitted(POSES["attention"])), [[0.2, -0.15, -0.08]])
    for skirt in (False, True):
        character = avatar_of("attention", skirt).character
        between_thighs = character.joints[[JOINT["left_knee"], JOINT["right_knee"]]].mean(0) + (0, 0.1, 0)
        assert inside(character.lods[0].rest, [between_thighs]) == skirt


def test_a_skirt_follows_both_legs_evenly():
    character = avatar_of("attention", True).character
    mesh = character.lods[0]
    x, y, _ = mesh.rest.vertices.T
    ring = np.abs(y - character.joints[JOINT["left_knee"], 1] - 0.15) < 0.03
    lean = mesh.weights[ring, JOINT["left_hip"]] - mesh.weights[ring, JOINT["right_hip"]]
    assert np.corrcoef(x[ring], lean)[0, 1] > 0.97


@pytest.mark.parametrize("finger", FINGERS)
def test_fingers_bend_one_by_one(finger):
    character = avatar_of("arms folded", False).character
    mesh, pose = character.lods[0], np.zeros((55, 3))
    pose[JOINT[f"left_{finger}2"], 2] = -1
    moved = np.linalg.norm(mesh.posed(character.transforms(pose)).vertices - mesh.rest.vertices, axis=1)
    for other in FINGERS:
        tip = np.linalg.norm(mesh.rest.vertices - character.joints[JOINT[f"left_{other}3"]], axis=1).argmin()
        assert moved[tip] > 0.01 if other == finger else moved[tip] < 0.001


def test_a_body_that_is_centimetres_off_still_gives_a_clean_mesh():
    truth = fitted(POSES["attention"])
    dense = clothed(truth)
    error = both_sides(shoulder=(3, 0, 2), elbow=(0, 5, 0), knee=(4, 0, 0))
    params = replace(truth.params, pose=truth.params.pose + error, translation=truth.params.translation + 0.012)
    fit = replace(truth, params=params)
    assert 0.2 < inside(dense, fit.body.surface.vertices).mean() < 0.8
    mesh = rigged(dense, fit, 10_000)
    assert is_closed_manifold(mesh.rest)
    assert distances(mesh.rest.vertices, Surface(fit.body.rest_vertices, fit.model.faces)).max() < 0.06
    assert distances(dense.vertices, mesh.posed(fit.body.transforms)).mean() < 0.004


def test_the_example_photo_deforms_well(example_avatar):
    assert is_closed_manifold(example_avatar.character.lods[0].rest)
    figures = measure(example_avatar.character, example_avatar.surface)
    assert figures.growth_outside_skirt_cm < 10
    assert figures.chamfer_mm < 8  # Draft quality.
