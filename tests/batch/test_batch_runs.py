import json
import os
import random
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import stand_in
from PIL import Image

from hilo_core import HiloError
from hilo_core.batch import run
from hilo_core.batch.child import Child
from hilo_core.batch.request import Request
from hilo_core.cli import main


class InProcess:
    """Stands in for the child, where a test is not about it."""

    def call(self, function, progress):
        return function(progress)

    def close(self):
        pass


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "make", stand_in.make)
    monkeypatch.setattr(run, "download_all", lambda: None)
    monkeypatch.setattr(run, "Child", InProcess)


def put(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def hilo(line, *more):
    return main(["reconstruct", *line.split(), *more])


def outputs(folder="out"):
    return {path.stem: path.read_text().split()[0] for path in Path(folder).glob("*.glb")}


def everything(folder):
    paths = Path(folder).rglob("*")
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in paths if path.suffix != ".lock"}


def test_one_photo_with_report_and_preview():
    put({"-a b.jpg": "a"})
    assert hilo("-o new/a.obj --height 1.5 --report a.json --preview a.png --", "-a b.jpg") == 0
    assert json.loads(Path("a.json").read_text())["height"] == 1.5
    assert Image.open("a.png").height == 8
    assert os.listdir("new") == ["a.obj"]


@pytest.mark.parametrize("existing", ["a.glb", "r.json", "p.png"])
def test_an_existing_file_is_replaced_only_with_overwrite(existing, capsys):
    put({"a.jpg": "a", existing: "mine"})
    assert hilo("a.jpg -o a.glb --report r.json --preview p.png") == 1
    assert capsys.readouterr().err == f"{existing} already exists; --overwrite replaces it.\n"
    assert Path(existing).read_text() == "mine"
    assert hilo("a.jpg -o a.glb --report r.json --preview p.png --overwrite") == 0
    assert Path(existing).read_bytes() != b"mine"


def test_a_failure_keeps_the_old_output(capsys):
    put({"a.jpg": "nobody", "out/a.glb": "mine"})
    assert hilo("a.jpg -o out/a.glb --overwrite") == 1
    assert capsys.readouterr().err == "No person found in the photo.\n"
    assert everything("out") == {Path("a.glb"): b"mine"}


@pytest.mark.parametrize("output", ["a.jpg/a.glb", "a.jpg/out"])
def test_an_unwritable_output(output, capsys):
    put({"a.jpg": "a"})
    assert hilo(f"a.jpg -o {output}") == 1
    assert capsys.readouterr().err.startswith("Cannot write")


def test_scans_pass_over_other_files_and_our_own(capsys):
    put({"in/a.JPG": "a", "in/._a.JPG": "x", "in/notes.txt": "x", "in/b.fbx": "x", "in/b_colour.png": "x"})
    assert hilo("in/a.JPG -o one.glb --preview in/look.png --report in/a.json") == 0
    assert hilo("in -o in") == hilo("in in/a.JPG -o in") == 0
    assert outputs("in") == {"a": "a"}
    assert "0 written, 1 skipped, 0 stale, 0 failed" in capsys.readouterr().out


def test_an_empty_folder(capsys):
    put({"in/notes.txt": ""})
    assert hilo("in -o out") == 1
    assert "no photos" in capsys.readouterr().err


def test_photos_with_one_stem_keep_their_own_outputs():
    put({"in/a.png": "png", "in/A.tif": "tif", "in/a-2.jpg": "named"})
    assert hilo("in -o out") == 0
    first = outputs()
    assert first == {"A": "tif", "a-3": "png", "a-2": "named"}
    put({"in/A.bmp": "added", "day2/a.png": "later"})
    assert hilo("in -o out --overwrite") == hilo("day2 -o out --overwrite") == 0
    assert outputs() == first | {"A-4": "added", "a-5": "later"}


def test_moved_photos_keep_their_outputs(capsys):
    put({"in/a.jpg": "a"})
    hilo("in -o out")
    shutil.move("in", "moved")
    hilo("moved -o out")
    assert outputs() == {"a": "a"}
    assert "1 skipped" in capsys.readouterr().out


def test_shards_split_a_batch_and_do_not_shift():
    put({f"in/{number}.jpg": "a" for number in range(0, 24, 2)})
    before = [hilo(f"in -o before{part} --shard {part}/3") or outputs(f"before{part}").keys() for part in (1, 2, 3)]
    put({f"in/{number}.jpg": "a" for number in range(1, 24, 2)})
    after = [hilo(f"in -o after{part} --shard {part}/3") or outputs(f"after{part}").keys() for part in (1, 2, 3)]
    assert sorted(int(name) for names in after for name in names) == list(range(24))
    assert all(early and early <= late for early, late in zip(before, after))


