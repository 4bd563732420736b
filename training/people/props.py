"""Things near a person that are not the person: seats, bags and posts."""

from pathlib import Path
from typing import Any

import numpy as np

from hilo_core.body.model import PosedBody
from hilo_core.body.skeleton import JOINT
from hilo_core.body.skinning import apply
from hilo_core.mesh import Surface
from hilo_core.rotations import to_matrices

from .fabrics import backdrops, fabric
from .piece import Material, Piece, flat_points
from .tailor import tube_faces

_HELD = {  # Half sizes, roundness, and how far the middle is from the hand, in metres.
    "ball": ((0.11, 0.11, 0.11), 1.0, 0.1),
    "bat": ((0.02, 0.42, 0.02), 0.7, 0.33),
    "board": ((0.11, 0.38, 0.015), 0.5, 0.1),
    "bundle": ((0.1, 0.2, 0.09), 0.9, 0.08),
    "cup": ((0.035, 0.07, 0.03), 0.4, 0.04),
    "disc": ((0.13, 0.15, 0.012), 1.0, 0.14),
}


def rounded_box(half_sizes: np.ndarray, roundness: float) -> Surface:
    """A superellipsoid about the origin: a box near `roundness` 0, an ellipsoid at 1."""
    down, around = np.meshgrid(np.linspace(0, np.pi, 11), np.linspace(0, 2 * np.pi, 16, endpoint=False), indexing="ij")
    sphere = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], -1).reshape(-1, 3)
    return Surface(np.sign(sphere) * np.abs(sphere.round(9)) ** roundness * half_sizes, tube_faces(11, 16))


def random_props(assets: Path, body: PosedBody, random: np.random.Generator) -> list[Piece]:
    pelvis = body.joints[0]
    boxes: list[tuple[Any, Any]] = []  # Centres and half sizes.
    if pelvis[1] < 0.85 and body.joints[JOINT["left_knee"], 1] > pelvis[1] - 0.3 and random.random() < 0.85:
        top, width = pelvis[1] - 0.13, random.uniform(0.18, 0.6)
        thickness = random.choice([0.025, abs(top) / 2])
        boxes.append(((pelvis[0], top - thickness, pelvis[2] - 0.03), (width, thickness, 0.2)))
        for x, z in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            boxes.append(((pelvis[0] + 0.8 * x * width, top / 2, pelvis[2] + 0.15 * z), (0.018, abs(top) / 2, 0.018)))
    if random.random() < 0.15:
        half = random.uniform((0.02, 0.04, 0.04), (0.09, 0.19, 0.2))
        hand = body.joints[JOINT[random.choice(["left_middle1", "right_middle1"])]]
        boxes.append((hand - (0, half[1] * random.uniform(0.3, 1.6), 0), half))
    if random.random() < 0.06:
        boxes.append((pelvis + (random.choice([-0.24, 0.24]), 0.03, 0), random.uniform(0.05, (0.07, 0.15, 0.16))))
    if random.random() < 0.06:  # A board, a mat or a step underfoot.
        boxes.append(((pelvis[0], -0.02, pelvis[2]), random.uniform((0.08, 0.01, 0.08), (0.6, 0.03, 0.6))))
    if random.random() < 0.08:  # A stick or a pole.
        length, hand = random.uniform(0.15, 0.6), body.joints[JOINT[random.choice(["left_middle1", "right_middle1"])]]
        boxes.append((hand + (0, length * random.choice([-0.9, 0.9]), 0), (0.012, length, 0.012)))
    for _ in range(random.poisson(0.35)):
        half, angle = random.uniform(0.02, (0.25, 0.3, 0.25)), random.uniform(0, 2 * np.pi)
        half = np.array([0.03, 0.9, 0.03]) if random.random() < 0.3 else half
        boxes.append((np.array([np.sin(angle), 0, np.cos(angle)]) * random.uniform(0.6, 1.0) + (0, half[1], 0), half))
    material = Material(fabric(random, backdrops(assets)), gloss=0.1)
    pieces = []
    for centre, half in boxes:
        box = rounded_box(np.array(half), random.uniform(0.1, 0.5))
        pieces.append(
            _piece(box, box.vertices @ to_matrices(np.array([0, random.normal(0, 0.15), 0])) + centre, material)
        )
    if random.random() < 0.3:
        pieces.append(_held(assets, body, random))
    if random.random() < 0.07:
        pack = rounded_box(random.uniform((0.13, 0.17, 0.07), (0.21, 0.36, 0.14)), random.uniform(0.4, 0.8))
        rest = pack.vertices + body.rest_joints[JOINT["spine3"]] - (0, 0.04, 0.1 + pack.vertices[:, 2].max())
        pieces.append(_piece(pack, apply(body.transforms[JOINT["spine3"]], rest), material))
    return pieces


def _held(assets: Path, body: PosedBody, random: np.random.Generator) -> Piece:
    """Something in a hand, at any angle. A photo wrapped around it makes it look like no cloth."""
    half, roundness, reach = _HELD[random.choice(list(_HELD))]
    box = rounded_box(np.array(half) * random.uniform(0.7, 1.3), roundness)
    hand = body.joints[JOINT[random.choice(["left_middle1", "right_middle1"])]]
    placed = (box.vertices + (0, reach, 0)) @ to_matrices(random.normal(0, 1.5, 3)) + hand
    picture = backdrops(assets)[random.integers(len(backdrops(assets)))]
    albedo = np.roll(picture, random.integers(600, size=2), (0, 1))
    material = Material(albedo if random.random() < 0.7 else fabric(random, [picture]), gloss=random.gamma(1, 0.15))
    return _piece(box, placed, material)


def _piece(box: Surface, placed: np.ndarray, material: Material) -> Piece:
    return Piece(Surface(placed, box.faces), box.vertices, flat_points(2 * box.vertices)[box.faces], material, "other")
