import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from looking import CURSOR, NAME, head, paint, part, points, turn
from mathutils import Vector


@pytest.fixture
def fit(rig):
    """The armature of the avatar's fit, opened for correction."""
    assert bpy.ops.hilo.open_fit() == {"FINISHED"}
    bpy.context.scene.hilo.quality = "draft"
    return bpy.context.view_layer.objects.active


def mask_pixels():
    image = part("fit_mask")["hilo_image"]
    return np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[..., 0]


def forearm(rig):
    along = head(rig, "left_wrist") - head(rig, "left_elbow")
    return along / np.linalg.norm(along)


def test_the_camera_sees_the_body_on_its_mask(fit):
    mask, scene, camera = mask_pixels(), bpy.context.scene, part("fit_camera")
    scene.render.resolution_y, scene.render.resolution_x = mask.shape

    def seen(thing, step):
        return np.array([world_to_camera_view(scene, camera, Vector(point))[:2] for point in points(thing)[::step]])

    assert np.allclose(seen(part("fit_mask"), 1), [[0, 0], [1, 0], [1, 1], [0, 1]], atol=1e-3)
    x, y = (seen(part("fit_body"), 20).clip(0, 0.999) * mask.shape[::-1]).astype(int).T
    assert mask.mean() < 0.5 and mask[y, x].mean() > 0.7


def test_rebuild_follows_bones_and_paint_after_reopening_and_keeps_the_edited_mesh(fit, tmp_path):
    part("LOD0").data.vertices[0].co.z = 9
    earlier = forearm(fit)
    turn(fit, "left_elbow", 0.6)
    wanted, rows = forearm(fit), slice(0, 3)
    bpy.ops.hilo.correct(tool="TEXTURE_PAINT")
    paint(part("fit_mask")["hilo_image"], (1, 1, 1, 1), rows)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "corrected.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "corrected.blend"))

    assert bpy.ops.hilo.rebuild() == {"FINISHED"}
    rebuilt = bpy.context.view_layer.objects.active
    assert rebuilt.name == f"{NAME}_2" and np.allclose(rebuilt.location, CURSOR)
    assert np.allclose(forearm(rebuilt), wanted, atol=1e-3) and wanted @ earlier < 0.95
    assert part("LOD0").data.vertices[0].co.z == 9
    assert {thing.name for thing in bpy.context.visible_objects} == {f"{NAME}_2", f"{NAME}_2_mesh"}
    bpy.ops.hilo.open_fit()
    assert np.array(part("fit_2_mask")["hilo_image"].pixels[:400]).min() == 1


def test_an_empty_mask_is_refused(fit):
    paint(part("fit_mask")["hilo_image"], (0, 0, 0, 1))
    with pytest.raises(RuntimeError, match="mask is empty"):
        bpy.ops.hilo.rebuild()
