import io
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from hilo_core.motion.bvh import read_bvh
from hilo_core.motion.retarget import retarget
from training.__main__ import main
from training.assets import sources
from training.people.obj import read_obj
from training.people.wardrobe import _read_mhclo, catalogue, texture

MOTION = "HIERARCHY\nMOTION\nFrames: 2\nFrame Time: 0.04\n1 2 3\n4 5 6\n"
KNEELING = ",".join("-1.5708" if column == 3 + 3 * 3 else "0" for column in range(117))  # The left knee is joint 3.
TOP = {
    "metadata": {"license": {"author": "someone", "license": "CC BY"}, "deleteVerts": [0, 1, 0, 1]},
    "materials": [{"mapDiffuse": "textures/top.png"}],
    "vertices": [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0],
    "uvs": [[0, 0, 1, 0, 1, 1, 0, 1]],
    "faces": [43, 0, 1, 2, 3, 0, 3, 2, 1, 0, 9, 9, 9, 9]
    + [0, 1, 2, 3],  # A quad with all but colours; a bare triangle.
    "ref_vIdxs": [[5, 6, 7]] * 4,
    "weights": [[0.5, 0.25, 0.25]] * 4,
    "offsets": [[0, 0, -0.1]] * 4,
}


def picture(kind, size=8):
    Image.new("RGB", (size, 8), (200, 30, 30)).save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.fixture
def server(tmp_path):
    """Serves a few files in each source's layout. Its `asked` lists the paths requested."""
    root, asked = tmp_path / "served", []
    archives = {
        sources.SYSTEM: {
            "data/3dobjs/base.obj": "v 0 0 0",
            "data/clothes/shoes01/shoes01.mhclo": "obj_file shoes01.obj",
            "data/skins/old_male/old_male.mhmat": "diffuseTexture skin.png",
            "data/skins/old_male/skin.png": picture("PNG", 2048),
            "data/skins/old_male/pointer.png": "version 1",
            "data/skins/../../../../escaped.obj": "",
        },
        sources.WEB_WARDROBE: {
            "public/data/proxies/clothes/TubeTop/TubeTop.json": json.dumps(TOP),
            "public/data/proxies/clothes/TubeTop/textures/top.png": picture("PNG"),
        },
        sources.COMMUNITY: {
            "clothes/Crude_gown/crudegown.mhclo": "",
            "clothes/Not_Free/dress.mhclo": "",
            "poses/sitting.bvh": MOTION,
        },
        sources.SYSTEM_POSES: {"base/poses/sit01.bvh": MOTION},
        sources.DANCES: {"train_data_bvh/salsa/01.bvh": MOTION},
        sources.ACTIONS: {"data/cmu_mocap/test/walking_extra/walking_6.txt": KNEELING},
    }
    for (repository, commit), files in archives.items():
        (folder := root / "github.com" / repository / "archive").mkdir(parents=True)
        with zipfile.ZipFile(folder / f"{commit}.zip", "w") as archive:
            for name, data in files.items():
                archive.writestr(f"top-{commit}/{name}", data)
    (backdrop := root / next(iter(sources.BACKDROPS.values()))).parent.mkdir(parents=True)
    backdrop.write_bytes(picture("JPEG"))

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        running.root, running.asked = root, asked
        yield running
        running.shutdown()


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    mirror = f"http://127.0.0.1:{server.server_port}/"
    return lambda: main(["--assets", str(tmp_path / "assets"), "fetch", "--mirror", mirror])


def test_the_generator_reads_what_is_fetched(fetch, tmp_path, capsys):
    fetch()
    assets = tmp_path / "assets"
    kinds = {kind: paths for kind, paths in catalogue(assets, "train").items() if paths}
    assert {kind: [path.stem for path in paths] for kind, paths in kinds.items()} == {
        "shoes": ["shoes01"],
        "top": ["TubeTop"],
        "dress": ["crudegown"],
    }
    [top] = kinds["top"]
    settings, rows, hidden = _read_mhclo(top)
    assert rows.tolist() == [[5, 6, 7, 0.5, 0.25, 0.25, 0, 0, -0.1]] * 4 and np.flatnonzero(hidden).tolist() == [1, 3]
    mesh = read_obj(top.with_name(settings["obj_file"]))
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [1, 2, 3]] and mesh.uvs[0].tolist() == [[0, 1], [1, 1], [1, 0]]
    for material in (top.with_name(settings["material"]), *assets.rglob("old_male.mhmat")):
        assert np.abs(texture(material)[0, 0] - np.array([200, 30, 30, 255])).max() < 5
    assert (assets / "poses/cmu-dance-martial/salsa_01.bvh").read_text() == MOTION
    clip = read_bvh(assets / "poses/cmu-actions/walking_extra_test_6.bvh")
    knee, ankle = (clip.positions[0, clip.names.index(name)] for name in ("LeftLeg", "LeftFoot"))
    assert np.allclose(ankle - knee, (2.49, 0, -6.85), atol=0.01) and retarget(clip)[0].shape == (1, 55, 3)
    for still in ("sitting.bvh", "system/sit01.bvh"):
        assert (assets / "poses/makehuman-poses" / still).read_text().endswith("Frames: 1\nFrame Time: 0.04\n1 2 3\n")
    assert not [*tmp_path.rglob("escaped.obj"), *assets.rglob("Not_Free")]
    notes = capsys.readouterr().err
    assert all(words in notes for words in ("pointer.png is not a picture", "clothes/Coat is not", "The backdrop"))


@pytest.mark.parametrize(
    "spoil, words", [(lambda p: p.unlink(), "status 404"), (lambda p: p.write_text("?"), "damaged")]
)
def test_a_failed_fetch_says_why_and_goes_on_later(fetch, server, spoil, words):
    [archive] = server.root.rglob(f"{sources.ACTIONS[1]}.zip")
    kept = archive.read_bytes()
    spoil(archive)
    with pytest.raises(SystemExit, match=words):
        fetch()
    archive.write_bytes(kept)
    server.asked.clear()
    fetch()
    assert [path.rpartition("/")[2] for path in server.asked if path.endswith(".zip")] == [archive.name]


def test_someones_own_assets_are_not_written_over(fetch, server, tmp_path):
    (tmp_path / "assets/wardrobe").mkdir(parents=True)
    with pytest.raises(SystemExit, match="already holds"):
        fetch()
    assert not server.asked
