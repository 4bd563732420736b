"""The result of a reconstruction: the dense surface at once, and the game character when it is first used."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial import cKDTree

from ..body.fit import Fit
from ..body.model import PosedBody
from ..body.skeleton import JOINT, JOINT_NAMES
from ..body.skinning import apply, joint_transforms, unskin
from ..cores import serial_blas
from ..errors import HiloError
from ..files import whole_file
from ..mesh import Surface
from ..settings import DEFAULT_HEIGHT, Settings
from ..stages import Stages
from .armature import from_rest, rest_rotations
from .character import Character, SkinnedMesh
from .gltf import glb
from .rig import rigged
from .simplify import lower_detail
from .texture.bake import bake
from .texture.unwrap import unwrap

if TYPE_CHECKING:
    from ..field.field import Field


class Avatar:
    """A person as posed in the photo, in metres, Y up, over the origin, with the lowest point at y = 0.

    `surface`, `body`, `joints` (55, 3) and `camera` (of the upright photo) are placed so. `fit` and `field` keep the
    frame in which they were made.
    """

    def __init__(self, fit: Fit, field: "Field", surface: Surface, settings: Settings, stages: Stages) -> None:
        self.fit, self.field, self.settings, self.stages = fit, field, settings, stages
        self.warnings = list(fit.person.warnings)
        self.height = settings.height or DEFAULT_HEIGHT
        self._dense = surface
        self._scale = self.height / standing_height(surface, fit.body, fit.model.weights)
        x, _, z = fit.body.joints[JOINT["pelvis"]]
        self._shift = -self._scale * np.array([x, surface.vertices[:, 1].min(), z])
        self.surface = Surface(self._placed(surface.vertices), surface.faces)
        self.body = Surface(self._placed(fit.body.surface.vertices), fit.body.surface.faces)
        self.joints = self._placed(fit.body.joints)
        self.camera = fit.person.photo_camera.moved(np.eye(3), self._shift, self._scale)

    @cached_property
    @serial_blas()
    def character(self) -> Character:
        """The rigged and textured game mesh."""
        quality = self.settings.resolved
        with self.stages("rig"):
            mesh = rigged(self._dense, self.fit, quality.triangles)
        with self.stages("texture"):
            lods, uvs = [mesh], [unwrap(mesh, self.fit)]
            textures = bake(mesh, uvs[0], self.fit, self._dense, quality.texture_size)
            for _ in range(1, self.settings.lods):
                lod, lod_uvs = lower_detail(lods[-1], uvs[-1])
                lods.append(lod)
                uvs.append(lod_uvs)
        body, rest = self.fit.body, self.settings.rest
        bare = SkinnedMesh(Surface(body.rest_vertices, body.surface.faces), self.fit.model.weights.astype(np.float32))
        standing = joint_transforms(rest_rotations(rest), body.rest_joints)
        standing[:, 1, 3] -= mesh.posed(standing).vertices[:, 1].min()
        standing *= self._scale
        joints = apply(standing, body.rest_joints)
        return Character(
            lods=tuple(replace(lod, rest=lod.posed(standing)) for lod in lods),
            uvs=tuple(uvs),
            textures=textures,
            body=replace(bare, rest=bare.posed(standing)),
            rest=rest,
            joints=joints,
            photo_pose=from_rest(self.fit.params.pose, rest),
            photo_translation=self.joints[0] - joints[0],
        )

    def report(self) -> dict[str, Any]:
        """The camera matrix, the posed joints, the height, the seconds spent so far and the warnings, for JSON."""
        seconds = {name: round(value, 3) for name, value in self.stages.seconds.items() if name != "models"}
        return {
            "version": 1,
            "camera": self.camera.matrix().tolist(),
            "joints": dict(zip(JOINT_NAMES, self.joints.tolist())),
            "height": self.height,
            "seconds": seconds | {"total": round(sum(seconds.values()), 3)},
            "warnings": self.warnings,
        }

    def save(self, path: Path | str) -> None:
        """Write the game character as `.glb`, or the dense surface as `.ply` or `.obj`."""
        path = Path(path)
        kind = path.suffix.lower()
        if kind not in (".glb", ".ply", ".obj"):
            raise HiloError(f"Cannot write {path}: the name must end in .glb, .ply or .obj.")
        character = self.character if kind == ".glb" else None
        with self.stages("write"), whole_file(path) as draft:
            if character:
                draft.write_bytes(glb(character, path.stem, self.settings.engine))
            else:
                import trimesh  # Slow to import.

                trimesh.Trimesh(self.surface.vertices, self.surface.faces, process=False).export(draft, kind[1:])

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return points * self._scale + self._shift


def standing_height(dense: Surface, body: PosedBody, weights: np.ndarray) -> float:
    """From sole to crown, with shoes, hair and hat, if the person stood up. Only head and feet are unposed."""
    ends = body.joints[[JOINT["head"], JOINT["left_ankle"], JOINT["right_ankle"]]]
    points = dense.vertices[::4]
    points = points[(np.linalg.norm(points[:, None] - ends, axis=2) < 0.35).any(1)]
    _, nearest = cKDTree(body.surface.vertices, balanced_tree=False).query(points, eps=0.5)
    return float(np.ptp(unskin(points, weights[nearest], body.transforms)[:, 1]))
