import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from stand_ins import write_cape, write_smplx, write_thuman

from hilo_core import HiloError
from hilo_core.body.model import open_body
from hilo_core.body.smplx_model import read_smplx
from training.__main__ import main
from training.evaluation.metrics import chamfer
from training.records import read_record
from training.study import configs, scoring
from training.study.configs import CONFIGS, NOISES, Study, read_study
from training.study.sources import random_of, splits


def study(folder, command):
    main(["--run", str(folder), "study", *command.split()])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A whole study: two THuman scans to train and validate on, and one picture of CAPE to test on."""
    root = tmp_path_factory.mktemp("study")
    for name in ("0000", "0001"):
        fits = root / "thuman/smplx" / name
        write_thuman(root / f"thuman/model/{name}/{name}.obj", fits / "mesh_smplx.obj", fits / "smplx_param.pkl")
    write_cape(root / "cape", ["one"])
    changes = {"train": f"thuman:{root / 'thuman'}", "test": f"cape:{root / 'cape'}", "people": 1, "views": 1}
    changes |= {"validation_people": 1, "steps": 80, "step_points": 512, "seeds": 1, "variants": ["hilo"]}
    configs.write_study(root / "run", "open", changes | {"resolution": 65})
    study(root / "run", "run")
    return root / "run"


def scores_of(folder):
    return scoring.read_scores(folder / "steps-80/scores/one-0.json")[1]


def test_a_scans_record_agrees_with_itself(finished):
    record = read_record(finished / "fitted/0000-0.npz")
    distances, inside = record["body"][:, 0], record["inside"]
    assert inside.mean() == 0.5 and inside[distances < -0.002].mean() > 0.98 and inside[distances > 0.015].mean() < 0.02
    outline = record["inputs"][..., 3] < 0
    assert (outline & record["mask"]).sum() > 0.93 * (outline | record["mask"]).sum()
    gaps = record["depths"] - record["body_depths"][record["mask"]][:, :2]
    assert np.median(gaps, 0) == pytest.approx([0.013, -0.013], abs=0.005)


def test_the_shipped_networks_can_train_on_them(finished):
    main(["--run", str(finished), "train", "field", "1", "--batch", "1"])
    assert (finished / "weights/cloth.safetensors").exists()


def test_noise_reaches_every_input_that_comes_from_the_body(finished):
    case = read_record(finished / "test/one-0.npz")
    assert case["camera_orthographic"]
    for name in ("bodies", "voxels", "cloth_normals", "cloth_depths"):
        changes = [np.abs(level.astype(float) - case[name][0]).mean() for level in case[name]]
        assert len(changes) == len(NOISES) and 0 < changes[1] < changes[-1]


def test_the_tables_hold_the_scores_beside_the_papers(finished):
    scores, tables = scores_of(finished), (finished / "steps-80/tables.md").read_text("utf-8")
    assert scores["body.1 at 0.0"]["Chamfer"] == pytest.approx(0.9, abs=0.2)  # 1.1 cm over most of the body.
    assert scores["hilo.1 at 0.0"]["Chamfer"] < 1.5 < scores["body.1 at 0.5"]["Chamfer"]
    [row, *_] = [line for line in tables.splitlines() if line.startswith("| HiLo |")]
    assert f"| {scores['hilo.1 at 0.0']['Chamfer']:.3f} |" in row and "0.7430" in row
    assert f"{scores['hilo.1 at 0.2']['Chamfer']:.3f} (1.3427)" in tables and "CAPE-FP" in tables


def test_a_second_run_does_no_work_again(finished):
    def stamps():
        return {path: path.stat().st_mtime_ns for kind in ("npz", "pt", "json") for path in finished.rglob(f"*.{kind}")}

    before = stamps()
    study(finished, "run")
    assert stamps() == before


def test_claims_are_judged_against_the_spread(finished, tmp_path):
    variants = {"hilo": (1.0, 1.02), "icon": (1.5, 1.52), "d-if": (0.5, 0.52), "hilo-plain-sdf": (1.02,)}
    configs.write_study(tmp_path, "open", {"steps": 30, "seeds": 2, "variants": list(variants)})
    (tmp_path / "test").mkdir()
    (tmp_path / "steps-30/scores").mkdir(parents=True)
    for case in range(3):
        (tmp_path / f"test/{case}.npz").touch()
        scores = {
            scoring.score_key(f"{variant}.{seed}", noise): dict.fromkeys(("Chamfer", "P2S", "Normals"), value + case)
            for variant, values in (variants | {"body": (2.0,)}).items()
            for seed, value in enumerate(values, 1)
            for noise in NOISES
        }
        (tmp_path / f"steps-30/scores/{case}.json").write_text(
            json.dumps({"version": 1, "group": "", "scores": scores})
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "training.study.tables.trained", lambda *_: (None, {10: {"accuracy": 0.8}, 30: {"accuracy": 0.95}})
        )
        study(tmp_path, "tables")
    tables = (tmp_path / "steps-30/tables.md").read_text("utf-8")
    assert "different data" in tables and "| HiLo | 2.010 ± 0.014 |" in tables and "| 0.800 | 0.950 | 30 |" in tables
    assert "| HiLo beats ICON | +0.500 | 0.014 | holds |" in tables
    assert "| HiLo beats D-IF | -0.500 | 0.014 | **does not hold**" in tables
    assert "| The high-frequency SDF helps | +0.010 | 0.017 | not shown" in tables


def test_no_table_is_written_from_unfinished_work(finished, tmp_path):
    shutil.copytree(finished, copy := tmp_path / "copy")
    changes = json.loads((copy / "study.json").read_text())["changes"]
    configs.write_study(copy, "open", changes | {"seeds": 2})
    for step, words in (("tables", "run `study evaluate`"), ("evaluate", "hilo.2 has not had its 80 steps")):
        with pytest.raises(SystemExit, match=words):
            study(copy, step)


def test_a_study_keeps_its_data_but_may_change_its_budget(tmp_path):
    study(tmp_path, "new open --people 9")
    study(tmp_path, "new open --people 9 --steps 70")
    assert read_study(tmp_path) == Study(people=9, steps=70)
    with pytest.raises(SystemExit, match="differs in people"):
        study(tmp_path, "new open")


def test_the_papers_splits(tmp_path):
    for number in range(526):
        (tmp_path / f"{number:04}").mkdir()
        (tmp_path / f"{number:04}/{number:04}.obj").touch()
    paper = replace(CONFIGS["paper"], train=f"thuman:{tmp_path}", test=f"thuman:{tmp_path}")
    spans = [(entries[0].name, entries[-1].name) for entries in splits(paper, tmp_path).values()]
    assert spans == [("0000", "0499"), ("0500", "0504"), ("0505", "0525")]
    with pytest.raises(HiloError, match="fewer --people"):
        splits(replace(paper, people=521), tmp_path)
    with pytest.raises(HiloError, match="No scans"):
        splits(replace(paper, test=f"cape:{tmp_path}"), tmp_path)


def test_a_generated_person_can_have_a_licensed_body(data, tmp_path):
    entry, licensed = splits(Study(), data)["test"][0], read_smplx(write_smplx(tmp_path / "model.npz"))
    ours, theirs = (entry.load(model, None, random_of(entry)) for model in (open_body(), licensed))
    assert theirs.model is licensed and chamfer(theirs.body(theirs.params), ours.body(ours.params)) < 0.5
