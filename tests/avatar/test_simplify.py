import numpy as np
import pytest
import trimesh
from figures import avatar_of, is_closed_manifold
from scipy.spatial import KDTree

from hilo_core.avatar.character import SkinnedMesh
from hilo_core.avatar.simplify import simplified
from hilo_core.body.skeleton import JOINT
from hilo_core.mesh import Surface


def bound(shape, joints=0):
    weights = np.eye(55, dtype=np.float32)[np.broadcast_to(joints, len(shape.vertices))]
    return SkinnedMesh(Surface(np.array(shape.vertices), np.array(shape.faces)), weights)


@pytest.mark.parametrize("count", [3001, 500, 40, 0])
@pytest.mark.parametrize("seed", range(3))
def test_a_rough_thin_ring_stays_a_closed_ring(count, seed):
    ring = trimesh.creation.torus(0.3, 0.02, 200, 12)
    ring.vertices += np.random.default_rng(seed).normal(0, 0.002, ring.vertices.shape)
    result = simplified(bound(ring), count).rest
    assert is_closed_manifold(result)
    assert len(result.faces) == 2 * len(result.vertices)
    assert count < 500 or len(result.faces) == count - count % 2


def test_a_box_keeps_its_corners():
    box = trimesh.creation.box((0.4, 0.3, 0.2)).subdivide().subdivide().subdivide()
    result = simplified(bound(box), 40).rest
    assert trimesh.Trimesh(result.vertices, result.faces).volume == pytest.approx(0.024)


def test_the_head_gets_more_triangles():
    ball = trimesh.creation.icosphere(4, 0.3)
    result = simplified(bound(ball, JOINT["head"] * (ball.vertices[:, 1] > 0)), 1000).rest
    assert (result.vertices[:, 1] > 0).mean() > 0.7


def test_lods_halve_and_keep_the_atlas():
    character = avatar_of("arms folded", False, triangles=10_000, lods=3, engine="mixamo").character
    assert [len(lod.rest.faces) for lod in character.lods] == [10_000, 5000, 2500]

    def corners(level):
        mesh = character.lods[level].rest
        return np.dstack([mesh.vertices[mesh.faces], character.uvs[level]]).reshape(-1, 5)

    def areas(level):
        return np.linalg.det(character.uvs[level][:, 1:] - character.uvs[level][:, :1])

    for level in (1, 2):
        assert is_closed_manifold(character.lods[level].rest)
        assert KDTree(corners(0)).query(corners(level))[0].max() < 1e-9  # Threaded BLAS rounds rows differently.
        assert areas(level).min() >= 0
        assert areas(level).sum() == pytest.approx(areas(0).sum(), rel=0.05)
