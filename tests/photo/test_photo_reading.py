import io
import math
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from hilo_core import HiloError
from hilo_core.photo.lens import focal_pixels
from hilo_core.photo.reading import read_mask, read_photo

Tag = ExifTags.Base
CLEAN = cv2.resize(np.random.default_rng(0).integers(30, 225, (4, 3, 3), dtype=np.uint8), (96, 128))
FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP"]
# What a camera stores, for each value of the orientation tag.
STORED = {
    1: CLEAN,
    2: CLEAN[:, ::-1],
    3: CLEAN[::-1, ::-1],
    4: CLEAN[::-1],
    5: CLEAN.swapaxes(0, 1),
    6: np.rot90(CLEAN),
    7: CLEAN[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(CLEAN, -1),
}
# Red, green and blue in XYZ under D50, as columns.
SRGB = [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]]
DISPLAY_P3 = [[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]]
ADOBE_RGB = [[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]]


@pytest.fixture
def saved(tmp_path):
    def save(image, format="PNG", name="photo", **options):
        image = Image.fromarray(np.ascontiguousarray(image)) if isinstance(image, np.ndarray) else image
        image.save(tmp_path / name, format, **({"quality": 95} if format not in ("TIFF", "PNG") else {}), **options)
        return tmp_path / name

    return save


def error_of(path, expected=CLEAN):
    image = read_photo(path).image
    assert image.dtype == np.uint8
    return np.abs(image.astype(float) - expected).mean()


def rgb_profile(primaries, gamma):
    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))

    curve = b"curv\0\0\0\0" + struct.pack(">IHH", 1, round(gamma * 256), 0)
    white = xyz([0.9642, 1, 0.8249])
    tags = {b"wtpt": white} | {colour + b"TRC": curve for colour in (b"r", b"g", b"b")}
    tags |= {colour + b"XYZ": xyz(column) for colour, column in zip((b"r", b"g", b"b"), np.transpose(primaries))}
    table, body = struct.pack(">I", len(tags)), b""
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(tag))
        body += tag
    header = struct.pack(
        ">I4xI12s12x4s28x12s48x", 128 + len(table + body), 0x02100000, b"mntrRGB XYZ ", b"acsp", white[8:]
    )
    return header + table + body


def png_header(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", b"")
    )


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_pixels_whatever_its_extension(saved, format):
    assert error_of(saved(CLEAN, format, "photo.JPG")) < 2


def test_progressive_jpeg(saved):
    assert error_of(saved(CLEAN, "JPEG", progressive=True)) < 2


@pytest.mark.parametrize("format", FORMATS[:-1])
@pytest.mark.parametrize("orientation", STORED)
def test_orientation_is_applied_once(saved, format, orientation):
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    path = saved(STORED[orientation], format, exif=exif.tobytes())
    assert error_of(path) < 2
    assert read_photo(path).camera.size == (96, 128)


@pytest.mark.parametrize(
    "format, mode", [*((format, "RGB") for format in FORMATS[:-1]), ("PNG", "P"), ("HEIF", "RGBA")]
)
def test_a_picture_reduced_in_strips_keeps_its_orientation_and_colours(saved, monkeypatch, format, mode):
    exif = Image.Exif()
    exif[Tag.Orientation] = 6
    image = Image.fromarray(STORED[6]).convert(mode)
    path = saved(image, format, exif=exif.tobytes(), icc_profile=rgb_profile(ADOBE_RGB, 2.2))
    whole = read_photo(path)
    monkeypatch.setattr("hilo_core.photo.reading._WORKING_PIXELS", 4000)
    monkeypatch.setattr("hilo_core.photo.reading._STRIP", 40)
    assert error_of(path, np.asarray(Image.fromarray(whole.image).reduce(2))) < 2
    assert read_photo(path).camera.size == whole.camera.size == (96, 128)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_sixteen_bits(tmp_path, suffix):
    deep = CLEAN.astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / f"colour{suffix}"), deep[..., ::-1])
    cv2.imwrite(str(tmp_path / f"grey{suffix}"), deep[..., 0])
    assert error_of(tmp_path / f"colour{suffix}") == 0
    assert error_of(tmp_path / f"grey{suffix}", CLEAN[..., :1]) == 0


def test_palette_grey_and_cmyk(saved):
    image = Image.fromarray(CLEAN)
    assert error_of(saved(image.quantize())) < 4
    assert error_of(saved(CLEAN[..., 0]), CLEAN[..., :1]) == 0
    assert error_of(saved(image.convert("CMYK"), "JPEG")) < 2
    assert error_of(saved(image.convert("CMYK"), "TIFF")) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG", "HEIF"])
@pytest.mark.parametrize("primaries", [DISPLAY_P3, ADOBE_RGB])
def test_wide_colour_becomes_srgb(saved, primaries, format):
    linear = ((CLEAN / 255 + 0.055) / 1.055) ** 2.4
    wide = (255 * (linear @ np.linalg.solve(primaries, SRGB).T) ** (1 / 2.2)).round().astype(np.uint8)
    assert error_of(saved(wide)) > 3
    assert error_of(saved(wide, format, icc_profile=rgb_profile(primaries, 2.2))) < 2


