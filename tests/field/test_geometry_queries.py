"""Signed distance and marching cubes against analytic shapes, and coarse-to-fine against dense queries."""

import mcubes
import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import cKDTree

from hilo_core.camera import Camera
from hilo_core.field.body_query import BodyQuery
from hilo_core.field.extraction import extract_surface
from hilo_core.mesh import Surface, join

CAMERA = Camera((64, 64), 80.0, (32, 32), position=np.array([0, 0, 3.0]))
LOWER, UPPER = np.array([-0.8, -0.8, -0.3]), np.array([0.8, 0.8, 0.3])


def ball(radius, centre=(0, 0, 0)):
    mesh = trimesh.creation.icosphere(4, radius)
    return Surface(mesh.vertices + centre, np.array(mesh.faces))


def ring(points):
    return 0.15 - torch.hypot(points[:, :2].norm(dim=1) - 0.5, points[:, 2])


def test_a_balls_distance_normal_and_visibility():
    body = ball(0.5)
    points = np.random.default_rng(0).uniform(-0.8, 0.8, (2000, 3))
    points = points[np.linalg.norm(points, axis=1) > 0.3]
    features, radii = BodyQuery(body, body.vertices, CAMERA).at(points), np.linalg.norm(points, axis=1)
    directions = points / radii[:, None]
    np.testing.assert_allclose(features[:, 0], radii - 0.5, atol=1e-3)
    np.testing.assert_allclose(features[:, 1:4], (directions + 1) / 2, atol=0.02)
    np.testing.assert_allclose(features[:, 4:7], directions, atol=0.04)
    assert features[directions[:, 2] > 0.3, 7].min() > 0.99 and features[directions[:, 2] < -0.2, 7].max() < 0.01


def test_a_boxs_distance_at_faces_edges_and_corners():
    mesh = trimesh.creation.box([1, 1, 1])
    box = Surface(np.array(mesh.vertices), np.array(mesh.faces))
    points = np.array([[0.1, 0.2, 0.0], [0.7, 0, 0], [0.8, 0.9, 0], [0.6, 0.7, 0.7]])
    np.testing.assert_allclose(BodyQuery(box, box.vertices, CAMERA).at(points)[:, 0], [-0.3, 0.2, 0.5, 0.3], atol=1e-6)


def test_the_trunk_is_inside_where_a_limb_sinks_into_it():
    body = join([ball(0.5), ball(0.2, (0, 0, 0.45))])
    assert BodyQuery(body, body.vertices, CAMERA).at(np.array([[0, 0, 0.22]]))[0, 0] == pytest.approx(-0.03, abs=1e-3)


def test_a_folded_over_face_casts_no_inside_shadow():
    flap = Surface(np.array([[-0.3, -0.3, -0.55], [0.3, -0.3, -0.55], [0, 0.3, -0.55]]), np.array([[0, 1, 2]]))
    body = join([ball(0.5), flap])
    assert BodyQuery(body, body.vertices, CAMERA).at(np.array([[0, 0, -0.75]]))[0, 0] == pytest.approx(0.2)


def test_voxels_hold_a_balls_volume():
    body = ball(0.5)
    filled = BodyQuery(body, body.vertices, CAMERA).voxels().any(0)
    assert filled.sum() * 0.064**3 == pytest.approx(4 / 3 * np.pi * 0.532**3, rel=0.04)


def test_marching_cubes_gives_a_closed_outward_torus():
    surface = extract_surface(lambda points: 50 * ring(points), LOWER, UPPER, 129)
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    assert mesh.is_watertight and mesh.euler_number == 0
    assert mesh.volume == pytest.approx(2 * np.pi**2 * 0.5 * 0.15**2, rel=0.005)
    assert ring(torch.from_numpy(surface.vertices)).abs().max() < 3e-4


def test_coarse_to_fine_matches_a_dense_grid_with_few_queries():
    asked = []

    def rippled(points):  # The ripples are too fine for the first grid.
        asked.append(len(points))
        return 50 * (ring(points) + 0.012 * (130 * points).sin().prod(1))

    surface, queries = extract_surface(rippled, LOWER, UPPER, 257), sum(asked)
    step = 1.6 / 256
    grid = torch.cartesian_prod(*(low + step * torch.arange(count) for low, count in zip(LOWER, (257, 257, 97))))
    dense = rippled(grid).reshape(257, 257, 97)
    vertices, _ = mcubes.marching_cubes(torch.where(dense.abs() < 1e-3, 1e-3, dense).numpy(), 0)  # As ours is nudged.
    assert cKDTree(LOWER + step * vertices).query(surface.vertices)[0].max() < 5e-4
    assert len(surface.vertices) > 0.99 * len(vertices)  # Loose specks may be missed.
    assert queries < len(grid) / 10


def test_a_solid_that_leaves_the_box_is_closed_at_its_border():
    surface = extract_surface(lambda points: 0.5 - points.norm(dim=1), LOWER, UPPER, 65)
    assert trimesh.Trimesh(surface.vertices, surface.faces, process=False).is_watertight
