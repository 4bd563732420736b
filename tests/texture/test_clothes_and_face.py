from dataclasses import replace

import cv2
import numpy as np
import pytest
from baked_body import BACK, POINTS, X, Y, Z, baked, near, read
from painted_body import COLOURS, HEM, PRINT, materials, photographed, plain

from hilo_core.avatar.texture.colours import could_be_skin
from hilo_core.cues.maps import PARTS

SKIN, TOP, BOTTOM = map(PARTS.index, ("skin", "top", "bottom"))
FACE = (np.abs(X) < 0.06) & (Y > 0.56) & (Y < 0.69) & (Z > 0.11)


def painted(where, colour):
    return lambda points: np.where(where(*points.T)[:, None], colour, plain(points))


def one_piece(points):
    return np.where(materials(points) == BOTTOM, TOP, materials(points))


def test_the_back_of_an_open_jacket_has_no_band_of_the_shirt_under_it():
    shirt = painted(
        lambda x, y, z: (z > -0.02) & (y > HEM) & (np.abs(x) < np.where(y < 0.25, 0.2, 0.05)) & (y < 0.5), 240
    )
    assert near(read(baked(photographed(shirt)).colour)[BACK], COLOURS["top"]).mean() > 0.97


@pytest.mark.parametrize("rows", [672, 345], ids=["whole", "to the hips"])
def test_trousers_that_were_taken_for_the_top_keep_their_colour_behind(rows):
    colours = read(baked(photographed(rows=rows, labelled=one_piece)).colour)
    assert near(colours[(Y < -0.1) & (Y > -0.7) & (Z < 0.01)], COLOURS["bottom"]).mean() > 0.97
    assert near(colours[BACK], COLOURS["top"]).mean() > 0.97


def test_a_plaid_is_whole_on_the_back():
    def plaid(points):
        lines = (points[:, :2] % 0.06 < 0.02).sum(1) * (materials(points) == BOTTOM)
        return plain(points) + 55 * lines[:, None]

    thighs = (Y < -0.2) & (Y > -0.4) & (Z < -0.01)
    assert np.corrcoef(read(baked(photographed(plaid)).colour)[thighs, 0], plaid(POINTS)[thighs, 0])[0, 1] > 0.6


def test_a_bag_over_one_bare_arm_gives_it_no_sleeve():
    def bag(x, y, z):
        return (x < -0.46) & (x > -0.52)

    fit = photographed(painted(bag, COLOURS["top"]), labelled=lambda p: np.where(bag(*p.T), TOP, materials(p)))
    assert near(read(baked(fit).colour)[bag(X, Y, Z)], COLOURS["skin"]).mean() > 0.9


def test_a_mark_on_the_seen_side_of_a_shoe_comes_on_its_other_side():
    def stripe(x, y, z):
        return (y < -0.885) & (np.abs(z - 0.09) < 0.02)

    colours = read(baked(photographed(painted(stripe, PRINT), yaw=70, error=0)).colour)
    far_side = stripe(X, Y, Z) & (np.abs(Z - 0.09) < 0.01) & (Y > -0.92) & (X < -0.165)
    assert (colours[far_side, 2] < 130).mean() > 0.7


def test_a_hard_shadow_on_one_cheek_is_mended_from_the_other():
    def cheek(x, y, z):
        return (np.hypot(x - 0.042, y - 0.615) < 0.018) & (z > 0.08)

    colours = read(baked(photographed(painted(cheek, (70, 60, 80)), error=0)).colour)
    assert near(colours[cheek(X, Y, Z)], COLOURS["skin"]).mean() > 0.9


def test_a_beard_stays():
    def chin(x, y, z):
        return (y > 0.535) & (y < 0.575) & (z > 0.09)

    colours = read(baked(photographed(painted(chin, COLOURS["hair"]), error=0)).colour)
    assert (colours[FACE & (Y < 0.568) & (np.abs(X) < 0.03)].max(1) < 110).mean() > 0.9


def test_eyes_behind_a_hand_are_drawn():
    fit = photographed(error=0)
    eyes = fit.person.face.pixels[[33, 263, 9, 6]]
    hand = replace(fit.person.face, pixels=eyes)
    seen, hidden = (
        read(baked(one).colour)[FACE] for one in (fit, replace(fit, person=replace(fit.person, left_hand=hand)))
    )
    assert (seen.max(1) < 120).mean() < 0.005 < (hidden.max(1) < 120).mean()


def test_from_behind_the_forehead_and_the_cheeks_are_skin():
    def bob(x, y, z):
        return (y > 0.55) & (z < 0.06)

    hair = PARTS.index("hair")
    fit = photographed(
        painted(bob, COLOURS["hair"]), 180, 0, labelled=lambda p: np.where(bob(*p.T), hair, materials(p))
    )
    forehead, cheeks = (np.abs(X) < 0.04) & (np.abs(Y - 0.705) < 0.008), (np.abs(X) > 0.055) & (np.abs(Y - 0.62) < 0.02)
    colours = read(baked(fit).colour)[(forehead | cheeks) & (Z > 0.085)]
    assert near(colours, COLOURS["skin"], 45).mean() > 0.9


def test_a_strap_across_the_back_dresses_the_chest():
    def labelled(points):
        return np.where((materials(points) == TOP) & (np.abs(points[:, 1] - 0.26) > 0.02), SKIN, materials(points))

    fit = photographed(lambda points: np.array(list(COLOURS.values()))[labelled(points)], 180, 0, labelled=labelled)
    chest = (np.abs(X) < 0.12) & (np.abs(Y - 0.33) < 0.03) & (Z > 0.06)
    assert near(read(baked(fit).colour)[chest], COLOURS["top"]).mean() > 0.9


def test_skin_of_every_tone_passes_and_dyes_do_not():
    skins = [(245, 225, 215), (215, 165, 135), (190, 80, 40), (110, 70, 50), (70, 30, 10), (48, 30, 24), (90, 65, 85)]
    others = [(150, 30, 35), (250, 100, 110), (140, 180, 230), (30, 33, 30)]
    colours = np.array([*skins, *others], np.uint8)
    assert could_be_skin(colours).tolist() == [True] * len(skins) + [False] * len(others)
    assert could_be_skin(cv2.cvtColor(colours[None], cv2.COLOR_RGB2GRAY).T.repeat(3, 1)).all()
