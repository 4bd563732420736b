"""Decodes a picture file, however it was saved, to upright 8-bit sRGB."""

import io
import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import open_heif, register_heif_opener

from ..camera import Camera
from ..errors import HiloError
from .lens import focal_pixels

MAX_PIXELS = 250_000_000
_WORKING_PIXELS = 30_000_000  # A larger picture is halved until it fits.
_STRIP = 256  # Rows.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP")  # Some of Pillow's others run programs.
_BACKDROP = (150, 150, 150)  # Behind a cut-out: unlike both black and white clothes.

register_heif_opener()
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)  # Pillow's own limit refuses phone photos.


@dataclass(frozen=True)
class Photo:
    """An upright picture and its camera."""

    image: np.ndarray  # (H, W, 3) uint8 sRGB.
    camera: Camera  # Of the picture at its full size, which is larger than `image` if that was reduced.
    alpha: np.ndarray | None = None  # (H, W) uint8, if any of it is transparent.


def read_photo(path: Path) -> Photo:
    """Read a picture. Whatever lies under transparent pixels is replaced by grey."""
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # Pillow warns of odd metadata.
            return _decode(file)
    except Image.DecompressionBombError as error:
        raise HiloError(f"{path} has more than {MAX_PIXELS // 10**6} megapixels; save a smaller copy.") from error
    except UnidentifiedImageError as error:
        what = "a JPEG, PNG, WebP, HEIC, AVIF, TIFF or BMP picture"
        raise HiloError(f"{path} is empty." if path.stat().st_size == 0 else f"{path} is not {what}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # Each decoder has its own.
        if isinstance(error, OSError) and error.filename:
            raise HiloError(f"Cannot read {path}: {error.strerror}.") from error
        raise HiloError(f"{path} is damaged or cut short.") from error


def read_mask(path: Path) -> np.ndarray:
    """A mask (H, W) uint8 from a picture's transparency or, if it has none, its brightness."""
    photo = read_photo(path)
    mask = photo.image.max(2) if photo.alpha is None else photo.alpha
    if not mask.any():
        raise HiloError(f"The mask {path} is empty; it should be white on the person.")
    return (mask * np.float32(255 / mask.max())).round().astype(np.uint8)  # Some tools write 1 for the person.


def _decode(file: BinaryIO) -> Photo:
    image: Image.Image = Image.open(file, formats=_FORMATS)
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    lens = image.getexif().get_ifd(ExifTags.IFD.Exif)
    factor = 2 ** max(0, math.ceil(math.log(width * height / _WORKING_PIXELS, 4)))
    image.draft(None, (width // factor, height // factor))  # JPEG can skip the detail as it decodes.
    remaining = round(factor * max(image.size) / max(width, height))
    if remaining > 1:
        image = _reduced(image, file, remaining)
    else:
        image.load()
        image = _in_plain_mode(image)
    ImageOps.exif_transpose(image, in_place=True)
    if (image.width > image.height) != (width > height):
        width, height = height, width
    camera = Camera((width, height), focal_pixels((width, height), lens), (width / 2, height / 2))

    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    colour = _to_srgb(image.convert(image.mode[:-1]) if alpha else image)
    if alpha is None or alpha.getextrema()[0] == 255:
        return Photo(np.asarray(colour), camera)
    cut_out = Image.composite(colour, Image.new("RGB", colour.size, _BACKDROP), alpha)
    return Photo(np.asarray(cut_out), camera, np.asarray(alpha))


def _reduced(image: Image.Image, file: BinaryIO, factor: int) -> Image.Image:
    """A large image in plain mode at 1 / `factor` of its size. Done strip by strip, so no second full copy is made."""
    if image.format == "HEIF":  # Pillow would copy libheif's.
        pixels = np.asarray(open_heif(file))
        strips = (Image.fromarray(pixels[top : top + _STRIP]) for top in range(0, len(pixels), _STRIP))
    else:
        image.load()
        boxes = ((0, top, image.width, min(top + _STRIP, image.height)) for top in range(0, image.height, _STRIP))
        strips = (image.crop(box) for box in boxes)
    small = [_in_plain_mode(strip).reduce(factor) for strip in strips]
    whole = Image.new(small[0].mode, (small[0].width, sum(strip.height for strip in small)))
    for number, strip in enumerate(small):
        whole.paste(strip, (0, number * _STRIP // factor))
    whole.info = {"icc_profile": image.info.get("icc_profile"), "exif": image.getexif().tobytes()}
    return whole


def _in_plain_mode(image: Image.Image) -> Image.Image:
    """The image with 8 bits for each of its channels: L, LA, RGB, RGBA or CMYK."""
    if image.mode[0] in "IF":  # Deep grey, which Pillow's `convert` would clip.
        grey = np.asarray(image) * 255 if image.mode == "F" else np.asarray(image) >> 8
        plain = Image.fromarray(grey.clip(0, 255).astype(np.uint8))
        plain.info = image.info
        return plain
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    mode += "A" if image.has_transparency_data else ""
    return image if image.mode == mode else image.convert(mode)


def _to_srgb(image: Image.Image) -> Image.Image:
    if embedded := image.info.get("icc_profile"):
        with suppress(
            ImageCms.PyCMSError, OSError
        ):  # Viewers, too, pass over a profile that is broken or does not fit.
            profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
            if not ImageCms.getProfileDescription(profile).startswith("sRGB"):
                return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), image.mode, "RGB").apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")
