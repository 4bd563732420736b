"""The data of a game character."""

from dataclasses import dataclass

import numpy as np

from ..body.skinning import joint_transforms, skin
from ..mesh import Surface
from ..rotations import to_matrices


@dataclass(frozen=True)
class SkinnedMesh:
    """A closed mesh in a rest pose, bound to the SMPL-X joints."""

    rest: Surface
    weights: np.ndarray  # (V, 55) float32; each row has at most four that are not zero, and sums to 1.

    def posed(self, transforms: np.ndarray) -> Surface:
        """The mesh moved by the joints' transforms (55, 3, 4)."""
        return Surface(skin(self.rest.vertices, self.weights, transforms), self.rest.faces)


@dataclass(frozen=True)
class Textures:
    """Square uint8 images whose first row is v = 1."""

    colour: np.ndarray  # (S, S, 3) sRGB.
    normal: np.ndarray  # (S, S, 3) tangent space, green towards +v as in glTF and Blender.
    guessed: np.ndarray  # (S, S), 255 where no photo saw the texel.


@dataclass(frozen=True)
class Character:
    """Rigged and textured, in metres, Y up, facing +Z, with the lowest point of the rest pose at y = 0."""

    lods: tuple[SkinnedMesh, ...]  # The finest first.
    uvs: tuple[np.ndarray, ...]  # For each LOD, (F, 3, 2) at its corners, v up.
    textures: Textures
    body: SkinnedMesh  # The bare body under the clothes.
    rest: str  # "T" or "A".
    joints: np.ndarray  # (55, 3) at rest.
    photo_pose: np.ndarray  # (55, 3) axis-angle from this rest pose, as in `BodyParams`.
    photo_translation: np.ndarray  # (3,); with `photo_pose` it lays the mesh on `Avatar.surface`.

    def transforms(self, pose: np.ndarray, translation: np.ndarray | float = 0.0) -> np.ndarray:
        """The joints' transforms (55, 3, 4) for an axis-angle pose (55, 3) that starts from this rest pose."""
        return joint_transforms(to_matrices(pose), self.joints, translation)
