import json
import os
import struct
import subprocess

import bpy
import numpy as np
import pytest
from looking import CURSOR, NAME, ROOT, farthest, inventory, paint, part, points, turn
from mathutils import Matrix


def reimport(path):
    """The armature of a file, read into an empty scene and showing its first clip."""
    bpy.ops.wm.read_homefile(use_empty=True)
    importers = {".fbx": bpy.ops.import_scene.fbx, ".glb": bpy.ops.import_scene.gltf, ".usd": bpy.ops.wm.usd_import}
    importers[path.suffix](filepath=str(path))
    bpy.context.scene.frame_set(1)
    return next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")


def imported(word):
    return next(thing for thing in bpy.data.objects if thing.type == "MESH" and word in thing.name)


def gltf_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def add_cube(name, rig, bone):
    bpy.ops.mesh.primitive_cube_add(size=0.1, rotation=(0.3, 0.2, 0.1))
    cube = bpy.context.object
    cube.name, cube.scale, cube.location = name, (1, 2, 3), (rig.matrix_world @ rig.pose.bones[bone].matrix).translation
    return cube


def add_props(rig):
    """A hat that hangs from the head and has a modifier, and a sword that follows a hand by a constraint."""
    hat, sword = add_cube("hat", rig, "head"), add_cube("sword", rig, "right_wrist")
    bpy.context.view_layer.update()
    place = hat.matrix_world.copy()
    hat.parent, hat.parent_type, hat.parent_bone = rig, "BONE", "head"
    hat.matrix_world = place
    hat.modifiers.new("Thicken", "SOLIDIFY").thickness = 0.02
    link = sword.constraints.new("CHILD_OF")
    link.target, link.subtarget = rig, "right_wrist"
    return hat, sword


@pytest.mark.parametrize(
    "suffix, engine, hips",
    [
        (".fbx", "unity", "Hips"),
        (".fbx", "unreal", "pelvis"),
        (".fbx", "mixamo", "mixamorig:Hips"),
        (".glb", "godot", "Hips"),
        (".usd", "none", "pelvis"),
    ],
)
def test_an_edited_avatar_comes_back_within_a_millimetre(rig, avatar_file, tmp_path, suffix, engine, hips):
    part("LOD0").data.vertices[7].co.y -= 0.3
    paint(bpy.data.images[f"{NAME}_colour"], (0, 1, 0, 1))
    things = dict(zip(("hat", "sword", "LOD0"), (*add_props(rig), part("LOD0"))))
    wanted = {name: (points(thing) - CURSOR) * 1.1 for name, thing in things.items()}
    rig.scale, rig.rotation_euler.z = (1.1, 1.1, 1.1), 0.7
    path = tmp_path / f"hero{suffix}"
    bpy.ops.hilo.export(filepath=str(path), engine=engine)

    for folder in (tmp_path, avatar_file.parent):
        assert os.fsencode(folder) not in path.read_bytes()
    moved = tmp_path.rename(tmp_path.with_name(tmp_path.name + "-moved"))
    armature = reimport(moved / path.name)
    assert hips in armature.data.bones and len(armature.data.bones) == (55 if engine == "mixamo" else 56)
    for name, expected in wanted.items():
        found = points(imported(name))
        assert max(farthest(found, expected), farthest(expected, found)) < 1e-3, name
    assert not any(thing.name.endswith("_body") for thing in bpy.data.objects)
    images = {node.image for node in imported("LOD1").active_material.node_tree.nodes if node.type == "TEX_IMAGE"}
    assert len(images) == 2 and (0, 1, 0) in [image.pixels[:3] for image in images]


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".usd"])
def test_export_leaves_the_scene_as_it_was(rig, tmp_path, suffix):
    from bl_ext.user_default.hilo.scene import clips

    bpy.data.objects.new("Armature", None)
    paint(colour := bpy.data.images[f"{NAME}_colour"], (1, 0, 0, 1))
    clips.play(rig, bpy.data.actions["photo"])
    bpy.context.scene.frame_set(17)
    bpy.ops.object.mode_set(mode="POSE")
    keyed = points(part("LOD0"))
    turn(rig, "left_knee", 0.5)  # With no key, so that playing the action would lose it.

    def state():
        context, groups = bpy.context, part("LOD0").vertex_groups.keys()
        paths = [curve.data_path for curve in clips.curves(bpy.data.actions["photo"])]
        return inventory(), context.mode, context.scene.frame_current, context.selected_objects, groups, paths

    before, posed = state(), points(part("LOD0"))
    bpy.ops.hilo.export(filepath=str(tmp_path / f"hero{suffix}"), engine="unreal")
    assert state() == before and colour.is_dirty
    assert np.allclose(points(part("LOD0")), posed, atol=1e-5) and np.abs(posed - keyed).max() > 0.1


