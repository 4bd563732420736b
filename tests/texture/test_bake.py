from dataclasses import replace

import numpy as np
import pytest
from baked_body import BACK, MESH, POINTS, X, Y, Z, at_points, baked, near, read, uvs
from painted_body import COLOURS, HEM, PRINT, photographed, plain, printed

from hilo_core.avatar.texture.tangents import tangents
from hilo_core.body.skinning import skin
from hilo_core.cues.maps import PARTS
from hilo_core.mesh import Surface
from hilo_core.rotations import unit


@pytest.fixture(scope="module")
def textures():
    return baked(photographed())


def test_known_colours_come_back_all_round(textures):
    right = near(read(textures.colour), printed(POINTS))
    assert right[Z > 0.03].mean() > 0.94 and right[Z < 0].mean() > 0.94
    assert right[np.abs(X) > 0.68].mean() > 0.98  # Hands.
    assert right[(Y > 0.62) & (Z < 0)].mean() > 0.98  # The back of the head.
    assert right[Y < -0.88].mean() > 0.98  # Shoes.


def test_no_background_reaches_the_mesh(textures):
    red, green, blue = read(textures.colour).T
    assert (green > np.maximum(red, blue) + 15).mean() < 2e-4


def test_the_arm_is_not_printed_on_the_trunk(textures):
    belly = (np.abs(X) < 0.16) & (Y > HEM + 0.03) & (Y < 0.25) & (Z > 0.03)
    assert read(textures.guessed)[belly].mean() > 50
    assert near(read(textures.colour)[belly], COLOURS["top"]).mean() > 0.99


def test_the_print_stays_on_the_front(textures):
    colours = read(textures.colour)
    assert near(colours[(np.hypot(X, Y - 0.35) < 0.04) & (Z > 0.03)], PRINT).mean() > 0.95
    assert near(colours[BACK], COLOURS["top"], 15).all()


def test_the_hem_is_crisp_on_the_back(textures):
    colours = read(textures.colour)[(np.abs(X) < 0.1) & (np.abs(Y - HEM) < 0.05) & (Z < -0.03)]
    assert (near(colours, COLOURS["top"]) | near(colours, COLOURS["bottom"])).mean() > 0.85


def test_the_mask_tells_seen_from_guessed(textures):
    guessed = read(textures.guessed)
    assert guessed[BACK].min() == 255
    assert np.median(guessed[(np.abs(X) < 0.04) & (Y > 0.58) & (Y < 0.7) & (Z > 0.14)]) == 0


def test_a_pattern_is_carried_to_the_back():
    def striped(points):
        return (
            plain(points) * (1 - 0.5 * (near(plain(points), COLOURS["top"]) & (points[:, 1] % 0.04 < 0.014)))[:, None]
        )

    red = read(baked(photographed(striped)).colour)[BACK, 0]
    assert np.corrcoef(red, striped(POINTS)[BACK, 0])[0, 1] > 0.4


def test_side_light_is_evened_out_and_the_hue_kept():
    fit = photographed(light=lambda normals: 0.8 + 0.2 * np.tanh(4 * normals[:, :1]))
    textures = baked(fit)
    thighs = (Y > -0.4) & (Y < -0.15) & (read(textures.guessed) == 0)
    colours = read(textures.colour)[thighs]
    dark, bright = np.percentile(colours[:, 2], [10, 90])
    assert dark / bright > 0.78  # It is 0.6 in the photo.
    assert np.allclose(np.median(colours / colours[:, 2:], 0), np.divide(COLOURS["bottom"], 140), atol=0.02)


def test_a_photo_from_behind_colours_the_back():
    def numbered(points):
        on_back = (np.hypot(points[:, 0], points[:, 1] - 0.3) < 0.08) & (points[:, 2] < 0)
        return np.where(on_back[:, None], 255, printed(points))

    textures = baked(replace(photographed(numbered), back=photographed(numbered, yaw=180)))
    number = BACK & (np.hypot(X, Y - 0.3) < 0.05)
    assert near(read(textures.colour)[number], 255).all() and read(textures.guessed)[number].max() < 20


def test_a_face_that_no_photo_shows_gets_eyes_and_lips():
    colours = read(baked(photographed(yaw=180)).colour)[(np.abs(X) < 0.05) & (Y > 0.56) & (Y < 0.68) & (Z > 0.13)]
    assert near(np.median(colours, 0), COLOURS["skin"])
    assert 0.01 < (colours.max(1) < 150).mean() < 0.2


def test_long_hair_hangs_down_the_back(textures):
    def long_haired(points):
        return np.where(locks(points)[:, None], COLOURS["hair"], plain(points))

    def locks(points):
        return (np.abs(points[:, 0]) < 0.11) & (points[:, 1] > 0.4) & (points[:, 2] < 0.09)

    fit = photographed(long_haired, yaw=60)
    fit.cues.parts[near(fit.cues.image, np.array(COLOURS["hair"]), 15)] = np.eye(len(PARTS))[PARTS.index("hair")]
    nape = (np.abs(X) < 0.04) & (Y > 0.44) & (Y < 0.56) & (Z < 0)
    assert near(read(baked(fit).colour)[nape], COLOURS["hair"]).mean() > 0.95
    assert not near(read(textures.colour)[nape], COLOURS["hair"]).any()


def test_legs_outside_the_photo_do_not_wear_the_shirt():
    textures = baked(photographed(rows=280))
    colours = read(textures.colour)[Y < -0.25]
    assert read(textures.guessed)[Y < -0.25].min() == 255
    assert not near(colours, COLOURS["top"], 60).any() and colours.max(1).min() > 25


def test_an_empty_mask_gives_a_wholly_guessed_texture():
    fit = photographed()
    textures = baked(fit.with_mask(np.zeros((8, 8), np.uint8)), size=256)
    assert textures.colour.shape == (256, 256, 3) and textures.colour.min() > 20 and textures.guessed.min() == 255


def test_the_normal_map_gives_the_dense_surface_s_normals():
    fit = photographed(error=0)
    posed = Surface(skin(MESH.rest.vertices, MESH.weights, fit.body.transforms), MESH.rest.faces)
    ripples = 0.004 * np.sin(70 * posed.vertices @ (0.6, 0.8, 0))
    dense = Surface(posed.vertices + ripples[:, None] * posed.normals, posed.faces)
    x, y, z = (read(baked(fit, dense).normal) / 127.5 - 1).T[..., None]
    normals, frames = unit(at_points(posed.normals[posed.faces])), at_points(tangents(posed, uvs()))
    shaded = unit(x * frames[:, :3] + y * frames[:, 3:] * np.cross(normals, frames[:, :3]) + z * normals)
    wanted = unit(at_points(dense.normals[dense.faces]))
    before, after = (np.linalg.norm(found - wanted, axis=1)[BACK].mean() for found in (normals, shaded))
    assert after < before / 4


def test_the_normal_map_is_flat_far_from_the_dense_surface():
    fit = photographed()
    normal = baked(fit, Surface(fit.body.surface.vertices + 3, fit.body.surface.faces)).normal
    assert (normal == (128, 128, 255)).all()


def test_tangents_follow_u_and_a_mirrored_triangle_turns_the_sign():
    square = Surface(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]]), np.array([[0, 1, 2], [0, 2, 3]]))
    flat = square.vertices[square.faces][..., :2]
    assert np.allclose(tangents(square, flat), (1, 0, 0, 1))
    assert np.allclose(tangents(square, flat[..., ::-1]), (0, 1, 0, -1))
