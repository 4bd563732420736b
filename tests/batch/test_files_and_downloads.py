import errno
import hashlib
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from hilo_core import HiloError, downloads
from hilo_core.files import whole_file


def test_a_file_appears_with_its_companions_when_it_is_whole(tmp_path):
    with whole_file(tmp_path / "new" / "a.usd") as draft:
        draft.write_text("model")
        (draft.parent / "textures").mkdir()
        (draft.parent / "textures" / "a.png").write_text("texture")
        assert not (tmp_path / "new" / "a.usd").exists()
    assert sorted(os.listdir(tmp_path / "new")) == ["a.usd", "textures"]
    assert (tmp_path / "new" / "textures" / "a.png").read_text() == "texture"


def test_a_full_disk_keeps_the_old_file(tmp_path):
    (tmp_path / "a.glb").write_text("old")
    with pytest.raises(HiloError, match="No space left"), whole_file(tmp_path / "a.glb") as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_output_that_cannot_be_replaced(tmp_path):
    (tmp_path / "a.glb").mkdir()  # On Linux, the nearest thing to a file that another program has locked.
    with pytest.raises(HiloError, match="Cannot write"), whole_file(tmp_path / "a.glb") as draft:
        draft.write_text("model")
    assert os.listdir(tmp_path) == ["a.glb"]


@pytest.fixture
def source(tmp_path, monkeypatch):
    """Serves a tiny pose model, and counts the downloads."""

    def fetch(scratch):
        fetch.calls += 1
        time.sleep(0.05)
        (scratch / "pose.bin").write_bytes(fetch.content)

    fetch.calls, fetch.content = 0, b"model"
    monkeypatch.setenv("HILO_MODELS", str(tmp_path))
    monkeypatch.setattr(downloads, "MODELS", {"pose": ("pose.bin", hashlib.sha256(b"model").hexdigest())})
    monkeypatch.setattr(downloads, "_fetch_mediapipe", fetch)
    return fetch


def test_processes_with_one_folder_share_one_download(tmp_path):
    script = """
import hashlib, time
from hilo_core import downloads

def fetch(scratch):
    print("fetched")
    time.sleep(0.5)
    (scratch / "pose.bin").write_bytes(b"model")

downloads.MODELS, downloads._fetch_mediapipe = {"pose": ("pose.bin", hashlib.sha256(b"model").hexdigest())}, fetch
print(downloads.model_path("pose").read_text())
"""
    options = {"env": os.environ | {"HILO_MODELS": str(tmp_path)}, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(3)]
    assert sorted("".join(process.communicate()[0] for process in processes).split()) == ["fetched"] + 3 * ["model"]


def test_a_damaged_model_is_fetched_again(source):
    downloads.model_path("pose").write_bytes(b"mode1")
    assert downloads.model_path("pose").read_bytes() == b"model"


def test_a_download_with_the_wrong_checksum_is_not_kept(source, tmp_path):
    source.content = b"other"
    with pytest.raises(HiloError, match="damaged"):
        downloads.model_path("pose")
    assert not list(tmp_path.rglob("*.bin"))


def test_offline_mode_fetches_nothing(source, monkeypatch):
    monkeypatch.setenv("HILO_OFFLINE", "1")
    with pytest.raises(HiloError, match="online access"):
        downloads.model_path("pose")
    assert source.calls == 0


@pytest.fixture
def refusing_server():
    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_no_network_at_first_use(tmp_path, monkeypatch, refusing_server):
    monkeypatch.setenv("HILO_MODELS", str(tmp_path))
    monkeypatch.setenv("HF_ENDPOINT", refusing_server)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    result = subprocess.run([sys.executable, "-m", "hilo_core", "download"], capture_output=True, text=True)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and result.stderr.startswith("Cannot download")
    with pytest.raises(HiloError, match="Cannot download the landmark models"):
        downloads.model_path("pose")
