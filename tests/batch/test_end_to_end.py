"""The real pipeline, through the doors that users take."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import igl
import numpy as np
import pytest
from PIL import ExifTags, Image

import hilo_core
from hilo_core.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "person.png"
DRAFT = hilo_core.Settings(quality="draft")


def chamfer(first, second):
    """In metres."""

    def directed(source, target):
        points, _ = source.sample(10_000, np.random.default_rng(0))
        return np.sqrt(igl.point_mesh_squared_distance(points, target.vertices, target.faces)[0]).mean()

    return (directed(first, second) + directed(second, first)) / 2


@pytest.fixture
def private_photo(tmp_path):
    """The example as a phone would save it: on its side, compressed, and with the owner's name."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Secret Name"
    path = tmp_path / "-it's 写真.JPG"
    Image.open(EXAMPLE).convert("RGB").rotate(90, expand=True).save(path, quality=92, progressive=True, exif=exif)
    return path


def test_the_same_photo_gives_the_same_avatar_without_the_network(example_avatar, monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("The network was used.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    again = hilo_core.reconstruct(str(EXAMPLE), DRAFT)
    assert np.array_equal(again.character.lods[0].rest.vertices, example_avatar.character.lods[0].rest.vertices)
    assert np.array_equal(again.character.textures.colour, example_avatar.character.textures.colour)


def test_a_phones_jpeg_gives_the_same_shape_and_colours(example_avatar, private_photo):
    other = hilo_core.reconstruct(private_photo, DRAFT)
    assert chamfer(other.surface, example_avatar.surface) < 0.01
    assert np.allclose(mean_colour(other.character), mean_colour(example_avatar.character), atol=5)


def mean_colour(character):
    size = len(character.textures.colour)
    u, v = (character.uvs[0].mean(1) * size).astype(int).T
    areas = np.linalg.norm(character.lods[0].rest.area_vectors, axis=1)
    return np.average(character.textures.colour[size - 1 - v, u], 0, areas)


@pytest.mark.parametrize(
    "name, mode, options",
    [
        ("photo.heic", "RGB", {"quality": 80, "enc_params": {"preset": "ultrafast"}}),
        ("photo.avif", "RGB", {"speed": 10}),
        ("photo.webp", "RGB", {}),
        ("cmyk.jpg", "CMYK", {"quality": 90}),
        ("grey.tif", "L", {}),
        ("palette.bmp", "P", {}),
    ],
)
def test_a_lossy_file_gives_the_same_shape(example_avatar, tmp_path, name, mode, options):
    Image.open(EXAMPLE).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, **options)
    assert chamfer(hilo_core.reconstruct(tmp_path / name, DRAFT).surface, example_avatar.surface) < 0.01


def test_a_real_batch_goes_past_a_bad_photo_and_leaks_nothing(private_photo, tmp_path, capfd):
    Image.new("RGB", (200, 200)).save(tmp_path / "black.png")
    assert main(["reconstruct", str(tmp_path), "-o", str(tmp_path / "out"), "--quality", "draft"]) == 1
    assert capfd.readouterr().err == "black.png: no person found; the photo must show a head and a trunk.\n"
    output = tmp_path / "out" / f"{private_photo.stem}.glb"
    assert output.read_bytes().startswith(b"glTF")
    assert len(json.loads(output.with_suffix(".report.json").read_text())["joints"]) == 55
    for file in filter(Path.is_file, output.parent.rglob("*")):
        assert not any(secret in file.read_bytes() for secret in (b"Secret Name", os.fsencode(tmp_path)))


def test_the_doctor_is_content():
    assert subprocess.run([sys.executable, "-m", "hilo_core", "doctor"], capture_output=True).returncode == 0


def test_a_real_batch_killed_five_times_ends_like_one_left_alone(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(3):
        Image.open(EXAMPLE).rotate(3 * number).save(tmp_path / "in" / f"{number}.png")
    command, chance = (
        [sys.executable, "-m", "hilo_core", "reconstruct", "in", "--quality", "draft", "-o"],
        random.Random(1),
    )
    start = time.monotonic()
    subprocess.run([*command, "alone"], cwd=tmp_path, check=True)
    whole = time.monotonic() - start
    for _ in range(5):
        with subprocess.Popen([*command, "killed"], cwd=tmp_path, stdout=subprocess.PIPE) as process:
            time.sleep(whole * chance.uniform(0.25, 0.55))
            process.kill()
            process.stdout.read()  # Ends only when the child, which shares it, has ended too.
    subprocess.run([*command, "killed"], cwd=tmp_path, check=True)
    alone, killed = (
        {path.relative_to(folder): path.suffix in (".glb", ".png") and path.read_bytes() for path in folder.rglob("*")}
        for folder in (tmp_path / "alone", tmp_path / "killed")
    )
    assert killed == alone and Path("2.glb") in alone
