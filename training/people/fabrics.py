"""Colours, prints and fold patterns. Prints are flat, so that the networks learn not to take them for relief."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

_SIZE = 640  # Pixels across the 2 m square of `flat_points`.
_PLAIN = [
    (22, 22, 25),
    (18, 18, 20),
    (45, 45, 50),
    (235, 233, 230),
    (245, 245, 245),
    (130, 130, 133),
    (30, 40, 75),
    (190, 170, 140),
]
_DENIM = [(45, 65, 105), (95, 125, 165), (28, 36, 60), (140, 165, 195)]
_HAIR = [
    (18, 15, 14),
    (25, 20, 18),
    (55, 38, 27),
    (95, 62, 38),
    (175, 135, 85),
    (210, 180, 130),
    (140, 65, 30),
    (170, 168, 165),
]


def cloth_colour(random: np.random.Generator, denim: float = 0.05) -> np.ndarray:
    """An sRGB colour (3,) from 0 to 255, as often dark, white or dull as real clothes are."""
    if random.random() < 0.55 + denim / 2:
        return _near(_DENIM if random.random() < denim else _PLAIN, random)
    hsv = np.array([[[random.uniform(0, 360), random.beta(1.6, 1.4), random.beta(2.2, 1.2)]]], np.float32)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0] * 255


def hair_colour(random: np.random.Generator) -> np.ndarray:
    return _near(_HAIR, random)


def dyed(albedo: np.ndarray, colour: np.ndarray, contrast: float = 1.0) -> np.ndarray:
    """A texture's (H, W, 4) light and dark pattern in a new mean colour, (H, W, 3) uint8."""
    grey = cv2.cvtColor(albedo, cv2.COLOR_RGBA2GRAY)
    mean = cv2.mean(grey, (albedo[..., 3] > 128).view(np.uint8))[0]
    table = ((np.arange(256)[:, None] + 12) / (mean + 12)) ** contrast * colour
    return cv2.LUT(cv2.merge([grey] * 3), table.clip(0, 255).astype(np.uint8)[None])


