import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hilo_core.avatar.armature import rest_rotations
from hilo_core.avatar.engines import ENGINES
from hilo_core.body.model import open_body
from hilo_core.body.skeleton import JOINT, JOINT_NAMES, PARENTS
from hilo_core.body.skinning import apply, joint_transforms
from hilo_core.errors import HiloError
from hilo_core.frames import Y_UP_TO_Z_UP
from hilo_core.motion.load import load_motion
from hilo_core.rotations import to_axis_angles, to_matrices

JOINTS = open_body().joints - (0, open_body().template[:, 1].min(), 0)
FEET = [JOINT[name] for name in ("left_ankle", "right_ankle", "left_foot", "right_foot")]


def walk(frames=21, seed=0):
    """Poses (T, 55, 3) that turn steadily from arms down, and a path (T, 3) one metre forwards."""
    start = np.zeros((55, 3))
    start[[JOINT["left_shoulder"], JOINT["right_shoulder"]], 2] = -1, 1
    turns = np.random.default_rng(seed).normal(0, 0.15, (55, 3))
    turns[[0, 22, 23, 24]] = 0
    times = np.linspace(0, 1, frames)
    return start + times[:, None, None] * turns, times[:, None] * (0, 0, 1) + (2, 0.9, 3)


def bvh_text(poses, path, names=JOINT_NAMES, order="ZXY", axes=np.eye(3), fps=20):
    """In centimetres, with the world turned by `axes`."""
    lines, columns = ["HIERARCHY"], [100 * path @ axes.T]

    def write(joint):
        offset = 100 * axes @ (JOINTS[joint] - JOINTS[PARENTS[joint]]) * (joint > 0)
        channels = ["Xposition", "Yposition", "Zposition"] * int(joint == 0) + [f"{axis}rotation" for axis in order]
        lines.append(f"{'JOINT' if joint else 'ROOT'} {names[joint]}\n{{\nOFFSET {' '.join(map(str, offset))}")
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        columns.append(Rotation.from_rotvec(poses[:, joint] @ axes.T).as_euler(order, degrees=True))
        for child in np.flatnonzero(joint == PARENTS):
            write(child)
        lines.append("}" if joint in PARENTS else "End Site\n{\nOFFSET 0 1 0\n}\n}")

    write(0)
    lines += ["MOTION", f"Frames: {len(poses)}", f"Frame Time: {1 / fps}"]
    return "\n".join(lines + [" ".join(f"{value:.5f}" for value in row) for row in np.hstack(columns)])


def played(path, rest="T", fps=20, scale=1.0):
    """The posed joints (F, 55, 3)."""
    joints = scale * apply(joint_transforms(rest_rotations(rest), JOINTS), JOINTS)
    poses, translations = load_motion(path, joints, rest, fps)
    return apply(joint_transforms(to_matrices(poses), joints, translations), joints)


def assert_same_shape(joints, poses, count=55, tolerance=0.01):
    expected = apply(joint_transforms(to_matrices(poses), JOINTS), JOINTS)
    np.testing.assert_allclose(
        (joints - joints[:, :1])[:, :count], (expected - expected[:, :1])[:, :count], atol=tolerance
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("clips")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.sampled_from([None, *ENGINES]), st.permutations("XYZ"), st.booleans(), st.sampled_from("TA"), st.integers(0, 99)
)
def test_bvh_gives_the_same_motion_whatever_its_conventions(folder, engine, order, z_up, rest, seed):
    poses, path = walk(seed=seed)
    names = [ENGINES[engine].bones[name] if engine else name for name in JOINT_NAMES]
    text = bvh_text(poses, path, names, "".join(order), Y_UP_TO_Z_UP if z_up else np.eye(3))
    (folder / "a.bvh").write_text(text, "utf-8-sig", newline="\r\n")
    joints = played(folder / "a.bvh", rest)
    assert_same_shape(joints, poses)
    np.testing.assert_allclose(joints[[0, -1], 0][:, [0, 2]], [[0, 0], [0, 1]], atol=1e-3)