@pytest.mark.parametrize(
    "files, options, cause",
    [
        ({"in/a.jpg": "edited"}, "", "its photo has changed"),
        ({}, "--height 2", "its settings have changed"),
        ({"in/a.mask.png": "repainted"}, "", "its settings have changed"),
        ({"out/a.glb": "sculpted"}, "", "it is not the file that this batch wrote"),
    ],
)
def test_stale_outputs_are_reported_and_kept(files, options, cause, capsys):
    put({"in/a.jpg": "a", "in/a.mask.png": "mask"})
    hilo("in -o out")
    put(files)
    before = Path("out/a.glb").read_text()
    assert hilo(f"in -o out {options}") == 0
    assert f"is stale, as {cause}" in capsys.readouterr().err
    assert Path("out/a.glb").read_text() == before
    assert hilo(f"in -o out --overwrite {options}") == hilo(f"in -o out {options}") == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_beside_a_photo_apply_to_it(encoding):
    side = '{"height": 1.9, "person": 2}'.encode(encoding)
    put({"in/a.jpg": "a", "in/a.back.HEIC": "", "in/a.mask.png": "", "in/a.json": side, "in/b.jpg": "b"})
    assert hilo("in -o out --height 1.5") == hilo("in/a.jpg -o one.glb --height 1.6") == 0
    assert outputs().keys() == {"a", "b"}
    assert Path("out/a.glb").read_text() == "a 2 1.9 a.mask.png a.back.HEIC"
    assert Path("out/b.glb").read_text() == "b 1 1.5"
    assert Path("one.glb").read_text() == "a 2 1.6 a.mask.png a.back.HEIC"


@pytest.mark.parametrize("side", ["{", "[]", '{"hieght": 2}', '{"height": 180}', '{"person": "me"}', '{"person": []}'])
def test_a_wrong_file_beside_a_photo_fails_that_photo(side, capsys):
    put({"in/a.jpg": "a", "in/a.json": side, "in/b.jpg": "b"})
    assert hilo("in -o out") == 1
    assert outputs() == {"b": "b"}
    assert "a.json" in capsys.readouterr().err


def test_everyone_in_a_photo():
    put({"in/a.jpg": "two", "in/b.jpg": "b"})
    assert hilo("in -o out --person all") == 0
    os.remove("out/a.person2.glb")
    assert hilo("in -o out --person all") == hilo("in/a.jpg -o one/x.glb --person all") == 0
    assert outputs().keys() == {"a.person1", "a.person2", "b.person1"}
    assert Path("out/a.person2.glb").read_text() == Path("one/x.person2.glb").read_text() == "two 2 None"


def test_reports_and_a_sheet_with_the_doubtful_first():
    put({"in/a.jpg": "a", "in/b.jpg": "doubtful", "in/c.jpg": "nobody"})
    assert hilo("in -o out --report all.json") == 1
    summary = json.loads(Path("all.json").read_text())
    assert summary["outputs"]["b.glb"] == json.loads(Path("out/b.report.json").read_text())
    assert summary["failures"] == [["c.jpg", "No person found in the photo."]]
    sheet = np.asarray(Image.open("out/contact-sheet.png"))
    assert len(sheet) > 16
    assert np.allclose(sheet[[-12, -4], 0], [(255, 0, 0), (0, 0, 255)], atol=5)
    assert not any(os.fsencode(Path.cwd()) in content for content in everything("out").values() if content)


def test_a_batch_spares_a_picture_that_has_its_sheets_name():
    put({"in/a.jpg": "a", "mine.png": "mine"})
    assert hilo("in -o out --preview mine.png") == 1
    assert Path("mine.png").read_text() == "mine"


def test_another_program_can_write_the_outputs():
    def convert(packed, draft):
        draft.with_name(f"{draft.stem}_colour.png").write_text("texture")
        if packed.read_text().startswith("b"):
            raise HiloError("The export failed.")
        shutil.copy(packed, draft)

    put({"in/a.jpg": "a", "in/b.jpg": "b"})
    lines = []
    assert run.run(Request((Path("in"),), Path("out"), True), ".fbx", run.Conversion(print, convert), lines.append) == 1
    assert sorted(os.listdir("out")) == [".hilo", "a.fbx", "a.report.json", "a_colour.png", "contact-sheet.png"]
    assert "b.jpg: The export failed." in lines


def test_a_crash_a_hang_or_a_bug_costs_one_photo(monkeypatch, capsys):
    monkeypatch.setattr(run, "Child", partial(Child, patience=10))
    put({"in/a.jpg": "crash", "in/b.jpg": "hang", "in/c.jpg": "bug", "in/d.jpg": "d"})
    assert hilo("in -o out") == 1
    assert outputs() == {"d": "d"}
    crash, hang, bug = capsys.readouterr().err.splitlines()
    assert "crashed" in crash and "no progress" in hang and "ValueError: two lines" in bug


def test_a_batch_killed_five_times_ends_like_one_left_alone():
    put({f"in/{number // 2}.{('jpg', 'png')[number % 2]}": "slow" for number in range(24)})
    command, chance = [sys.executable, stand_in.__file__, "reconstruct", "in", "-o", "killed"], random.Random(0)
    for _ in range(5):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            next(line for line in process.stdout if line.startswith(b"Wrote"))
            time.sleep(chance.uniform(0, 0.1))
            process.kill()
            process.stdout.read()  # Ends only when the child, which shares it, has ended too.
        assert all(path.read_text() == "slow 1 None" for path in Path("killed").glob("*.glb"))
    assert hilo("in -o killed") == hilo("in -o alone") == 0
    assert everything("killed") == everything("alone")


def test_a_log_that_lacks_a_names_letters():
    put({"in/写真.jpg": "a"})
    command = [sys.executable, stand_in.__file__, "reconstruct", "in", "-o", "out"]
    subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True, capture_output=True)
    assert outputs() == {"写真": "a"}
