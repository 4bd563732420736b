from types import SimpleNamespace

import numpy as np
import pytest
from shapes import assert_one_closed_surface, meshed

from hilo_core.camera import Camera
from hilo_core.cues.maps import PARTS, ClothMaps
from hilo_core.rays import RayCaster
from hilo_core.rotations import unit
from hilo_core.surface.folds import with_folds
from hilo_core.surface.relief import crisper

RADIUS, CELL, FOLD_HEIGHT, FOLD_WIDTH = 0.2, 0.007, 0.003, 0.05
CAMERAS = {
    "perspective": Camera((160, 160), 500.0, (80.0, 80.0), position=np.array([0, 0, 2.0])),
    "orthographic": Camera((160, 160), 250.0, (80.0, 80.0), position=np.array([0, 0, 2.0]), orthographic=True),
}


def grid(cell=CELL):
    return np.moveaxis(np.mgrid[-0.23:0.23:cell, -0.23:0.23:cell, -0.23:0.4:cell], 0, -1)


def folds(points):
    """Level folds on the front of the ball, and upright ones on its back."""
    return FOLD_HEIGHT * np.sin(2 * np.pi / FOLD_WIDTH * np.where(points[..., 2] > 0, points[..., 1], points[..., 0]))


def ball(relief=lambda points: 0, cell=CELL):
    return meshed(RADIUS + relief(grid(cell)) - np.linalg.norm(grid(cell), axis=-1), -0.23, cell)


def maps_of(surface, camera):
    caster = RayCaster(surface)
    front = caster.look(camera)
    sides = (front, caster.look_back(camera, front))
    normals = [hits.scatter(unit(hits.blend(surface.normals)) @ camera.rotation.T) for hits in sides]
    depths = [hits.scatter(camera.to_view(hits.blend(surface.vertices))[:, 2]) for hits in sides]
    return ClothMaps(camera, front.mask.astype(np.float32), np.stack(normals), np.stack(depths))


def heights(surface):
    return np.linalg.norm(surface.vertices, axis=1) - RADIUS


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_a_smooth_ball_takes_on_the_folds_of_both_maps_and_keeps_its_outline(camera):
    folded = with_folds(ball(), maps_of(ball(folds, 0.004), camera))
    assert_one_closed_surface(folded)
    for side in (1, -1):
        seen = side * folded.vertices[:, 2] > 0.7 * RADIUS
        assert np.std((heights(folded) - folds(folded.vertices))[seen]) < 0.35 * FOLD_HEIGHT / np.sqrt(2)
    assert np.abs(heights(folded)[np.abs(folded.vertices[:, 2]) < 0.02]).max() < 0.002


def test_grid_steps_go():
    stepped = meshed((np.linalg.norm(grid(), axis=-1) < RADIUS) - 0.5, -0.23, CELL)
    smooth = with_folds(stepped, maps_of(ball(), CAMERAS["perspective"]))
    before, after = (np.arccos(np.minimum((s.normals * unit(s.vertices)).sum(1), 1)).mean() for s in (stepped, smooth))
    assert after < before / 4 and abs(heights(smooth).mean()) < 0.0005


def test_an_arm_in_front_is_not_stamped_on_the_body_behind_it():
    points = grid()
    arm = 0.04 - np.linalg.norm(points - np.clip(points, (0, -0.15, 0.3), (0, 0.15, 0.3)), axis=-1)
    shoulder = 0.04 - np.linalg.norm(points - np.clip(points, (0, 0.15, 0), (0, 0.15, 0.3)), axis=-1)
    surface = meshed(np.max([RADIUS - np.linalg.norm(points, axis=-1), arm, shoulder], 0), -0.23, CELL)
    behind = (np.abs(heights(surface)) < 0.001) & (surface.vertices[:, 1] < 0.08)
    assert np.abs(heights(with_folds(surface, maps_of(surface, CAMERAS["perspective"])))[behind]).max() < 0.001


def test_nonsense_maps_raise_no_spikes():
    maps = maps_of(ball(), CAMERAS["perspective"])
    maps.normals[:] = unit(np.random.default_rng(0).normal(size=maps.normals.shape))
    assert np.abs(heights(with_folds(ball(), maps))).max() < 0.006


def test_a_top_stands_proud_of_the_skin_at_its_hem():
    maps = maps_of(ball(), CAMERAS["orthographic"])
    parts = np.eye(len(PARTS))[np.where(maps.camera.pixels()[..., 1] < 80, PARTS.index("top"), PARTS.index("skin"))]
    dressed = with_folds(ball(), crisper(maps, SimpleNamespace(parts=parts, mask=maps.mask), 1 / maps.camera.focal))
    _, y, z = dressed.vertices.T
    above, below = (heights(dressed)[(z > 0.15) & (np.abs(y - level) < 0.004)].mean() for level in (0.01, -0.01))
    assert 0.004 < above - below < 0.012
    assert np.abs(heights(dressed)[np.abs(y) > 0.09]).max() < 0.002


def test_a_ball_that_is_a_little_too_small_grows_to_the_outline():
    grown = with_folds(ball(lambda points: -0.006), maps_of(ball(), CAMERAS["orthographic"]))
    assert np.abs(heights(grown)[np.abs(grown.vertices[:, 2]) < 0.01]).mean() < 0.004
