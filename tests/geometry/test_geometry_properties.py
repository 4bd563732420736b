"""What must hold for any rotation, pose and camera."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hilo_core.body.skeleton import MIRRORED, PARENTS, mirror_pose
from hilo_core.body.skinning import apply, joint_transforms, skin, to_local, unskin
from hilo_core.camera import Camera
from hilo_core.frames import to_y_up, to_z_up
from hilo_core.rotations import best_rotation, to_axis_angles, to_matrices, turn_between, unit

seeded = settings(derandomize=True, deadline=None, max_examples=40)
vectors = arrays(float, 3, elements=st.floats(-4, 4))
generators = st.integers(0, 2**32).map(np.random.default_rng)


@seeded
@given(vectors)
def test_axis_angles_give_rotations_and_come_back(axis_angle):
    matrix = to_matrices(axis_angle)
    assert np.allclose(matrix @ matrix.T, np.eye(3)) and np.isclose(np.linalg.det(matrix), 1)
    assert np.allclose(matrix @ axis_angle, axis_angle)
    assert np.allclose(to_matrices(to_axis_angles(matrix)), matrix)


@seeded
@given(vectors, vectors)
def test_turn_between_takes_one_direction_to_another(source, other):
    assume(min(np.linalg.norm(source), np.linalg.norm(other)) > 1e-3)
    for target in (other, source, -source):
        assert np.allclose(turn_between(source, target) @ unit(source), unit(target), atol=1e-6)


@seeded
@given(vectors, generators)
def test_best_rotation_recovers_a_rotation_and_never_mirrors(axis_angle, random):
    points, matrix = random.normal(size=(5, 3)), to_matrices(axis_angle)
    assert np.allclose(best_rotation(points, points @ matrix.T), matrix)
    assert np.isclose(np.linalg.det(best_rotation(points, -points)), 1)


@seeded
@given(vectors, vectors)
def test_z_up_is_a_rotation_that_y_up_undoes(first, second):
    assert np.allclose(to_y_up(to_z_up(first)), first)
    assert np.allclose(to_z_up(np.cross(first, second)), np.cross(to_z_up(first), to_z_up(second)))
    assert np.allclose(to_z_up(first)[1:], (-first[2], first[1]))


@seeded
@given(generators, vectors)
def test_posing_keeps_bone_lengths_and_local_rotations(random, translation):
    joints, rotations = random.normal(size=(55, 3)), to_matrices(random.normal(size=(55, 3)))
    transforms = joint_transforms(rotations, joints, translation)
    posed = apply(transforms, joints)
    assert np.allclose(*(np.linalg.norm(heads[1:] - heads[PARENTS[1:]], axis=1) for heads in (joints, posed)))
    assert np.allclose(posed[0], joints[0] + translation)
    assert np.allclose(to_local(transforms[..., :3]), rotations)


@seeded
@given(generators)
def test_unskin_undoes_skin(random):
    transforms = joint_transforms(to_matrices(random.normal(0, 0.2, (55, 3))), random.normal(size=(55, 3)))
    points, weights = random.normal(size=(20, 3)), random.dirichlet(np.full(55, 0.05), 20)
    assert np.allclose(unskin(skin(points, weights, transforms), weights, transforms), points)


@seeded
@given(generators)
def test_a_mirrored_pose_gives_mirrored_joints(random):
    joints, pose, flip = random.normal(size=(55, 3)), random.normal(size=(55, 3)), np.array([-1, 1, 1])
    joints += joints[MIRRORED] * flip
    posed, mirrored = (apply(joint_transforms(to_matrices(p), joints), joints) for p in (pose, mirror_pose(pose)))
    assert np.allclose(mirrored, posed[MIRRORED] * flip)


@seeded
@given(vectors, vectors, generators, st.booleans())
def test_a_cameras_rays_matrix_and_projection_agree(axis_angle, position, random, orthographic):
    camera = Camera((640, 480), 700.0, (300.0, 250.0), to_matrices(axis_angle), position, orthographic)
    pixels = random.uniform(0, 480, (5, 2))
    origins, directions = camera.rays(pixels)
    points = origins + 3 * directions
    homogeneous = np.c_[points, np.ones(5)] @ camera.matrix().T
    assert np.allclose(camera.project(points), pixels)
    assert np.allclose(homogeneous[:, :2] / homogeneous[:, 2:], pixels)
    turn = to_matrices(position)
    assert np.allclose(camera.moved(turn, axis_angle, 1.5).project(1.5 * points @ turn.T + axis_angle), pixels)
