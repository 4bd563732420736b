"""Makes a tailored garment hang like cloth: clear of the body's hollows, padded or gathered, and then simulated."""

import numpy as np

from hilo_core.mesh import Surface
from hilo_core.rotations import unit

from .simulation import settled, subdivided
from .tailor import Cut

_BORDER_HOLD = 3.0


def bridged(cut: Cut, rounds: int) -> Cut:
    """The garment drawn straight across hollows, such as the spine's and the seat's. It only moves outwards."""
    mean, inner = cut.surface.neighbour_mean(), ~_on_border(cut.surface)[:, None]
    shapes = []
    for vertices in (cut.surface.vertices, cut.rest):
        normals = Surface(vertices, cut.surface.faces).normals
        for _ in range(6):  # In a narrow hollow the normals face each other.
            normals = unit(mean @ normals)
        for _ in range(rounds):
            vertices = vertices + inner * normals * ((mean @ vertices - vertices) * normals).sum(1, keepdims=True).clip(
                0
            )
        shapes.append(vertices)
    return Cut(Surface(shapes[0], cut.surface.faces), shapes[1], cut.hides)


def quilted(cut: Cut, random: np.random.Generator) -> Cut:
    """A jacket padded in rings around the trunk and the sleeves."""
    faces, posed, rest = subdivided(cut.surface.faces, cut.surface.vertices, cut.rest)
    along = np.where((np.abs(rest[:, 0]) > 0.22) & (rest[:, 1] > 0.3), np.abs(rest[:, 0]), rest[:, 1])
    padding = random.uniform(0.006, 0.02) * np.abs(np.sin(along * np.pi / random.uniform(0.07, 0.13))) ** 0.6
    return Cut(Surface(posed + padding[:, None] * Surface(posed, faces).normals, faces), rest, cut.hides)


def draped(cut: Cut, under: list[Surface], gap: float, skirt: bool, random: np.random.Generator) -> Cut:
    """The garment after a simulation, hung from its top and `gap` metres clear of what is `under` it."""
    faces, posed, rest = cut.surface.faces, cut.surface.vertices, cut.rest
    if not skirt:  # A skirt's rings are fine enough.
        faces, posed, rest = subdivided(faces, posed, rest)
    drop = rest[:, 1].max() - rest[:, 1]
    hung = np.interp(drop, [0.03, 0.1], [10, 0.05 if skirt else random.uniform(0.1, 0.5)])
    if skirt:
        fullness = random.uniform(0.02, 0.12) * np.minimum(drop / 0.3, 1)[:, None]
        flat = posed + fullness * Surface(posed, faces).normals * 0.6
    else:
        flat = rest * (1 + random.uniform(0.03, 0.11, 3))
        hung = hung * (np.abs(rest[:, 0]) < 0.2) + 0.3 * (np.abs(rest[:, 0]) >= 0.2)
        hung += _BORDER_HOLD * _on_border(Surface(posed, faces))
    start = Surface(posed + random.normal(0, 0.002, posed.shape), faces)  # A perfect sheet would not buckle.
    return Cut(Surface(settled(start, flat, hung, under, gap, random.uniform(0.1, 0.5)), faces), rest, cut.hides)


def _on_border(surface: Surface) -> np.ndarray:
    """(V,) bool. Inside a sheet, a vertex has as many faces as neighbours."""
    return np.bincount(surface.faces.ravel(), minlength=len(surface.vertices)) < np.diff(surface.neighbours().indptr)
