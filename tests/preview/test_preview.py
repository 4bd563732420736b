import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import trimesh

from hilo_core.avatar.character import Textures
from hilo_core.mesh import Surface
from hilo_core.preview.render import BACKDROP, Renderer, looking_at
from hilo_core.preview.sheet import TALLEST, WIDTH, contact_sheet, sheet_row, text_row
from hilo_core.preview.views import preview

SQUARE = Surface(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]]), np.array([[0, 1, 2], [0, 2, 3]]))


def drawn(colour, normal):
    textures = Textures(colour, np.full((8, 8, 3), normal, np.uint8), np.zeros((8, 8), np.uint8))
    renderer = Renderer(SQUARE, SQUARE.vertices[SQUARE.faces][..., :2], textures)
    return renderer.draw(looking_at(np.array([0.5, 0.5, 0]), 1, (16, 16)))


def covered(image):
    return (image != BACKDROP).any(2)


def test_a_texture_s_first_row_is_at_the_top():
    colour = np.zeros((8, 8, 3), np.uint8)
    colour[:4, :4, 0] = 200
    red = drawn(colour, (128, 128, 255))[..., 0]
    assert red[:6, :6].min() > 180 and red[10:].max() == red[:, 10:].max() == 0


def test_green_in_the_normal_map_turns_the_surface_up_to_the_light():
    grey = np.full((8, 8, 3), 200, np.uint8)
    assert drawn(grey, (128, 200, 230)).mean() > drawn(grey, (128, 55, 230)).mean() + 10


def test_a_clay_preview_shows_three_sides_and_needs_no_character():
    box = trimesh.creation.box((0.6, 1.8, 0.3))
    image = preview(SimpleNamespace(surface=Surface(np.array(box.vertices), np.array(box.faces))), textured=False)
    front, side, back = (covered(view).sum() for view in np.hsplit(image, 3))
    assert front == back and abs(side / front - 0.5) < 0.02


def test_a_row_has_the_photo_six_views_and_close_ups(example_avatar):
    row = sheet_row(example_avatar, "person.png")
    pictures = row[len(text_row("person.png", example_avatar.warnings)) :]
    assert row.shape[1] == WIDTH
    assert all(covered(panel).mean() > 0.05 for panel in np.array_split(pictures, 8, 1))


def test_names_in_any_script_stay_apart_and_long_messages_wrap():
    assert (text_row("写真.jpg", []) != text_row("相片.jpg", [])).any()
    assert len(text_row("a", ["word " * 100])) > len(text_row("a", ["word"])) > len(text_row("a", []))


def test_a_long_sheet_is_shrunk_and_keeps_its_order():
    sheet = contact_sheet([np.full((400, 60, 3), shade, np.uint8) for shade in range(100)])
    assert len(sheet) <= TALLEST and (np.diff(sheet[:, 0, 0].astype(int)) >= 0).all() and sheet[-1, 0, 0] == 99


def test_joining_a_sheet_needs_no_torch():
    script = "import sys, hilo_core.preview.sheet; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
