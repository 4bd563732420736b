from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.camera import Camera
from hilo_core.cues import cloth
from hilo_core.field.body_query import BodyQuery
from hilo_core.field.hanging import find_skirt
from hilo_core.field.leeway import Leeway
from hilo_core.field.taut import taut
from hilo_core.mesh import Surface

CPU, MODEL, HEM = torch.device("cpu"), open_body(), -0.55
CAMERA = Camera((144, 224), 110.0, (72.0, 112.0), position=np.array([0, 0, 3.0]), orthographic=True)


def half_width(y):
    return 0.2 - 0.3 * y


def photographed(hips=0.0, sure=0.95):
    """A flared skirt, whose predicted depth tapers to nothing at the hem, as the cloth network's does."""
    pose = np.zeros((55, 3))
    pose[[JOINT["left_hip"], JOINT["right_hip"]], 0] = hips
    posed = MODEL.pose(BodyParams(np.zeros(20), pose, np.zeros(3)))
    body = BodyQuery(Surface(posed.surface.vertices, MODEL.coarse_faces), MODEL.template, CAMERA)
    x, y, _ = np.moveaxis(CAMERA.rays(CAMERA.pixels())[0], -1, 0)
    shown = (y < 0.03) & (y > HEM) & (np.abs(x) < half_width(y))
    depth = 0.13 * np.sqrt(np.clip(1 - (x / half_width(y)) ** 2, 0, 1) * np.clip((y - HEM) / 0.2, 0, 1))
    inputs = np.zeros((*shown.shape, cloth.CHANNELS), np.float32)
    inputs[..., cloth.OUTLINE], inputs[..., cloth.SKIRT] = (
        np.where(shown, -0.1, 0.1)[..., None],
        sure * shown[..., None],
    )
    sides = np.stack([np.stack([x, y, 0.02 + sign * depth], -1) for sign in (1, -1)], 2)
    return SimpleNamespace(body=body, inputs=inputs, skirt=find_skirt(body, CAMERA, inputs, sides, CPU))


def inside(scene, points, logit):
    points = np.array(points, float)
    places, distances = scene.body.places(points), scene.body.at(points)[:, 0]
    tensors = (torch.tensor(a, dtype=torch.float32) for a in (np.full(len(points), logit), points, places, distances))
    return (scene.skirt.applied(*tensors) > 0).tolist()


def test_a_skirt_is_round_at_its_hem_and_keeps_its_outline():
    scene, y = photographed(), HEM + 0.04
    assert all(inside(scene, [(0, y, 0.15), (0, y, -0.15), (half_width(y) - 0.04, y, 0)], -5))
    assert not any(inside(scene, [(half_width(y) + 0.02, y, 0), (0, HEM - 0.03, 0), (0, 0.2, 0.16), (0, y, 0.4)], -5))
    assert np.ptp(scene.skirt.corners()[:, 2]) > 0.3


def test_rags_under_the_hem_go_and_the_legs_stay():
    shin = MODEL.joints[[JOINT["left_knee"], JOINT["left_ankle"]]].T @ (0.7, 0.3)
    assert inside(photographed(), [(0.3, HEM - 0.03, 0), shin], 5) == [False, True]


@pytest.mark.parametrize("changes", [{"hips": -1.4}, {"sure": 0.4}, {"sure": 0}], ids=["seated", "shorts", "format 1"])
def test_nothing_is_hung_on(changes):
    assert photographed(**changes).skirt is None


def test_a_foot_grows_no_lump_and_never_starves_but_a_coat_is_free():
    scene = photographed(sure=-1)
    leeway, toe = Leeway(scene.inputs, CPU), MODEL.joints[JOINT["left_foot"]]
    points = np.array([toe + (0.12, 0, 0), (0, 0.2, -0.25), toe])
    places, features = torch.from_numpy(scene.body.places(points)), torch.from_numpy(scene.body.at(points))
    assert (leeway.outer(places, features) > 0).tolist() == [False, True, True]
    assert (leeway.inner(features) > 0).tolist() == [False, False, True]


def test_cloth_bridges_the_seat_and_leaves_limbs_and_head_alone():
    bare = Surface(MODEL.template, MODEL.coarse_faces)
    moves, (x, y, z) = taut(bare, MODEL.template).vertices - bare.vertices, MODEL.template.T
    used = np.isin(np.arange(len(x)), MODEL.coarse_faces)
    assert moves[used & (np.abs(x) < 0.003) & (np.abs(y + 0.07) < 0.03) & (z < 0), 2].max() < -0.004
    assert not moves[(np.abs(x) > 0.2) | (y > 0.5) | (y < -0.2)].any() and np.abs(moves).max() < 0.05


@pytest.mark.parametrize("seed", range(12))
def test_a_skirt_cue_in_the_wrong_place_gives_finite_logits(seed):
    scene, random = photographed(), np.random.default_rng(seed)
    (top, left), (height, width) = random.integers(0, (170, 90)), random.integers(10, (120, 100))
    shown = np.zeros(scene.inputs.shape[:2], bool)
    shown[top : top + height, left : left + width] = True
    scene.inputs[..., cloth.OUTLINE], scene.inputs[..., cloth.SKIRT] = 0.1 - 0.2 * shown[..., None], shown[..., None]
    sides = CAMERA.rays(CAMERA.pixels())[0][:, :, None] * (1, 1, 0) + random.normal(0, 0.05, (*shown.shape, 2, 3))
    if skirt := find_skirt(scene.body, CAMERA, scene.inputs, sides, CPU):
        assert skirt.sections.isfinite().all() and skirt.hem.isfinite().all() and np.abs(skirt.corners()).max() < 2