def fabric(random: np.random.Generator, pictures: list[np.ndarray], denim: float = 0.05) -> np.ndarray:
    """A cloth (S, S, 3) uint8 for `flat_points`: plain, striped, checked, spotted or printed, with trimmings."""
    colours = np.array([cloth_colour(random, denim) for _ in range(3)])
    kind = random.choice(["plain", "stripes", "checks", "blots", "picture"], p=[0.64, 0.09, 0.08, 0.12, 0.07])
    tile = np.broadcast_to(colours[0], (8, 8, 3))
    if kind in ("stripes", "checks"):
        stripes = colours.repeat(random.integers(1, 12, 3) * (1, 1, random.integers(2)), 0)
        across, down = np.broadcast_arrays(stripes[:, None], stripes[None])
        tile = (across + down) / 2 if kind == "checks" else across if random.random() < 0.7 else down
    elif kind == "blots":
        tile = colours[np.digitize(noise(random, 128, random.uniform(1, 6)), np.sort(random.normal(0.5, 0.6, 2)))]
    elif kind == "picture":
        tile = cv2.resize(pictures[random.integers(len(pictures))], (int(random.integers(30, 250)),) * 2)
    image = np.tile(tile.astype(np.uint8), (_SIZE // len(tile) + 1,) * 2 + (1,))[:_SIZE, :_SIZE].copy()
    _trim(image, colours, pictures, random)
    mottle = 1 + random.gamma(1, 0.025) * _mottles()[random.integers(len(_mottles()))]
    return cv2.multiply(image, cv2.merge([mottle] * 3), dtype=cv2.CV_8U)


def _trim(image: np.ndarray, colours: np.ndarray, pictures: list[np.ndarray], random: np.random.Generator) -> None:
    """Draw lettering, a picture, buttons, a belt, pockets or other sleeves, each by chance."""

    def at(x: float, y: float) -> tuple[int, int]:
        return round((x / 2 + 0.5) * _SIZE), round((0.5 - y / 2) * _SIZE)

    accent, seam = colours[1].tolist(), (colours[0] * 0.65).tolist()
    if random.random() < 0.15:
        text = "".join(random.choice(list("ABEGHKMNORSTU0123579"), random.integers(2, 6)))
        cv2.putText(
            image, text, at(-0.11, random.uniform(0.15, 0.33)), int(random.integers(5)), 3.4 / len(text), accent, 2
        )
    if random.random() < 0.1:
        (left, top), side = at(-0.1, 0.36), int(random.integers(30, 75))
        image[top : top + side, left : left + side] = cv2.resize(pictures[random.integers(len(pictures))], (side, side))
    if random.random() < 0.3:
        cv2.line(image, at(0, 0.5), at(0, -0.15), seam, int(random.integers(1, 3)))
        for y in np.arange(0, 0.45, 0.08) if random.random() < 0.6 else ():
            cv2.circle(image, at(0.008, y), 2, accent, -1)
    if random.random() < 0.15:
        y = random.uniform(0.02, 0.18)
        cv2.rectangle(image, at(-0.5, y), at(0.5, y - 0.035), accent, -1)
    pockets, sleeves, side_stripes = random.random(3) < (0.3, 0.07, 0.07)
    for sign in (1, -1):
        if pockets:
            cv2.rectangle(image, at(sign * 0.06, 0.0), at(sign * 0.17, -0.11), seam, 1)
        if sleeves:
            cv2.rectangle(image, at(sign * 0.2, 0.6), at(sign, 0.3), accent, -1)
        if side_stripes:
            cv2.line(image, at(sign * 0.2, 0), at(sign * 0.18, -0.9), accent, 6)


def noise(
    random: np.random.Generator, size: int, across: float, along: float | None = None, angle: float = 0.0
) -> np.ndarray:
    """Tiling noise (size, size) of deviation 1, blurred by `along` pixels at `angle` to x and `across` crosswise."""
    y, x = np.meshgrid(np.fft.fftfreq(size), np.fft.rfftfreq(size), indexing="ij")
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    blur = np.exp(-2 * np.pi**2 * ((u * (along or across)) ** 2 + (v * across) ** 2))
    field = np.fft.irfft2(np.fft.rfft2(random.normal(size=(size, size))) * blur)
    return ((field - field.mean()) / field.std()).astype(np.float32)


@cache
def _mottles() -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [(noise(random, _SIZE, 0.6) + noise(random, _SIZE, scale, 2 * scale, 1.57)) for scale in (1, 2, 4, 8, 14)]


@cache
def fold_pattern(seed: int, hanging: bool) -> np.ndarray:
    """Folds that hang, and creases where limbs bend, (S, S, 3): heights near 1, and their slopes along u and v."""
    random = np.random.default_rng(seed)
    y, x = np.meshgrid(*[np.linspace(1, -1, _SIZE, dtype=np.float32)] * 2, indexing="ij")

    def folds(angle: float, width: float) -> np.ndarray:
        wave = noise(random, _SIZE, width, width * random.uniform(3, 7), angle + random.normal(0, 0.25))
        drift = [noise(random, _SIZE, 22) * 3.5 + grid for grid in np.indices(wave.shape, np.float32)[::-1]]
        wave = cv2.remap(wave, drift[0], drift[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        ridges = random.choice([-1, 1]) * (np.sqrt(wave**2 + 0.06) - 0.85) + 0.4 * wave
        return ridges * np.clip(noise(random, _SIZE, 20) + 0.35, 0, 1.3) * width / 4

    def near(values: np.ndarray, middle: float, reach: float) -> np.ndarray:
        return np.exp(-(((values - middle) / reach) ** 2))

    bends = near(y, -0.44, 0.09) + near(y, -0.8, 0.1) + near(y, -0.03, 0.12)
    sleeves = (np.abs(x) > 0.2) * (y > 0.3) * (0.5 + near(np.abs(x), 0.44, 0.09) + near(np.abs(x), 0.62, 0.05))
    heights = (
        folds(1.57, random.uniform(4, 8)) + (0.15 + bends) * folds(0, 3.5) + 0.6 * (folds(0.8, 4) + folds(-0.8, 4))
    )
    if hanging:
        heights = 0.15 * heights + folds(1.57, 6) + 0.4 * noise(random, _SIZE, 3, 60, 1.57)
    heights += cv2.blur(sleeves, (15, 15)) * folds(1.57, 3)
    down, right = np.gradient(heights, 2 / _SIZE)
    return np.stack([heights, right, -down], -1).astype(np.float32)


@cache
def backdrops(assets: Path) -> list[np.ndarray]:
    """The photos without people, as RGB."""
    return [np.ascontiguousarray(cv2.imread(str(path))[..., ::-1]) for path in sorted(assets.glob("backdrops/*.jpg"))]


def sample(image: np.ndarray, uvs: np.ndarray) -> np.ndarray:
    """A tiling image's (H, W[, C]) bilinear values (N, C) at UVs (N, 2), as float32."""
    pixels = (uvs * (1, -1) % 1 * image.shape[1::-1] - 0.5).astype(np.float32)
    rows = np.resize(pixels, (len(uvs) // 1024 + 1, 1024, 2))  # OpenCV limits a map's sides.
    values = cv2.remap(image, rows[..., 0], rows[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return values.reshape(rows.size // 2, -1)[: len(uvs)].astype(np.float32)


def _near(colours: list[tuple[int, int, int]], random: np.random.Generator) -> np.ndarray:
    return (random.choice(colours) * random.normal(1, 0.1) * random.normal(1, 0.03, 3)).clip(8, 250)
