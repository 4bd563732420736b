import numpy as np
import pytest
import trimesh

from hilo_core.mesh import Surface
from training.people.simulation import settled
from training.people.tailor import tube_faces


def tube(radius, length=0.4, rings=21, around=48):
    height, angle = np.meshgrid(np.linspace(0, -length, rings), np.arange(around) * 2 * np.pi / around, indexing="ij")
    vertices = np.stack([radius * np.sin(angle), height, radius * np.cos(angle)], -1).reshape(-1, 3)
    return Surface(vertices + np.random.default_rng(0).normal(0, 0.001, vertices.shape), tube_faces(rings, around))


def radii(vertices):
    return np.linalg.norm(vertices[:, ::2], axis=1)


def test_hanging_cloth_keeps_its_length_within_a_tenth():
    cloth = tube(0.1)
    hung = settled(cloth, cloth.vertices, 100.0 * (cloth.vertices[:, 1] > -0.01), [], 0.005, 0.3)
    assert hung[:, 1].min() == pytest.approx(-0.4, rel=0.1) and hung[:, 1].max() > -0.015


def test_crowded_cloth_buckles():
    cloth = tube(0.1)
    hold = 100.0 * (np.abs(cloth.vertices[:, 1] + 0.2) > 0.19)
    slack, crowded = (settled(cloth, cloth.vertices * (1, length, 1), hold, [], 0.005, 0.3) for length in (1, 1.3))
    assert radii(crowded).std() > 3 * radii(slack).std()


def test_cloth_stays_outside_what_is_under_it():
    cloth, ball = tube(0.1), trimesh.creation.icosphere(3, 0.12)
    under = Surface(ball.vertices - (0, 0.2, 0), np.array(ball.faces))
    hung = settled(cloth, cloth.vertices * (1.2, 1, 1.2), np.ones(len(cloth.vertices)), [under], 0.005, 0.3)
    assert np.linalg.norm(hung + (0, 0.2, 0), axis=1).min() > 0.118
