import bpy
import numpy as np
import pytest
from looking import CURSOR, head, part, points, turn


def raise_arm(path, fps):
    """An AMASS clip, Z up, of two seconds: the left arm rises by a quarter turn while the person slides sideways."""
    time = np.linspace(0, 1, 2 * fps + 1)
    poses = np.zeros((len(time), 52, 3))
    poses[:, 0, 0], poses[:, 16, 2] = np.pi / 2, time * np.pi / 2
    np.savez(path, poses=poses.reshape(len(time), -1), trans=np.outer(time, (1, 0, 0)), mocap_framerate=fps)
    return str(path)


def test_a_clip_plays_at_its_own_speed_with_the_feet_on_the_floor(rig, tmp_path):
    scene = bpy.context.scene
    scene.render.fps = 30
    bpy.ops.hilo.load_motion(filepath=raise_arm(tmp_path / "wave.npz", 100))
    action, angles, places = rig.animation_data.action, [], []
    assert action.name == "wave" and tuple(action.frame_range) == (1, 61)
    for frame in (1, 31, 61):
        scene.frame_set(frame)
        x, _, z = head(rig, "left_elbow") - head(rig, "left_shoulder")
        angles.append(np.degrees(np.arctan2(z, x)))
        places.append(head(rig, "pelvis")[0])
        assert abs(points(part("LOD0"))[:, 2].min() - CURSOR[2]) < 0.01
    assert np.allclose(np.diff(angles), 45, atol=0.5) and np.allclose(np.diff(places), 0.5, atol=0.15)


def test_test_motion_moves_the_avatar_and_keeps_the_artists_own_action(rig):
    turn(rig, "head", 0.3)
    rig.pose.bones["head"].keyframe_insert("rotation_quaternion")
    own = rig.animation_data.action
    for _ in range(2):
        bpy.ops.hilo.test_motion()
    heights = []
    for frame in range(1, round(rig.animation_data.action.frame_range[1]), 5):
        bpy.context.scene.frame_set(frame)
        heights.append(head(rig, "left_wrist")[2])
    assert np.ptp(heights) > 0.5
    assert own.users and len(bpy.data.actions) == 3


def test_a_wrong_motion_file_is_refused(rig, tmp_path):
    (tmp_path / "notes.bvh").write_text("not motion")
    with pytest.raises(RuntimeError, match="notes.bvh"):
        bpy.ops.hilo.load_motion(filepath=str(tmp_path / "notes.bvh"))
    assert list(bpy.data.actions.keys()) == ["photo"]
