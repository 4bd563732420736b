import numpy as np
import pytest
import trimesh
from painted_body import mesh, photographed
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from hilo_core.avatar.character import SkinnedMesh
from hilo_core.avatar.texture.flatten import areas
from hilo_core.avatar.texture.unwrap import unwrap
from hilo_core.mesh import Surface
from hilo_core.rays import RayCaster


def ring():
    """A handle through and through, which no cut by body part opens."""
    torus = trimesh.creation.torus(0.2, 0.08, major_sections=60, minor_sections=24)
    weights = np.zeros((len(torus.vertices), 55), np.float32)
    weights[:, 0] = 1
    return SkinnedMesh(Surface(torus.vertices[:, [1, 2, 0]], np.array(torus.faces)), weights)


@pytest.fixture(scope="module", params=[mesh, ring])
def unwrapped(request):
    made = request.param()
    return made.rest, unwrap(made, photographed())


def uv_areas(uvs):
    return areas(uvs[..., 0] + 1j * uvs[..., 1])


def islands_of(uvs):
    corners = np.unique(uvs[..., 0] + 1j * uvs[..., 1], return_inverse=True)[1].reshape(-1, 3)
    links = sparse.coo_matrix((np.ones(corners.size), (corners.ravel(), corners[:, [1, 2, 0]].ravel())))
    return connected_components(links, directed=False)[1][corners[:, 0]]


def test_islands_are_few_and_fill_the_square(unwrapped):
    _, uvs = unwrapped
    sizes = np.sort(np.bincount(islands_of(uvs), uv_areas(uvs)))[::-1]
    assert uvs.min() > 0 and uvs.max() < 1
    assert sizes.sum() > 0.4
    assert len(sizes) < 70 and sizes[:24].sum() > 0.99 * sizes.sum()


def test_no_triangle_is_mirrored_or_overlaps_another(unwrapped):
    _, uvs = unwrapped
    assert uv_areas(uvs).min() > 0
    stacked = np.dstack([uvs, np.linspace(0, 1, len(uvs))[:, None].repeat(3, 1)]).reshape(-1, 3)
    caster = RayCaster(Surface(stacked, np.arange(len(stacked)).reshape(-1, 3)))
    places = np.random.default_rng(0).random((200_000, 3)) * (1, 1, 0)
    up = np.broadcast_to([0, 0, 1.0], places.shape)
    assert (caster.cast(places - 2 * up, up).faces != caster.cast(places + 2 * up, -up).faces).sum() <= 2


def test_islands_are_padded(unwrapped):
    _, uvs = unwrapped
    points, islands = uvs.reshape(-1, 2), islands_of(uvs).repeat(3)
    for island in np.unique(islands):
        gaps, _ = KDTree(points[islands == island]).query(points[islands != island], distance_upper_bound=0.02)
        assert gaps.min() * 2048 > 8


def test_the_face_gets_more_room_and_the_trunk_is_even():
    rest = mesh().rest
    density = np.sqrt(uv_areas(unwrap(mesh(), photographed())) / np.linalg.norm(rest.area_vectors, axis=1))
    x, y, z = rest.vertices[rest.faces].mean(1).T
    trunk = density[(np.abs(x) < 0.15) & (y > 0) & (y < 0.3)]
    assert np.median(density[(y > 0.58) & (y < 0.7) & (z > 0.13)]) > 1.8 * np.median(trunk)
    assert np.percentile(trunk, 95) < 1.5 * np.percentile(trunk, 5)
