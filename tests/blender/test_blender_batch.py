import json
import os
import runpy
import shutil
import sys

import bpy
import numpy as np
import pytest
from looking import PHOTO, ROOT, head, inventory


def run_example(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["blender", "--python", "blender_batch.py", "--", *arguments])
    with pytest.raises(SystemExit) as end:
        runpy.run_path(str(ROOT / "examples" / "blender_batch.py"))
    return end.value.code


def test_the_example_goes_on_past_a_bad_photo_and_skips_what_is_finished(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    os.mkdir("photos")
    shutil.copy(PHOTO, "photos/Åsa.png")
    (tmp_path / "photos/Broken.jpg").write_text("not a picture")
    before = inventory()
    assert run_example(monkeypatch, "photos", "out/", "--quality", "draft") == 1
    printed = capsys.readouterr()
    assert "1 written" in printed.out and "1 failed" in printed.out and "Broken.jpg" in printed.err
    assert {"Åsa.fbx", "Åsa_colour.png", "contact-sheet.png"} <= set(os.listdir("out"))
    assert inventory() == before

    os.remove("photos/Broken.jpg")
    assert run_example(monkeypatch, "photos", "out/", "--quality", "draft") == 0
    assert "1 skipped" in capsys.readouterr().out
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "out/Åsa.fbx"))
    assert "LeftUpperArm" in bpy.data.objects["Armature"].data.bones and "Åsa_LOD1" in bpy.data.objects


def test_a_blend_file_is_posed_as_the_report_says_and_holds_no_path(hilo, tmp_path):
    path, report = tmp_path / "hero.blend", tmp_path / "hero.json"
    assert hilo.batch([PHOTO, "-o", path, "--report", report, "--quality", "draft", "--rest", "A"]) == 0
    assert os.fsencode(tmp_path) not in path.read_bytes() and os.fsencode(PHOTO.parent) not in path.read_bytes()
    bpy.ops.wm.open_mainfile(filepath=str(path))
    rig = bpy.context.scene.objects["hero"]
    for name, (x, y, z) in json.loads(report.read_text())["joints"].items():
        assert np.allclose(head(rig, name), (x, -z, y), atol=1e-4), name
    assert bpy.ops.hilo.rebuild.poll()


def test_wrong_usage_has_status_2(hilo, tmp_path, capsys):
    assert hilo.batch([PHOTO, "-o", tmp_path / "hero.glb", "--format", "fbx"]) == 2
    assert "must end in .fbx" in capsys.readouterr().err
    assert hilo.batch(["--help"]) == 0
    assert "--shard" in capsys.readouterr().out
