"""Stand-ins for the field's surface, and checks on closed meshes."""

import igl
import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from hilo_core.mesh import Surface


def meshed(depth_inside, lower, cell):
    """The marching-cubes surface of a grid of values that are positive inside."""
    vertices, faces, _, _ = marching_cubes(depth_inside, 0, gradient_direction="ascent")
    return Surface(vertices.astype(float) * cell + lower, faces.astype(np.int64)).largest_part()


def blurred(body, thickness, cell=0.01):
    """What a field makes of a body under `thickness` (V,) metres of clothes: mittens, and a face without features."""
    vertices = body.surface.vertices + body.surface.normals * thickness[:, None]
    lower = vertices.min(0) - 0.05
    shell = np.zeros(np.ceil((vertices.max(0) + 0.05 - lower) / cell).astype(int), bool)
    points, _ = Surface(vertices, body.surface.faces).sample(200_000, np.random.default_rng(0))
    shell[tuple(np.round((points - lower) / cell).astype(int).T)] = True
    shell = ndimage.binary_dilation(shell)
    inside = ndimage.binary_fill_holes(shell).astype(np.float32)
    inside[shell] = igl.fast_winding_number(vertices, body.surface.faces, np.argwhere(shell) * cell + lower) > 0.5
    return meshed(ndimage.gaussian_filter(inside, 0.9) - 0.42, lower, cell)


def distances(points, surface):
    return np.sqrt(igl.point_mesh_squared_distance(points, surface.vertices, surface.faces)[0])


def assert_one_closed_surface(surface):
    start, end = surface.faces.ravel(), surface.faces[:, [1, 2, 0]].ravel()
    edges = set(zip(start, end))
    assert len(edges) == len(start) and edges == set(zip(end, start))
    assert igl.is_vertex_manifold(surface.faces).all()
    assert len(surface.largest_part().vertices) == len(surface.vertices)
    assert (surface.area_vectors * surface.vertices[surface.faces[:, 0]]).sum() > 0