@pytest.mark.parametrize("engine, unit, up", [("unity", 100, 1), ("unreal", 1, 2), ("mixamo", 1, 1)])
def test_fbx_has_the_engines_units_and_axes_and_nothing_on_its_root(rig, tmp_path, engine, unit, up):
    from io_scene_fbx import parse_fbx

    def find(element, name):
        return [child for child in element.elems if child.id == name]

    def properties(element):
        return {row.props[0].decode(): row.props[4:] for row in find(element, b"Properties70")[0].elems}

    bpy.ops.hilo.export(filepath=str(tmp_path / "hero.fbx"), engine=engine)
    assert {path.name for path in tmp_path.iterdir()} == {"hero.fbx", f"{NAME}_colour.png", f"{NAME}_normal.png"}
    root, _ = parse_fbx.parse(str(tmp_path / "hero.fbx"))
    settings, objects = properties(find(root, b"GlobalSettings")[0]), find(root, b"Objects")[0]
    assert np.isclose(settings["UnitScaleFactor"][0], unit) and settings["UpAxis"] == [up]
    for model in (model for model in find(objects, b"Model") if model.props[2] != b"LimbNode"):
        assert np.allclose(properties(model).get("Lcl Rotation", 0), 0, atol=1e-3)
        assert np.allclose(properties(model).get("Lcl Scaling", 1), 1)
    vertices = np.reshape(find(find(objects, b"Geometry")[0], b"Vertices")[0].props[0], (-1, 3))
    assert abs(vertices[:, up].max() * unit - 180) < 3


def test_glb_has_the_clips_but_not_the_test_clip(rig, tmp_path):
    rig.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=1)
    turn(rig, "head", 0.5)
    rig.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=9)
    rig.animation_data.action.name = "nod"
    bpy.ops.hilo.test_motion()
    bpy.ops.hilo.export(filepath=str(tmp_path / "hero.glb"))
    assert sorted(clip["name"] for clip in gltf_of(tmp_path / "hero.glb")["animations"]) == ["nod", "photo"]
    assert [path.name for path in tmp_path.iterdir()] == ["hero.glb"]


@pytest.mark.skipif("NODE_PATH" not in os.environ, reason="needs the npm package gltf-validator on NODE_PATH")
def test_khronos_validator_finds_no_error(rig, tmp_path):
    bpy.ops.hilo.export(filepath=str(tmp_path / "hero.glb"), engine="godot")
    issues = json.loads(
        subprocess.check_output(["node", ROOT / "tests/avatar/validate_gltf.js", tmp_path / "hero.glb"])
    )
    assert issues["numErrors"] == 0, issues


def test_several_avatars_get_a_file_each_and_replace_none_unasked(rig, tmp_path):
    part("LOD0").select_set(True)
    bpy.ops.object.duplicate()
    twin = bpy.context.view_layer.objects.active
    twin.name, twin.matrix_world = "a/b", Matrix.Translation((5, 0, 0))
    rig.select_set(True)
    bpy.ops.hilo.export(filepath=str(tmp_path / "cast.glb"))
    files = {path.name: len(gltf_of(path)["meshes"]) for path in tmp_path.iterdir()}
    assert files == {f"cast_{NAME}.glb": 2, "cast_a_b.glb": 1}
    with pytest.raises(RuntimeError, match="already exists"):
        bpy.ops.hilo.export(filepath=str(tmp_path / "cast.glb"))


def test_a_failed_export_gives_a_sentence_and_leaves_nothing(rig, tmp_path):
    (tmp_path / "hero.glb").mkdir()
    before = inventory()
    with pytest.raises(RuntimeError, match="Cannot write"):
        bpy.ops.hilo.export(filepath=str(tmp_path / "hero.glb"))
    assert inventory() == before and len(list(tmp_path.rglob("*"))) == 1
