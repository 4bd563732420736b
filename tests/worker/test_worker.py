import json
import os
import subprocess
import sys

import pytest

from hilo_core.worker.batch import parse

# A worker with tasks that behave as noisy and slow libraries do, under a Windows code page.
WORKER = """
import os, subprocess, sys, time
from hilo_core.errors import HiloError
from hilo_core.worker.__main__ import serve
from hilo_core.worker.channel import Channel

def noisy(channel, text):
    print("Python says", text)
    os.write(1, b"C says \\xff\\n")
    subprocess.run([sys.executable, "-c", "import sys; print('a child reads', repr(sys.stdin.read()))"])
    raise HiloError(text)

def slow(channel):
    channel.progress("Working", 0.5)
    time.sleep(600)

channel = Channel()
from hilo_core.worker.tasks import TASKS
TASKS.update(noisy=noisy, slow=slow, faulty=lambda channel: 1 / 0)
serve(channel)
"""


@pytest.fixture
def worker():
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", WORKER], env=legacy, **pipes) as process:
        yield process
        process.kill()


def ask(worker, task, protocol=1, **arguments):
    request = {"protocol": protocol, "task": task, "arguments": arguments}
    worker.stdin.write(json.dumps(request, ensure_ascii=False).encode() + b"\n")
    worker.stdin.flush()
    return json.loads(worker.stdout.readline())


def test_streams_are_utf8_and_prints_stay_out_of_the_protocol(worker):
    assert ask(worker, "noisy", text="写真 Ж") == {"error": "写真 Ж"}
    assert "ZeroDivisionError" in ask(worker, "faulty")["error"]
    assert "different versions" in ask(worker, "download", protocol=0)["error"]
    rest, log = worker.communicate(timeout=60)
    assert rest == b""
    assert all(line.encode() in log for line in ("Python says 写真 Ж", "C says", "a child reads ''", "Traceback"))


def test_the_worker_ends_in_mid_task_when_its_input_closes(worker):
    assert ask(worker, "slow") == {"progress": ["Working", 0.5]}
    worker.stdin.close()
    assert worker.wait(60) == 0


@pytest.mark.parametrize(
    "options, suffix",
    [
        ("-o hero.USD --engine unity", ".usd"),
        ("-o out/ --engine unreal", ".fbx"),
        ("-o out/ --engine godot", ".glb"),
        ("-o out/ --engine unity --format blend", ".blend"),
        ("-o out/", ".glb"),
    ],
)
def test_the_format_comes_from_the_option_the_suffix_or_the_engine(options, suffix):
    assert parse(["photo.jpg", *options.split()])[1] == suffix
