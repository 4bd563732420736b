import math
import subprocess
import sys
from pathlib import Path

import pytest

from hilo_core import HiloError, Settings
from hilo_core.cli import main


@pytest.mark.parametrize(
    "name, value",
    [
        *(("height", value) for value in (0, 175, math.nan, "tall", True)),
        *(("person", value) for value in (0, 1.5, None)),
        *(("texture_size", value) for value in (1000, 2**16, 1024.0)),
        *[("triangles", 10), ("lods", 0), ("lods", 50), ("quality", "best"), ("rest", "t"), ("engine", "doom")],
    ],
)
def test_settings_out_of_range_are_refused(name, value):
    with pytest.raises(HiloError, match=name.replace("_", " ")):
        Settings(**{name: value})


def test_paths_may_be_strings():
    assert Settings(mask="m.png", back="b.jpg", weights="w") == Settings(
        mask=Path("m.png"), back=Path("b.jpg"), weights=Path("w")
    )


@pytest.mark.parametrize(
    "line",
    [
        "a.jpg",
        "a.jpg -o a.fbx",
        "a.jpg b.jpg -o a.glb",
        ". -o a.glb",
        "a.jpg b.jpg -o out --mask m.png",
        "a.jpg -o a.glb --height 175",
        "a.jpg -o a.glb --person nobody",
        "a.jpg -o a.glb --preview a.jpg",
        "a.jpg -o out --shard 0/2",
        "a.jpg -o out --shard 3/2",
    ],
)
def test_wrong_usage_exits_with_2_before_any_work(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(["reconstruct", *line.split()])
    assert stop.value.code == 2
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("module, heavy", [("cli", "numpy"), ("batch.run", "torch")])
def test_what_must_start_quickly_imports_little(module, heavy):
    code = f"import sys, hilo_core.{module}; print({heavy!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


def test_the_doctor_names_a_missing_and_a_damaged_model(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HILO_MODELS", str(tmp_path))
    (tmp_path / "face_landmark.tflite").write_text("half")
    assert main(["doctor"]) == 1
    text = capsys.readouterr().out
    assert "MEND  face model: damaged" in text and "MEND  pose model: missing" in text and "hilo download" in text
