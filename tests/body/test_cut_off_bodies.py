from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hilo_core import Settings, pipeline
from hilo_core.body.fitting import fit_body
from hilo_core.body.skeleton import JOINT
from hilo_core.photo.framing import with_whole_legs

EXAMPLE = Path(__file__).parents[2] / "examples" / "person.png"


@pytest.fixture(scope="module")
def to_the_thighs(tmp_path_factory):
    image, path = Image.open(EXAMPLE), tmp_path_factory.mktemp("cut") / "cut.png"
    image.crop((0, 0, image.width, int(0.58 * image.height))).save(path)
    return pipeline.fit(path)


def test_legs_beyond_the_frame_stand_straight(to_the_thighs):
    assert np.abs(to_the_thighs.params.pose[[JOINT["left_knee"], JOINT["right_knee"]], 0]).max() < np.radians(8)


@pytest.mark.parametrize("painted", [False, True])
def test_legs_beyond_the_frame_are_as_thick_as_the_bodys(to_the_thighs, painted):
    fit = to_the_thighs.with_mask(to_the_thighs.mask) if painted else to_the_thighs
    body, field = fit.body.surface, pipeline.build(fit, Settings(quality="draft")).field
    heights = fit.model.template[:, 1]
    shins = (heights < -0.5) & (heights > -0.75)
    assert (field.occupancy((body.vertices - 0.006 * body.normals)[shins]) > 0.5).mean() > 0.95
    assert (field.occupancy((body.vertices + 0.05 * body.normals)[shins]) < 0.5).mean() > 0.85


def test_face_landmarks_on_the_background_are_dropped(example_fit):
    person, cues = example_fit.person, example_fit.cues
    beside = replace(person.face, pixels=person.face.pixels + (np.ptp(person.face.pixels[:, 0]), 0))
    assert fit_body(replace(person, face=beside), cues).person.face is None
    assert fit_body(person, cues).person.face is not None


@pytest.mark.parametrize("visibility", [0.2, 0.9])
def test_legs_that_were_squeezed_into_the_frame_are_let_out_unless_they_are_seen(example_fit, visibility):
    body = example_fit.person.body
    pixels, hips = body.pixels.copy(), body.pixels[23:25, 1].mean()
    pixels[25:, 1] = hips + 0.4 * (pixels[25:, 1] - hips)
    squeezed = replace(body, pixels=pixels, visibility=np.r_[body.visibility[:25], np.full(8, visibility)])
    mended = with_whole_legs(squeezed, (example_fit.person.camera.size[0], int(pixels[:, 1].max())))
    assert (mended.pixels[27:29, 1] > pixels[:, 1].max()).tolist() == [visibility < 0.5] * 2