def test_a_broken_profile_or_exif_is_passed_over(saved):
    assert error_of(saved(CLEAN, icc_profile=b"nonsense")) == 0
    assert error_of(saved(CLEAN, "JPEG", exif=b"Exif\0\0nonsense")) < 2


def test_opaque_alpha_is_no_mask(saved):
    path = saved(Image.fromarray(CLEAN).convert("RGBA"))
    assert error_of(path) == 0
    assert read_photo(path).alpha is None


def test_what_lies_under_transparent_pixels_is_forgotten(saved):
    alpha = np.zeros((128, 96, 1), np.uint8)
    alpha[20:100, 30:60] = 255
    junk = np.where(alpha, CLEAN, np.random.default_rng(1).integers(0, 256, CLEAN.shape, dtype=np.uint8))
    clean, dirty = (read_photo(saved(np.dstack([colour, alpha]))) for colour in (CLEAN, junk))
    assert np.array_equal(clean.image, dirty.image)
    assert np.array_equal(dirty.alpha, alpha[..., 0])
    assert np.array_equal(dirty.image[20:100, 30:60], CLEAN[20:100, 30:60])


@pytest.mark.parametrize("name", ["a b.png", "it's.png", "-dash.png", "写真 фото.png"])
def test_odd_names(saved, name):
    assert error_of(saved(CLEAN, name=name)) == 0


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "is empty"),
        (b"not a picture", "is not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is not a JPEG"),
        (png_header(16_000, 16_000), "250 megapixels"),
        (png_header(60_000, 60_000), "250 megapixels"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    (tmp_path / "photo.jpg").write_bytes(content)
    with pytest.raises(HiloError, match=cause):
        read_photo(tmp_path / "photo.jpg")


def test_a_missing_file(tmp_path):
    with pytest.raises(HiloError, match="Cannot read .*gone.jpg"):
        read_photo(tmp_path / "gone.jpg")


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=8, derandomize=True, deadline=None)
@given(share=st.floats(0, 0.9))
def test_a_truncated_file_is_refused(tmp_path_factory, format, share):
    whole = io.BytesIO()
    Image.fromarray(CLEAN).save(whole, format)
    path = tmp_path_factory.getbasetemp() / "truncated"
    path.write_bytes(whole.getvalue()[: int(share * whole.tell())])
    with pytest.raises(HiloError):
        read_photo(path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_200_megapixel_jpeg_is_decoded_reduced(tmp_path):
    exif = Image.Exif()
    exif[Tag.Orientation] = 6
    Image.new("RGB", (16_320, 12_240), "teal").save(tmp_path / "huge.jpg", exif=exif)
    code = (
        "import pathlib, sys; from hilo_core.photo.reading import read_photo;"
        "p = read_photo(pathlib.Path(sys.argv[1]));"
        "print(*p.camera.size, len(p.image), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    *sizes, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", code, tmp_path / "huge.jpg"]).split())
    assert sizes == [12_240, 16_320, 4080]
    assert kilobytes < 500_000


def test_masks_as_tools_save_them(saved):
    shape = CLEAN[..., 0] > 128
    white, black = shape * np.uint8(255), np.zeros(shape.shape, np.uint8)
    for image in (
        shape,
        white,
        shape.astype(np.uint8),
        np.dstack([white // 2, black, black]),
        np.dstack([CLEAN, white]),
    ):
        assert np.array_equal(read_mask(saved(image)), white)
    assert np.array_equal(read_mask(saved(shape.astype(np.uint16) * 65535)), white)
    with pytest.raises(HiloError, match="is empty"):
        read_mask(saved(black))


def test_the_lens_comes_from_exif(saved):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[Tag.FocalLengthIn35mmFilm] = 26
    assert read_photo(saved(CLEAN, "JPEG", exif=exif)).camera.focal == pytest.approx(26 / math.hypot(36, 24) * 160)


@pytest.mark.parametrize("lens", [None, 0, "wide"])
def test_the_default_lens(lens):
    assert focal_pixels((3600, 2400), {Tag.FocalLengthIn35mmFilm: lens}) == pytest.approx(5000)


def test_a_crop_keeps_the_focal_length_and_a_resize_scales_it():
    exif = {Tag.FocalLengthIn35mmFilm: 26, Tag.ExifImageWidth: 4000, Tag.ExifImageHeight: 3000}
    whole = focal_pixels((3000, 4000), exif)
    assert focal_pixels((1200, 3100), exif) == pytest.approx(whole)
    assert focal_pixels((750, 1000), exif) == pytest.approx(whole / 4)
    assert focal_pixels((3000, 3000), {Tag.FocalLengthIn35mmFilm: 26}) == pytest.approx(whole)
