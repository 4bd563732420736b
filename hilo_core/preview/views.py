"""The standard views of an avatar."""

from typing import TYPE_CHECKING

import numpy as np

from ..avatar.character import Character
from ..body.skeleton import JOINT, SIDES
from .render import Renderer, looking_at

if TYPE_CHECKING:
    from ..avatar.avatar import Avatar


def preview(avatar: "Avatar", textured: bool = True) -> np.ndarray:
    """Front, side and back in the photo's pose, (H, W, 3) uint8. Untextured, it asks for no rig or texture work."""
    return turnaround(posed(avatar.character) if textured else Renderer(avatar.surface), (480, 720))


def posed(character: Character) -> Renderer:
    """The game mesh with its textures, in the photo's pose."""
    surface = character.lods[0].posed(character.transforms(character.photo_pose, character.photo_translation))
    return Renderer(surface, character.uvs[0], character.textures)


def turnaround(renderer: Renderer, size: tuple[int, int]) -> np.ndarray:
    """Front, left side and back in a row, each `size` pixels wide and high, at one scale."""
    low, high = renderer.surface.vertices.min(0), renderer.surface.vertices.max(0)
    width, height, depth = high - low
    span = 1.05 * max(height, max(width, depth) * size[1] / size[0])
    return np.hstack([renderer.draw(looking_at((low + high) / 2, span, size, yaw)) for yaw in (0, 90, 180)])


def close_ups(character: Character, side: int) -> np.ndarray:
    """The face, textured and in clay, above both hands, in squares of `side` pixels. At rest, nothing hides them."""
    renderer, joints = Renderer(character.lods[0].rest, character.uvs[0], character.textures), character.joints
    span, size = 0.18 * renderer.surface.vertices[:, 1].max(), (side, side)
    eyes = (joints[JOINT["left_eye_smplhf"]] + joints[JOINT["right_eye_smplhf"]]) / 2
    faces = renderer.draw(looking_at(eyes, span, size)), renderer.draw(looking_at(eyes, span, size, 30), clay=True)
    hands = [renderer.draw(looking_at(joints[JOINT[f"{name}_middle1"]], span, size, pitch=60)) for name in SIDES]
    return np.vstack([np.hstack(faces), np.hstack(hands)])
