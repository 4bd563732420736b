"""One part of a generated scene: skin, a garment, hair or a prop."""

from dataclasses import dataclass

import numpy as np

from hilo_core.mesh import Surface


@dataclass(frozen=True)
class Material:
    albedo: np.ndarray  # (H, W, 3) uint8 sRGB, first row at v = 1.
    normal_map: np.ndarray | None = None  # (H, W, 3) uint8, tangent space.
    gloss: float = 0.03
    wrinkles: float = 0.0  # The height of generated folds, in metres.
    hanging: bool = False  # Whether they run only downwards, as on a skirt.


@dataclass(frozen=True)
class Piece:
    surface: Surface  # World frame; it may be open.
    rest: np.ndarray  # (V, 3) model frame: where folds are looked up.
    uvs: np.ndarray  # (F, 3, 2)
    material: Material
    part: str  # One of `PARTS`.
    skirt: bool = False  # Whether it goes around both legs at once, below the hips.


def flat_points(rest: np.ndarray) -> np.ndarray:
    """UVs (V, 2) that lay a 2 m square over the T-posed body's front and back, askew so as to reach its sides."""
    x, y, z = rest.T
    on_arm = np.clip((np.abs(x) - 0.2) * 10, 0, 1) * (y > 0.25)
    return np.stack([x + 0.45 * z * np.tanh(25 * x) * (1 - on_arm), y + 0.6 * (z - 0.03) * on_arm], 1) / 2 + 0.5
