import csv

import numpy as np
import pytest
from PIL import Image, ImageOps

from hilo_core import HiloError
from hilo_core.photo.finding import find_person
from hilo_core.photo.region import Region

LIMBS = [11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]


def in_photo(person, pixels):
    """Pixels of `person.image` as pixels of the whole photo, by way of the two cameras."""
    origins, directions = person.camera.rays(pixels)
    return person.photo_camera.project(origins + directions)


def limbs(person):
    return in_photo(person, person.body.pixels[LIMBS])


def distance(first, second):
    return np.linalg.norm(first - second, axis=1).mean()


@pytest.fixture
def find(tmp_path):
    def find(image, number=1, mask=None, name="photo.bmp"):
        image.save(tmp_path / name)
        if mask is not None:
            mask.save(tmp_path / "mask.png")
        return find_person(tmp_path / name, number, None if mask is None else tmp_path / "mask.png")

    return find


@pytest.fixture(scope="module")
def clean(portrait, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "photo.bmp"
    portrait.save(path)
    return find_person(path)


@pytest.fixture(scope="module")
def pair(portrait):
    """The person at two thirds of their size, and on their right at full size."""
    image = Image.new("RGB", (1100, 846), "white")
    image.paste(portrait.resize((376, 564)), (0, 200))
    image.paste(portrait, (500, 0))
    return image


@pytest.fixture(scope="module")
def outline(clean, portrait):
    mask = Image.new("L", portrait.size)
    mask.paste(Image.fromarray(clean.rough_mask), tuple(in_photo(clean, np.zeros(2)).round().astype(int)))
    return mask


@pytest.mark.parametrize("half_side", [20, 90])
def test_a_region_cuts_what_it_says(half_side):
    ramp = np.dstack([*np.meshgrid(np.arange(300) + 0.5, np.arange(300) + 0.5), np.zeros((300, 300))])
    region = Region(np.array([140.0, 160.0]), half_side * np.array([0.6, -0.8]))
    places = ramp[:32, :32, :2] / 32
    assert np.allclose(region.cut(ramp, 32)[..., :2], region.to_pixels(places), atol=0.15)
    assert np.allclose(region.to_places(region.to_pixels(places)), places)


def test_a_person_in_plain_view(clean):
    assert (clean.count, clean.warnings, clean.given_mask) == (1, (), None)
    assert clean.image.shape[1::-1] == clean.rough_mask.shape[::-1] == clean.camera.size
    for part, own, bodys in ((clean.left_hand, 0, 15), (clean.right_hand, 0, 16), (clean.face, 1, 0)):
        assert np.linalg.norm(part.pixels[own] - clean.body.pixels[bodys]) < 20
    for part in (clean.body, clean.left_hand, clean.face):  # View axes: x runs with the pixels and y against them.
        assert np.corrcoef(part.points[:, 0], part.pixels[:, 0])[0, 1] > 0.7
        assert np.corrcoef(part.points[:, 1], part.pixels[:, 1])[0, 1] < -0.7
    assert clean.face.points[1, 2] > 0.02  # The nose points at the camera.


def test_the_same_photo_gives_the_same_landmarks(find, portrait, clean):
    assert np.array_equal(find(portrait).body.pixels, clean.body.pixels)


def test_compression_hardly_moves_the_landmarks(find, portrait, clean):
    assert distance(limbs(find(portrait, name="photo.jpg")), limbs(clean)) < 4


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_person_lying_or_upside_down(find, portrait, clean, quarters):
    expected, (width, height) = limbs(clean), portrait.size
    for _ in range(quarters):
        expected, width, height = np.c_[expected[:, 1], width - expected[:, 0]], height, width
    assert distance(limbs(find(portrait.rotate(90 * quarters, expand=True))), expected) < 6


def test_a_small_person_in_the_corner_of_a_large_frame(find, portrait, clean):
    frame = Image.new("RGB", (7000, 5000), "grey")
    frame.paste(portrait, (6300, 100))
    person = find(frame, name="photo.jpg")
    assert person.photo_camera.size == frame.size
    assert distance(limbs(person), limbs(clean) + (6300, 100)) < 20  # Other surroundings shift them a little.


def test_a_large_person_is_reduced(find, portrait, clean):
    person = find(portrait.resize((564 * 5, 846 * 5)))
    assert max(person.image.shape) <= 3072
    assert distance(limbs(person) / 5, limbs(clean)) < 6


def test_people_are_counted_and_ordered_by_size(find, pair):
    first, second = find(pair), find(pair, 2)
    assert first.count == second.count == 2
    assert limbs(second)[:, 0].max() < 500 < limbs(first)[:, 0].min()
    assert "2 people" in first.warnings[0]
    with pytest.raises(HiloError, match="only 2"):
        find(pair, 3)


def test_a_mask_of_another_size_picks_and_outlines_the_person(find, pair, outline):
    mask = Image.new("L", pair.size)
    mask.paste(outline.resize((376, 564)), (0, 200))
    person = find(pair, mask=mask.resize((400, 400)))
    given, rough = person.given_mask > 127, person.rough_mask > 127
    assert limbs(person)[:, 0].max() < 500
    assert (given & rough).sum() / (given | rough).sum() > 0.85


@pytest.mark.parametrize("change", [lambda value: 255 - value, lambda value: 255])
def test_an_inverted_or_blank_mask_is_refused(find, portrait, outline, change):
    with pytest.raises(HiloError, match="mask"):
        find(portrait, mask=outline.point(change))


def test_a_cut_out_is_its_own_mask_but_a_transparent_border_is_not(find, portrait, outline):
    assert find(Image.merge("RGBA", (*portrait.split(), outline)), name="photo.png").given_mask is not None
    assert find(portrait.convert("RGBA").crop((-40, -40, 604, 886)), name="photo.png").given_mask is None


def test_a_small_person_gets_a_note(find, portrait):
    assert "detail will be low" in find(portrait.reduce(2)).warnings[-1]


def test_a_body_cut_off_gets_a_warning(data):
    assert "cuts off the legs" in find_person(data / "photos" / "shapy-img_07.jpg").warnings[0]


@pytest.mark.parametrize("bottom", [0.4, 0.5])
def test_a_head_alone_is_refused(find, data, bottom):
    image = Image.open(next((data / "photos").glob("expose-man*")))
    with pytest.raises(HiloError, match="head"):
        find(image.crop((image.width * 0.3, 0, image.width * 0.7, image.height * bottom)))


@pytest.mark.parametrize("name", ["icon-8da7", "pixie-woman-in-white", "shapy-img_07", "shapy-img_17"])
def test_portraits_are_refused_down_to_the_chest_and_taken_to_the_waist(find, data, name):
    person = find_person(next((data / "photos").glob(name + "*")))
    middle, face = person.face.pixels.mean(0), np.ptp(person.face.pixels, axis=0).max()

    def portrait(side, above, below):
        box = np.r_[middle - (side * face, above * face), middle + (side * face, below * face)]
        return ImageOps.scale(Image.fromarray(person.image).crop(box.astype(int).tolist()), 150 / face)

    for framing in ((0.8, 1, 0.75), (1.3, 1, 1.3), (1, 1.9, 1.1)):
        with pytest.raises(HiloError, match="little more than a head"):
            find(portrait(*framing))
    assert any("cuts off" in warning for warning in find(portrait(1.7, 1, 3.4)).warnings)


def test_no_face_from_behind(data):
    assert find_person(next((data / "photos").glob("pixie-pexels-nathan*"))).face is None


def test_whole_people_are_found_and_empty_photos_refused(data):
    rows = list(csv.DictReader((data / "photos" / "index.csv").read_text().splitlines()))
    for row in rows:
        if row["kind"] == "full":
            assert not any("cuts off" in warning for warning in find_person(data / "photos" / row["file"]).warnings)
        elif row["kind"] == "none":
            with pytest.raises(HiloError, match="no person found"):
                find_person(data / "photos" / row["file"])


@pytest.mark.parametrize("size", [(1, 1), (9000, 1), (3, 500)])
def test_a_sliver_shows_nobody(find, size):
    with pytest.raises(HiloError, match="no person found"):
        find(Image.new("RGB", size))


def test_a_person_whom_the_detector_misses_is_found_in_the_middle(find, portrait, monkeypatch):
    monkeypatch.setattr("hilo_core.photo.people.PeopleSearch._detect", lambda *_: [])
    assert find(portrait).count == 1
