from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold, Mesh64
from shapes import assert_one_closed_surface, blurred, distances

from hilo_core.body.model import BodyParams
from hilo_core.cues.maps import PARTS
from hilo_core.mesh import Surface
from hilo_core.surface.growths import without_growths
from hilo_core.surface.locks import with_locks
from hilo_core.surface.shoes import with_shoes


@pytest.fixture(scope="module")
def standing(example_fit):
    return replace(example_fit, params=BodyParams(np.zeros(20), np.zeros((55, 3)), np.zeros(3)))


@pytest.fixture(scope="module")
def dressed(standing):
    return blurred(standing.body, np.full(len(standing.model.template), 0.003))


def showing(fit, part):
    return replace(fit, cues=replace(fit.cues, parts=0 * fit.cues.parts + np.eye(len(PARTS))[PARTS.index(part)]))


def with_block(surface, middle, size):
    block = Manifold.cube(size, True).translate(middle).refine_to_length(0.008)
    mesh = (Manifold(Mesh64(surface.vertices, surface.faces.astype(np.uint64))) + block).to_mesh64()
    return Surface(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64))


def test_a_flap_goes_and_a_backpack_stays(standing, dressed):
    laden = with_block(with_block(dressed, (0.35, 0.33, 0.03), (0.1, 0.22, 0.012)), (0, 0.3, -0.12), (0.24, 0.3, 0.16))
    trimmed = without_growths(laden, standing)
    assert_one_closed_surface(trimmed)
    flap, pack = distances(np.array([(0.35, 0.25, 0.03), (0, 0.3, -0.2)]), trimmed)
    assert flap > 0.05 and pack < 0.001


def test_close_fitting_clothes_have_no_growths(standing, dressed):
    assert without_growths(dressed, standing) is dressed


def test_a_shoe_has_a_flat_sole_from_heel_to_toe(standing, dressed):
    floor = standing.model.template[:, 1].min() - 0.005
    sole = np.c_[np.linspace(0.14, 0.15, 8), np.full(8, floor), np.linspace(0, 0.16, 8)]
    shod = with_shoes(dressed, showing(standing, "shoes"))
    assert distances(sole, shod).max() < 0.002 < distances(sole, dressed).max()
    above = dressed.vertices[:, 1] > -0.83
    assert np.array_equal(shod.vertices[above], dressed.vertices[above])


def test_bare_feet_get_no_shoes(standing, dressed):
    assert with_shoes(dressed, showing(standing, "skin")) is dressed


def test_thick_hair_gets_locks_and_a_hood_stays_smooth(standing):
    hooded = blurred(standing.body, 0.003 + 0.03 * (standing.model.template[:, 1] > 0.6))
    moves = np.linalg.norm(with_locks(hooded, showing(standing, "hair")).vertices - hooded.vertices, axis=1)
    heights = hooded.vertices[:, 1]
    assert moves[(heights > 0.63) & (heights < 0.72)].mean() > 0.001 and not moves[heights < 0.25].any()
    assert np.array_equal(with_locks(hooded, showing(standing, "top")).vertices, hooded.vertices)
