from dataclasses import replace

import numpy as np
import pytest

from hilo_core.body.face import face_anchors, with_face
from hilo_core.body.fitting import fit_body
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.body.skinning import skin
from hilo_core.camera import Camera
from hilo_core.mesh import interpolate
from hilo_core.photo.person import Landmarks, Person
from hilo_core.rotations import best_rotation, to_axis_angles, to_matrices

CAMERA = Camera((3000, 4000), 4000.0, (1500.0, 2000.0), position=np.array([0.0, 0.0, 2.5]))
EYE_CORNERS, MOUTH = [33, 133, 362, 263], [61, 0, 291, 17]


def body_with(yaw, shape=0.0, jaw=0.0, shift=(0, 0, 0)):
    pose = np.zeros((55, 3))
    pose[JOINT["head"], 1], pose[JOINT["jaw"], 0] = yaw, jaw
    return open_body().pose(BodyParams(np.full(20, shape), pose, np.array(shift, float)))


def landmarks(body):
    return interpolate(body.surface.vertices, *face_anchors())


def person_showing(body):
    points = landmarks(body)
    face = Landmarks(CAMERA.project(points), points - points.mean(0), np.ones(468))
    return Person(None, CAMERA, CAMERA, None, None, face=face)


def test_the_anchors_lie_on_the_features_that_they_name():
    model = open_body()
    points = interpolate(model.template, *face_anchors())
    eyes = model.joints[[JOINT["right_eye_smplhf"], JOINT["left_eye_smplhf"]]]
    assert points[EYE_CORNERS].reshape(2, 2, 3).mean(1)[:, :2] == pytest.approx(eyes[:, :2], abs=0.004)
    assert points[4, 2] == pytest.approx(model.template[model.template[:, 1] > 0.5, 2].max(), abs=0.002)  # The nose.


@pytest.mark.parametrize("yaw", [0.0, 0.6])
def test_eyes_and_an_open_mouth_land_on_the_photos(yaw):
    body, person = body_with(yaw), person_showing(body_with(yaw + 0.15, 1.0, 0.1, (0.01, -0.005, 0)))
    fitted = with_face(body, person)
    misses = np.linalg.norm(CAMERA.project(landmarks(fitted)) - person.face.pixels, axis=1)
    assert misses[EYE_CORNERS + MOUTH].max() < 3  # Pixels of 0.6 mm.
    assert skin(fitted.rest_vertices, open_body().weights, body.transforms) == pytest.approx(fitted.surface.vertices)
    below_neck = open_body().template[:, 1] < 0.45
    assert np.array_equal(fitted.surface.vertices[below_neck], body.surface.vertices[below_neck])


def test_missing_or_distant_landmarks_leave_the_plain_face():
    body = body_with(0.0)
    assert with_face(body, Person(None, CAMERA, CAMERA, None, None)) is body
    assert with_face(body, person_showing(body_with(0.0, shift=(0.2, 0, 0)))) is body


def test_the_body_fit_turns_the_head_as_the_landmarks_do_so_that_the_face_is_square_at_rest(example_fit):
    face = example_fit.person.face
    person = replace(example_fit.person, face=replace(face, points=face.points @ to_matrices(np.array([0, 0.25, 0])).T))
    fit = fit_body(person, example_fit.cues)
    plain, fitted = (interpolate(body.rest_vertices, *face_anchors()) for body in (fit.body, fit.body_with_face))
    assert abs(to_axis_angles(best_rotation(plain - plain.mean(0), fitted - fitted.mean(0)))[1]) < 0.07