@pytest.mark.parametrize("layout", ["smplx", "amass", "smpl", "parts"])
def test_npz_layouts(tmp_path, layout):
    poses, path = walk()
    z_up = poses[:, [*range(22), *range(25, 55)]]
    z_up[:, 0] = to_axis_angles(Y_UP_TO_Z_UP @ to_matrices(np.array([0, 2.0, 0])))  # It faces another way, too.
    z_up_path = path @ to_matrices(z_up[0, 0]).T
    arrays = {
        "smplx": {"poses": poses.reshape(-1, 165), "trans": path, "mocap_frame_rate": 20},
        "amass": {"poses": z_up.reshape(-1, 156), "trans": z_up_path, "mocap_framerate": 20, "extra": np.array({})},
        "smpl": {"poses": poses[:, :24], "trans": path, "fps": [20.0]},
        "parts": {"global_orient": poses[:, 0], "body_pose": poses[:, 1:22], "transl": path, "fps": 20},
    }
    np.savez(tmp_path / "a.npz", **arrays[layout])
    joints = played(tmp_path / "a.npz")
    assert_same_shape(joints, poses, 55 if layout in ("smplx", "amass") else 22, 1e-6)
    np.testing.assert_allclose(joints[-1, 0, [0, 2]], [0, 1], atol=0.05)


def test_speed_survives_a_rate_that_does_not_divide(tmp_path):
    poses, path = walk(101)
    np.savez(tmp_path / "a.npz", poses=poses, trans=path, mocap_frame_rate=100)
    assert_same_shape(played(tmp_path / "a.npz", fps=30), walk(31)[0], tolerance=1e-4)


def test_feet_stay_on_the_floor_and_jumps_leave_it(tmp_path):
    poses, path = walk()
    path[:, 1] += np.random.default_rng(0).normal(0, 0.004, len(path))
    path[10, 1] += 0.3
    np.savez(tmp_path / "a.npz", poses=0.1 * poses, trans=path, fps=20)
    lifts = (played(tmp_path / "a.npz", scale=0.5)[:, FEET, 1] - 0.5 * JOINTS[FEET, 1]).min(1)
    assert lifts[10] == pytest.approx(0.15, abs=0.02)
    assert np.abs(np.delete(lifts, 10)).max() < 0.002


def test_the_range_of_motion_clip_loops_on_the_floor():
    joints = played(None, "A", 24)
    np.testing.assert_allclose(joints[0], joints[-1], atol=1e-9)
    np.testing.assert_allclose((joints[:, FEET, 1] - JOINTS[FEET, 1]).min(1), 0, atol=1e-9)
    assert joints[:, JOINT["left_wrist"], 1].max() > 1.8 and joints[:, 0, 1].min() < 0.7


def test_a_captured_walk_does_not_slide(data):
    feet = played(data / "poses/cmu-actions/walking_test_1.bvh", fps=30)[:, FEET]
    speeds = 30 * np.linalg.norm(np.diff(feet, axis=0), axis=2)
    assert np.median(speeds.min(1)) < 0.15 < 0.8 < speeds.mean()


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda text: "", "no MOTION"),
        (lambda text: text[:-200], "promises 3 frames"),
        (lambda text: text.replace("Frames: 3", "Frames: 99999999"), "too many"),
        (lambda text: text.replace("Time: 0.05", "Time: 0"), "frame time"),
        (lambda text: text.replace("Time: 0.05", "Time: 1e9"), "more than 10 minutes"),
        (lambda text: text.replace("left_knee", "tail"), "no left knee"),
        (lambda text: text.replace("Zrotation", "Zscale"), "neither"),
    ],
)
def test_a_bad_bvh_file_is_refused_with_its_cause(tmp_path, change, message):
    (tmp_path / "a.bvh").write_text(change(bvh_text(*walk(3))))
    with pytest.raises(HiloError, match=message):
        played(tmp_path / "a.bvh")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 1100),
    st.integers(0, 5),
    st.sampled_from(["", "{", "}", "End", "JOINT", "OFFSET", "CHANNELS", "nan", "-1"]),
)
def test_a_damaged_bvh_file_plays_or_is_refused(folder, at, count, word):
    words = bvh_text(*walk(2)).split()
    words[at : at + count] = [word]
    (folder / "b.bvh").write_text(" ".join(words))
    try:
        joints = played(folder / "b.bvh")
    except HiloError:
        return
    assert np.isfinite(joints).all()


@pytest.mark.parametrize(
    "arrays, message",
    [
        ({"betas": np.zeros(10)}, "no poses"),
        ({"poses": np.zeros((4, 30))}, "10 joints"),
        ({"poses": np.array([{}])}, "pickle"),
        ({"poses": np.full((4, 165), np.nan)}, "not finite"),
        ({"poses": np.zeros((4, 165)), "fps": 0}, "frame rate"),
    ],
)
def test_a_bad_npz_file_is_refused_with_its_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(HiloError, match=message):
        played(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "name, message", [("gone.bvh", "Cannot read"), ("a.fbx", "must end in"), ("text.npz", "not a zip")]
)
def test_other_files_are_refused(tmp_path, name, message):
    (tmp_path / "text.npz").write_text("hello")
    with pytest.raises(HiloError, match=message):
        played(tmp_path / name)
