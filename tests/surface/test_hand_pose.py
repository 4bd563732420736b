from dataclasses import replace

import numpy as np
import pytest

from hilo_core.body import fingers
from hilo_core.body.hands import pose_hands
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.camera import Camera
from hilo_core.photo.person import Landmarks, Person

CAMERA = Camera((1500, 2000), 2000.0, (750.0, 1000.0), position=np.array([0.0, 0.0, 2.5]))


def posed(curl=fingers.RELAXED_CURL, spread=0.15, wrist=(0, 0, 0), shoulder=0.9):
    angles = fingers.finger_angles(curl, spread)
    pose = fingers.finger_pose(angles, angles)
    for side, mirror in zip(SIDES, ((1, 1, 1), (1, -1, -1))):
        for joint, turn in (("shoulder", (0, 0, -shoulder)), ("elbow", (0, -0.6, 0)), ("wrist", wrist)):
            pose[JOINT[f"{side}_{joint}"]] = np.multiply(turn, mirror)
    return BodyParams(np.zeros(20), pose, np.zeros(3))


def hand_points(params, side):
    """The 21 points in MediaPipe's order."""
    model = open_body()
    body = model.pose(params)
    tips = model.template[fingers.fingertips()] * (1 if side == "left" else -1, 1, 1)
    tips = body.surface.vertices[np.linalg.norm(model.template - tips[:, None], axis=2).argmin(1)]
    points = [body.joints[JOINT[f"{side}_wrist"]]]
    for finger, tip in zip(("thumb", "index", "middle", "ring", "pinky"), tips[[4, 0, 1, 3, 2]]):
        points += [*body.joints[JOINT[f"{side}_{finger}1"] + np.arange(3)], tip]
    return np.array(points)


def person_showing(side, points, depth_sign=1):
    view = CAMERA.aimed(points[0] - CAMERA.position).to_view(points)
    hand = Landmarks(CAMERA.project(points), (view - view.mean(0)) * (1, 1, depth_sign), np.ones(21))
    return Person(None, CAMERA, CAMERA, None, None, **{f"{side}_hand": hand})


def test_a_fist_brings_the_fingertips_to_the_palm():
    flat, fist = (hand_points(posed(curl), "right") for curl in (0.0, 1.0))
    assert np.linalg.norm(flat[8::4] - flat[0], axis=1).min() > 0.14
    assert np.linalg.norm(fist[8::4] - fist[0], axis=1).max() < 0.1


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("depth_sign", [1, -1])
@pytest.mark.parametrize(
    "gesture",
    [(0.05, 0.9, (-1.2, 0, 0.3)), (0.95, 0.2, (0.8, 0.2, -0.3)), (np.array([0, 0.9, 0.9, 0.9, 0.6]), 0.3, (0, 0, 0.5))],
    ids=["open", "fist", "pointing"],
)
def test_the_hand_lands_on_its_landmarks_even_if_their_depths_are_reversed(side, depth_sign, gesture):
    truth = hand_points(posed(*gesture, shoulder=0.85), side)
    found = hand_points(pose_hands(open_body(), posed(), person_showing(side, truth, depth_sign)), side)
    assert np.linalg.norm(CAMERA.project(found) - CAMERA.project(truth), axis=1).mean() < 6  # About 7 mm.
    assert np.linalg.norm(found - truth, axis=1).mean() < 0.015


def test_scrambled_or_distant_landmarks_leave_the_hand_relaxed():
    start = posed()
    points = hand_points(posed(0.0, 1.0, (-1.2, 0, 0)), "left")
    for wrong in (np.random.default_rng(0).permutation(points), points + (0, 0.3, 0)):
        assert pose_hands(open_body(), start, person_showing("left", wrong)) is start
    assert pose_hands(open_body(), start, replace(person_showing("left", points), left_hand=None)) is start


def test_a_hand_that_the_photo_shows_comes_out_of_the_thigh():
    start = posed(shoulder=1.65)
    start.pose[JOINT["left_elbow"]] = (0, -0.1, 0)
    points = hand_points(start, "left")
    found = hand_points(pose_hands(open_body(), start, person_showing("left", points)), "left")
    assert (found - points)[:, 2].mean() > 0.03
    assert np.linalg.norm(CAMERA.project(found) - CAMERA.project(points), axis=1).mean() < 12
