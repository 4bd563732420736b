"""Set Up with stand-ins for pip and for the worker's answers, since the real ones download 2 GB."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import bpy
import pytest


@pytest.fixture(autouse=True)
def own_folder(hilo, tmp_path):
    hilo.install.environment.preferences().folder = str(tmp_path / "studio")
    yield
    bpy.context.preferences.system.use_online_access = True


@pytest.fixture
def machine(hilo, tmp_path, monkeypatch):
    """Records the installers' commands and the worker's tasks. Those that hold a word of `failing` fail."""
    packages, environment = hilo.install.packages, hilo.install.environment
    machine = SimpleNamespace(calls=[], failing=[], folder=tmp_path / "studio", state=environment.state)

    def call(text):
        machine.calls.append(text)
        yield "Working", 0.5
        if any(word in text for word in machine.failing):
            raise hilo.errors.Failure("It failed.")

    def run(command, *_):
        environment.own_python().parent.mkdir(parents=True, exist_ok=True)
        environment.own_python().touch()
        return call(" ".join(command))

    def request(task, settings=None, **_):
        environment.part("models").mkdir(exist_ok=True)
        return call(f"{task} {settings}")

    machine.real_request = hilo.worker.request
    monkeypatch.delenv("HILO_PYTHON")
    monkeypatch.delenv("HILO_MODELS", raising=False)
    monkeypatch.setattr(packages, "_run", run)
    monkeypatch.setattr(packages, "free_space", lambda: 50)
    monkeypatch.setattr(hilo.worker, "request", request)
    monkeypatch.setattr(hilo.jobs, "TICK", 0)
    return machine


def made(machine, word):
    return [call for call in machine.calls if word in call]


def test_set_up_installs_fetches_and_tries_the_example(hilo, machine):
    with pytest.raises(RuntimeError, match="Press Set Up first"):
        bpy.ops.hilo.reconstruct(filepath="unused.png")
    bpy.ops.hilo.set_up()
    words = ("venv", "requirements.txt", "torch==", "py3-none-any.whl", "download", "build")
    assert len(machine.calls) == len(words) and all(word in call for word, call in zip(words, machine.calls))
    assert machine.state() == "ready" and Path(bpy.context.scene.hilo.photo).is_file()
    assert hilo.install.environment.variables()["HILO_MODELS"] == str(machine.folder / "hilo-models")


def test_pypi_stands_in_for_pytorchs_index_and_the_cpu_for_the_gpu(hilo, machine):
    machine.failing = ["--index-url", "'auto'"]
    bpy.ops.hilo.set_up()
    assert ["--index-url" in call for call in made(machine, "torch==")] == [True, False]
    assert bpy.context.scene.hilo.settings()["device"] == "cpu"
    assert [level for level, _ in hilo.jobs.notes] == ["WARNING", "WARNING", "INFO"]


def test_a_repeat_does_only_what_is_left(machine):
    machine.failing = ["download None"]
    with pytest.raises(RuntimeError, match="It failed"):
        bpy.ops.hilo.set_up()
    assert machine.state() == "untested"
    machine.failing = []
    bpy.ops.hilo.set_up()
    assert machine.state() == "ready" and len(made(machine, "torch==")) == 1


@pytest.mark.parametrize(
    "change, installs", [({"core": "older"}, 1), ({"libraries": "older"}, 2), ({"base": "gone"}, 2)]
)
def test_the_first_job_after_an_upgrade_rebuilds_and_keeps_the_models(hilo, machine, change, installs):
    bpy.ops.hilo.set_up()
    (model := machine.folder / "hilo-models" / "model").touch()
    hilo.install.environment.remember(**change)
    assert machine.state() == "stale" and bpy.ops.hilo.reconstruct.poll()
    with pytest.raises(hilo.errors.Failure, match="Cannot start"):  # The stand-in's Python is an empty file.
        hilo.jobs.finish(machine.real_request("download"))
    assert machine.state() == "ready" and model.exists() and len(made(machine, "torch==")) == installs


def test_an_upgrade_downloads_nothing_without_online_access(hilo, machine):
    bpy.ops.hilo.set_up()
    hilo.install.environment.remember(libraries="older")
    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(hilo.errors.Failure, match="Press Set Up"):
        hilo.jobs.finish(machine.real_request("download"))
    assert len(made(machine, "torch==")) == 1


def test_two_blenders_take_turns_at_an_upgrade(hilo, machine):
    bpy.ops.hilo.set_up()
    hilo.install.environment.remember(libraries="older")
    first, second = hilo.install.packages.refresh(), hilo.install.packages.refresh()
    assert next(first)[0] == "Working" and next(second)[0].startswith("Waiting")
    hilo.jobs.finish(first)
    hilo.jobs.finish(second)
    assert machine.state() == "ready" and len(made(machine, "torch==")) == 2


def test_remove_deletes_only_what_set_up_made(machine):
    bpy.ops.hilo.set_up()
    (machine.folder / "models/theirs").mkdir(parents=True)
    for link in ("hilo-temp", "hilo-env/link"):
        (machine.folder / link).symlink_to(machine.folder / "models")
    bpy.ops.hilo.remove()
    assert os.listdir(machine.folder) == ["models"] and machine.state() == "missing"
    assert (machine.folder / "models/theirs").exists()


def test_refusals_come_before_any_download(hilo, machine, monkeypatch):
    monkeypatch.setattr(hilo.install.packages, "free_space", lambda: 0.4)
    with pytest.raises(RuntimeError, match="0.4 GB is free"):
        bpy.ops.hilo.set_up()
    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(RuntimeError, match="online access is off"):
        bpy.ops.hilo.set_up()
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    with pytest.raises(RuntimeError, match="Apple Silicon"):
        bpy.ops.hilo.set_up()
    assert machine.calls == []


@pytest.mark.parametrize(
    "system, gpu, indexes",
    [
        ("win32", False, ["cpu", None]),
        ("win32", True, ["cu130", None]),
        ("linux", True, [None]),
        ("darwin", True, [None]),
    ],
)
def test_each_system_gets_its_build_of_torch(hilo, monkeypatch, system, gpu, indexes):
    monkeypatch.setattr(hilo.install.system, "sys", SimpleNamespace(platform=system))
    assert [build.index for build in hilo.install.system.builds(gpu)] == indexes


def test_windows_without_the_runtime_borrows_blenders(hilo, machine, tmp_path, monkeypatch):
    (tmp_path / "blender.crt").mkdir()
    (tmp_path / "blender.crt" / "msvcp140.dll").touch()
    (packages := machine.folder / "hilo-env/Lib/site-packages").mkdir(parents=True)
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    monkeypatch.setattr(os, "add_dll_directory", machine.calls.append, raising=False)
    hilo.install.packages._lend_runtime(tmp_path / "blender.exe")
    exec((packages / "hilo-runtime.pth").read_text())
    assert os.listdir(machine.calls[0]) == ["msvcp140.dll"]


def test_an_installer_reports_progress_and_its_failure_names_the_log(hilo):
    script = "import sys, time; print('Progress 5 of 10', flush=True); time.sleep(0.5); sys.exit('no route')"
    shares = set()
    with pytest.raises(hilo.errors.Failure, match=r"Check the cable\. The log is .*setup\.log"):
        for _, share in hilo.install.packages._run([sys.executable, "-c", script], "Check the cable."):
            shares.add(share)
            hilo.jobs.time.sleep(0.01)
    assert 0.4 in shares and "no route" in hilo.install.environment.log("setup").read_text()


def test_without_online_access_the_worker_downloads_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("HILO_MODELS", str(tmp_path / "models"))
    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(RuntimeError, match="online access is turned off"):
        bpy.ops.hilo.set_up()
    assert not (tmp_path / "models").exists()
