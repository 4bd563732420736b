"""Caps, hoods, collars and heads of hair that the wardrobe lacks, each made of rounded boxes."""

from collections.abc import Iterator

import numpy as np

from hilo_core.body.model import PosedBody
from hilo_core.body.skeleton import JOINT
from hilo_core.body.skinning import apply
from hilo_core.mesh import Surface
from hilo_core.rotations import to_matrices

from .mannequin import BODY_VERTEX_COUNT, mannequin
from .props import rounded_box
from .tailor import Cut, tube_faces

HATS, HAIR = ("cap", "beanie", "helmet", "hood"), ("bun", "buns", "curls", "mane")


def on_head(kind: str, body: PosedBody, random: np.random.Generator) -> Iterator[Cut]:
    """The pieces of one of `HATS` or `HAIR`."""
    head = body.rest_vertices[:BODY_VERTEX_COUNT][mannequin().weights[:BODY_VERTEX_COUNT, JOINT["head"]] > 0.9]
    crown = head[head[:, 1] > head[:, 1].max() - 0.08]
    middle = np.array([0, head[:, 1].max() - 0.085, (crown[:, 2].min() + crown[:, 2].max()) / 2])
    skull = np.array([crown[:, 0].max(), 0.085, np.ptp(crown[:, 2]) / 2])

    def blob(offset: tuple[float, ...], half: np.ndarray, brim: float = -1.0, tilt: float = 0.0) -> Cut:
        """An ellipsoid about the skull's middle, without what is lower than `brim` metres, tipped back by `tilt`."""
        box = rounded_box(half, 0.9)
        box = box.subset(box.vertices[box.faces, 1].mean(1) > brim)
        rest = box.vertices @ to_matrices(np.array([tilt, 0, 0])) + middle + offset
        return _fixed(Surface(rest, box.faces), body, "head")

    if kind in ("cap", "beanie", "helmet"):
        ease = {"cap": (0.012, 0.016, 0.012), "beanie": (0.014, random.uniform(0.02, 0.07), 0.014)}.get(kind, 0.03)
        yield blob((0, 0, 0), skull + ease, -0.005, random.uniform(0.2, 0.5))
        if kind == "cap":
            side = random.choice([1, 1, 1, -1])
            yield blob(
                (0, 0.03 * side, side * skull[2]), np.array([0.075, 0.006, 0.08]), tilt=random.normal(-0.1, 0.15)
            )
    elif kind == "hood":
        yield blob((0, -0.035, -0.02), skull + (0.035, 0.04, 0.06), -0.09, 1.4)
    elif kind == "curls":
        size = random.uniform(0.015, 0.055)
        yield blob((0, 0.01 + size / 3, -0.015 - size * 0.7), skull + size)
    elif kind == "mane":
        length = random.uniform(0.13, 0.25)
        yield blob((0, 0.085 - length, -0.05), np.array([skull[0] + random.uniform(0.02, 0.06), length, 0.075]))
    else:
        angle, size = random.uniform(0, 1.6), random.uniform(0.03, 0.06)
        for x in (0.0,) if kind == "bun" else (-0.065, 0.065):
            yield blob((x, 0.11 * np.cos(angle), -0.12 * np.sin(angle)), size * random.uniform(0.8, 1.2, 3))


def collar(body: PosedBody, height: float, ease: float) -> Cut:
    """A collar that rises `height` metres around the neck and folds down again, `ease` metres off it."""
    base = body.rest_joints[JOINT["neck"]]
    skin = body.rest_vertices[:BODY_VERTEX_COUNT]
    neck = skin[
        (np.abs(skin[:, 1] - base[1] - 0.02) < 0.01) & (np.abs(skin[:, 0]) < 0.08) & (skin[:, 2] < base[2] + 0.08)
    ]
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    rings = []
    for rise, out in ((height - 0.005, 0.0), (height, 0.006), (height / 2, 0.018), (-0.012, 0.04)):
        radius = np.ptp(neck[:, 2]) / 2 + ease + out
        ring = np.stack([radius * np.sin(angles), rise - 0.028 * (1 + np.cos(angles)) + 0.015, radius * np.cos(angles)])
        rings.append(ring.T + (0, base[1], (neck[:, 2].min() + neck[:, 2].max()) / 2))
    return _fixed(Surface(np.concatenate(rings), tube_faces(len(rings), len(angles))), body, "spine3")


def lowered_hood(body: PosedBody, random: np.random.Generator) -> Cut:
    hood = rounded_box(np.array([0.11, 0.075, 0.06]) * random.uniform(0.8, 1.25, 3), 1.0)
    rest = hood.vertices + body.rest_joints[JOINT["neck"]] + (0, -0.03, -0.085)
    return _fixed(Surface(rest, hood.faces), body, "spine3")


def _fixed(rest: Surface, body: PosedBody, joint: str) -> Cut:
    posed = Surface(apply(body.transforms[JOINT[joint]], rest.vertices), rest.faces)
    return Cut(posed, rest.vertices, np.zeros(len(mannequin().template), bool))
