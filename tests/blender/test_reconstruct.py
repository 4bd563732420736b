import bpy
import numpy as np
import pytest
from looking import CURSOR, NAME, PHOTO, head, inventory, paint, part, points, turn


def start(hilo, tmp_path):
    """Begin a job as the window's timer does, and wait until the worker is at it."""
    steps = hilo.worker.request("build", out=str(tmp_path / "out.npz"), settings={}, photo=str(PHOTO))
    while next(steps)[0] == "Starting":
        hilo.jobs.time.sleep(0.01)
    return steps, hilo.worker._worker.process


def test_mesh_body_and_armature_arrive_in_their_own_collection_at_the_cursor(rig):
    names = {thing.name for thing in bpy.data.collections[NAME].objects}
    assert names == {NAME, f"{NAME}_LOD0", f"{NAME}_LOD1", f"{NAME}_body"}
    assert len(rig.data.bones) == 56 and rig.data.bones["pelvis"].parent.name == "root"
    assert np.allclose(rig.location, CURSOR)
    assert abs(points(part("LOD0"))[:, 2].min() - CURSOR[2]) < 0.02
    assert np.linalg.norm(points(part("body")).mean(0) - points(part("LOD0")).mean(0)) < 0.2
    assert not part("LOD0").data.validate()


def test_turning_a_bone_moves_its_part_of_the_mesh_alone(rig):
    bpy.ops.hilo.pose(pose="REST")
    meshes = [part("LOD0"), part("body")]
    before, elbow = [points(mesh) for mesh in meshes], head(rig, "left_elbow")
    turn(rig, "left_elbow", np.pi / 2)
    for mesh, rest in zip(meshes, before):
        moved = points(mesh) - rest
        hand, elsewhere = rest[:, 0] > head(rig, "left_shoulder")[0] + 0.55, rest[:, 0] < elbow[0] - 0.2
        assert hand.sum() > 50 and np.all(moved[hand, 1] < -0.15)  # Forwards.
        assert np.abs(moved[elsewhere]).max() < 1e-4


def test_rest_pose_stands_at_the_given_height_and_photo_pose_returns(rig):
    posed = points(part("LOD0"))
    bpy.ops.hilo.pose(pose="REST")
    rest = points(part("LOD0")) - CURSOR
    assert abs(rest[:, 2].min()) < 1e-3 and abs(rest[:, 2].max() - 1.8) < 0.03
    assert np.abs(rest + CURSOR - posed).max() > 0.1
    bpy.ops.hilo.pose(pose="PHOTO")
    assert np.allclose(points(part("LOD0")), posed, atol=1e-5)


def test_the_file_opens_whole_without_the_add_on(hilo, rig, avatar_file):
    posed = points(part("LOD0"))
    bpy.ops.preferences.addon_disable(module=hilo.__name__)
    try:
        assert hilo.worker._worker is None
        bpy.ops.wm.open_mainfile(filepath=str(avatar_file))
        assert np.allclose(points(part("LOD0")), posed) and "photo" in bpy.data.actions
        assert sorted(bpy.data.images.keys()) == [f"{NAME}_{kind}" for kind in ("colour", "guessed", "normal")]
        assert all(image.packed_file and image.size[0] >= 256 for image in bpy.data.images)
        assert bpy.data.images[f"{NAME}_normal"].colorspace_settings.is_data
    finally:
        bpy.ops.preferences.addon_enable(module=hilo.__name__)


def test_cancelling_ends_the_worker(hilo, tmp_path):
    steps, process = start(hilo, tmp_path)
    steps.close()
    assert process.poll() is not None


def test_a_crashed_worker_gives_a_message(hilo, tmp_path):
    steps, process = start(hilo, tmp_path)
    process.kill()
    with pytest.raises(hilo.errors.Failure, match=r"ended unexpectedly.*worker\.log"):
        hilo.jobs.finish(steps)


def test_a_hung_worker_is_ended(hilo, tmp_path, monkeypatch):
    steps, process = start(hilo, tmp_path)
    monkeypatch.setattr(hilo.worker, "PATIENCE", 0)
    with pytest.raises(hilo.errors.Failure, match="stopped answering"):
        hilo.jobs.finish(steps)
    assert process.poll() is not None


def test_a_refusal_adds_nothing_and_leaves_the_worker_warm(hilo):
    bpy.context.scene.hilo.source = "IMAGE"
    bpy.context.scene.hilo.image = bpy.data.images.new("wall", 300, 400)
    paint(bpy.context.scene.hilo.image, (0.5, 0.5, 0.5, 1))
    before = inventory()
    with pytest.raises(RuntimeError, match="(?i)no person"):
        bpy.ops.hilo.reconstruct()
    process = hilo.worker._worker.process
    with pytest.raises(RuntimeError, match="height must be from 0.3"):
        bpy.ops.hilo.reconstruct(filepath=str(PHOTO), height=180)
    assert inventory() == before
    assert hilo.worker._worker.process is process and process.poll() is None


def test_a_failure_while_building_leaves_no_half_of_an_object(hilo, monkeypatch):
    monkeypatch.setattr(f"{hilo.__name__}.scene.photo_view.add", lambda *_: 1 / 0)
    before = inventory()
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        bpy.ops.hilo.fit_body(filepath=str(PHOTO))
    assert inventory() == before


def test_a_packed_image_is_reconstructed_and_undone_in_one_step(hilo):
    image = bpy.data.images.load(str(PHOTO))
    image.pack()
    panel = bpy.context.scene.hilo
    panel.source, panel.image, panel.quality = "IMAGE", image, "draft"
    bpy.ops.ed.undo_push()
    before = inventory()
    assert bpy.ops.hilo.reconstruct("EXEC_DEFAULT", True) == {"FINISHED"}
    assert "person_mesh" in bpy.data.objects
    bpy.ops.ed.undo()
    assert inventory() == before


def test_disabled_buttons_say_why(hilo, monkeypatch):
    with pytest.raises(RuntimeError, match="Select an avatar"):
        bpy.ops.hilo.export(filepath="unused.glb")
    with bpy.context.temp_override(hilo_panel=bpy.context.scene.hilo), pytest.raises(RuntimeError, match="Choose a"):
        bpy.ops.hilo.reconstruct()
    monkeypatch.setenv("HILO_PYTHON", "no-such-python")
    with pytest.raises(RuntimeError, match="Cannot start no-such-python"):
        bpy.ops.hilo.reconstruct(filepath=str(PHOTO))
