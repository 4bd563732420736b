"""The torch marching cubes against scikit-image and PyMCubes, and the queries that feed it against a dense grid."""

import manifold3d
import mcubes
import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import cKDTree
from skimage import measure
from torch.nn import functional

from hilo_core.errors import HiloError
from hilo_core.field.extraction import extract_surface
from hilo_core.field.marching_cubes import marching_cubes
from hilo_core.mesh import Surface
from training.evaluation.metrics import chamfer


def marched(inner):
    grid = functional.pad(inner, (1,) * 6, value=-1.0)
    return grid.numpy(), Surface(*(part.numpy() for part in marching_cubes(grid)))


def noise(shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def volume(surface):
    return trimesh.Trimesh(surface.vertices, surface.faces, process=False).volume


def assert_closed_manifold(surface):
    edges = np.stack([surface.faces, np.roll(surface.faces, -1, 1)], 2).reshape(-1, 2)
    directed = set(map(tuple, edges))
    assert len(directed) == len(edges) and directed == set(map(tuple, edges[:, ::-1]))
    solid = manifold3d.Manifold(manifold3d.Mesh(surface.vertices.astype(np.float32), surface.faces.astype(np.uint32)))
    assert solid.status() == manifold3d.Error.NoError and solid.volume() > 0


def test_every_case_of_one_cube_is_closed_and_outward():
    for case in range(1, 256):
        assert_closed_manifold(marched(torch.tensor([case >> bit & 1 for bit in range(8)]).view(2, 2, 2) - 0.5)[1])


def test_noise_gives_a_closed_manifold_on_pymcubes_vertices():
    grid, surface = marched(noise((21, 24, 27)))
    assert_closed_manifold(surface)
    theirs = mcubes.marching_cubes(grid, 0)[0]
    assert len(theirs) == len(surface.vertices) and cKDTree(surface.vertices).query(theirs)[0].max() < 1e-5


@pytest.mark.parametrize("library", [mcubes.marching_cubes, measure.marching_cubes])
def test_smooth_blobs_match_a_library(library):
    grid, surface = marched(functional.interpolate(noise((1, 1, 4, 5, 6)), scale_factor=8, mode="trilinear")[0, 0])
    vertices, faces = library(grid, 0)[:2]
    theirs = Surface(vertices.astype(float), faces.astype(int))
    assert chamfer(surface, theirs) / 100 < 0.02  # Cells. Only the diagonals differ.
    assert volume(surface) == pytest.approx(abs(volume(theirs)), rel=0.003)


def test_a_twig_that_the_first_grid_misses_is_followed_to_its_end():
    def ball_and_twig(points):
        twig = torch.minimum(0.017 - (points[:, 1:] - 0.031).norm(dim=1), 0.5 - (points[:, 0] - 0.4).abs())
        return 50 * torch.maximum(0.3 - points.norm(dim=1), twig) + 0.01

    lower, upper = np.array([-1, -0.5, -0.5]), np.array([1, 0.5, 0.5])
    surface = extract_surface(ball_and_twig, lower, upper, 129)
    points = torch.cartesian_prod(*(torch.arange(low, high + 0.01, 1 / 64) for low, high in zip(lower, upper)))
    dense = ball_and_twig(points).view(129, 65, 65)
    vertices, faces = marching_cubes(torch.where(dense.abs() < 1e-3, 1e-3, dense))
    assert surface.vertices[:, 0].max() > 0.89
    np.testing.assert_array_equal(surface.faces, faces)
    np.testing.assert_allclose(surface.vertices, lower + vertices.numpy() / 64, atol=1e-6)


def test_an_empty_field_is_refused():
    with pytest.raises(HiloError, match="No surface"):
        extract_surface(lambda points: -points.norm(dim=1) - 1, np.zeros(3), np.ones(3), 65)


def test_interpolating_where_the_field_is_straight_saves_queries_and_keeps_a_bump():
    def bumpy_ball(points):
        asked.append(len(points))
        bump = 0.02 - (points - torch.tensor([0.5, 0, 0])).norm(dim=1)
        return torch.maximum(0.5 - points.norm(dim=1), bump)

    surfaces, counts = [], []
    for bend in (0.0, 0.3):
        asked = []
        surfaces.append(extract_surface(bumpy_ball, np.full(3, -0.6), np.full(3, 0.6), 257, bend=bend))
        counts.append(sum(asked))
    assert counts[1] < counts[0] / 2 and chamfer(*surfaces) < 0.01
    assert surfaces[1].vertices[:, 0].max() == pytest.approx(0.52, abs=0.0015)
