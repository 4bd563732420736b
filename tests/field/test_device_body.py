"""The body queries that a GPU runs, here on the CPU, against libigl and Embree."""

import igl
import numpy as np
import pytest
import torch
import trimesh

from hilo_core.body.model import BodyParams, open_body
from hilo_core.camera import Camera
from hilo_core.field.body_query import BodyQuery
from hilo_core.field.device_body import body_places, torch_features
from hilo_core.field.triangle_search import TriangleSearch
from hilo_core.mesh import Surface, interpolate
from hilo_core.rotations import to_matrices

CPU = torch.device("cpu")
TURN = to_matrices(np.array([0.2, -0.4, 0.1]))


@pytest.fixture(scope="module")
def body():
    """Posed at random and far from the origin, with limbs that sink into each other."""
    model, random = open_body(), np.random.default_rng(3)
    params = BodyParams(np.zeros(len(model.shape_directions)), random.normal(0, 0.35, (55, 3)), np.array([1, 2, -6.0]))
    posed = Surface(model.pose(params).surface.vertices, model.coarse_faces)
    camera = Camera((288, 448), 700.0, (144, 224), TURN, params.translation + 3 * TURN[2])
    return BodyQuery(posed, model.template, camera)


@pytest.fixture(scope="module")
def points(body):
    random = np.random.default_rng(0)
    spreads = np.repeat([0.002, 0.03, 0.5], [2000, 3000, 500])[:, None]
    return random.normal(body.surface.sample(len(spreads), random)[0], spreads).astype(np.float32)


def test_distance_nearest_point_and_side_match_libigl(body, points):
    vertices, faces = body.surface.vertices, body.surface.faces
    search = TriangleSearch(body.surface, CPU)
    distance, corners, weights = (part.numpy() for part in search.nearest(torch.from_numpy(points)))
    true = np.sqrt(igl.point_mesh_squared_distance(points.astype(float), vertices, faces)[0])
    np.testing.assert_allclose(distance, true, atol=2e-6)
    np.testing.assert_allclose(
        np.linalg.norm(interpolate(vertices, corners, weights) - points, axis=1), true, atol=5e-6
    )
    assert weights.min() >= 0
    winding = igl.winding_number(vertices, faces, points.astype(float)).round()
    assert (winding > 1).any()
    np.testing.assert_array_equal(search.contains(torch.from_numpy(points))[true > 2e-6], winding[true > 2e-6] > 0)


def test_features_match_the_cpus_route(body, points):
    found, expected = torch_features(body, CPU)(torch.from_numpy(points)).numpy(), body.at(points)
    # Two nearest points may tie, and the CPU's three rays can misjudge where limbs overlap.
    assert (np.abs(found - expected).max(1) < 1e-3).mean() > 0.99


@pytest.mark.parametrize("orthographic", [False, True])
def test_places_match(body, points, orthographic):
    camera = Camera((288, 448), 200.0, (140, 230), TURN, body.camera.position, orthographic)
    query = BodyQuery(body.surface, body.surface.vertices, camera)
    np.testing.assert_allclose(body_places(query, CPU)(torch.from_numpy(points)), query.places(points), atol=1e-5)


def test_a_box_with_a_flat_triangle_on_a_grid_in_line_with_it():
    mesh = trimesh.creation.box([1, 1, 1])
    search = TriangleSearch(Surface(np.array(mesh.vertices), np.r_[mesh.faces, [[0, 1, 1]]]), CPU)
    points = torch.cartesian_prod(*[torch.tensor([-0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75])] * 3)
    beyond = points.abs() - 0.5
    signed = beyond.relu().norm(dim=1) + beyond.amax(1).clamp(max=0)
    np.testing.assert_allclose(search.nearest(points)[0], signed.abs(), atol=1e-6)
    np.testing.assert_array_equal(search.contains(points)[signed != 0], signed[signed != 0] < 0)
