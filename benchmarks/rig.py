"""Measures how the game meshes of some photos deform, and draws the poses.

python benchmarks/rig.py PHOTO... [--pictures FOLDER]
"""

import argparse
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import igl
import numpy as np
from PIL import Image

import hilo_core
from hilo_core.avatar.armature import from_rest
from hilo_core.avatar.character import Character
from hilo_core.avatar.rest.parts import LEG_SIDE, part_shares
from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.body.skinning import apply
from hilo_core.mesh import Surface
from hilo_core.motion.range_of_motion import key_poses
from hilo_core.preview.render import Renderer, looking_at


@dataclass(frozen=True)
class Figures:
    torn_percent: float  # Edges that are both 3 times and 3 cm longer in one of the four poses than in another.
    growth_cm: float  # The most that any edge grows.
    growth_outside_skirt_cm: float  # The same without the edges that follow both legs, as only skirt and crotch do.
    slip_mm: float  # The farthest that a vertex of a hand or a forefoot strays from its bone.
    chamfer_mm: float  # Between the dense surface and the game mesh in the photo's pose, hidden parts included.


def four_poses(character: Character) -> list[np.ndarray]:
    """The joints' transforms at rest, as in the photo, with arms overhead and in a stride."""
    keys = key_poses()
    return [
        character.transforms(0 * character.photo_pose),
        character.transforms(character.photo_pose, character.photo_translation),
        *(character.transforms(from_rest(keys[name], character.rest)) for name in ("overhead", "stride")),
    ]


def measure(character: Character, dense: Surface) -> Figures:
    mesh, poses = character.lods[0], four_poses(character)
    surfaces, edges = [mesh.posed(pose) for pose in poses], igl.edges(mesh.rest.faces)
    lengths = np.stack([np.linalg.norm(np.subtract(*surface.vertices[edges.T]), axis=1) for surface in surfaces])
    growth = np.ptp(lengths, axis=0)
    torn = (growth > 0.03) & (lengths.max(0) > 3 * lengths.min(0))
    shares = part_shares(mesh.weights)[edges].max(1)
    both_legs = np.minimum(shares @ (LEG_SIDE > 0), shares @ (LEG_SIDE < 0)) > 0.02

    slips, rest, joints = [], mesh.rest.vertices, character.joints
    for side, sign in zip(SIDES, (1, -1)):
        wrist, elbow, ankle, toes = (JOINT[f"{side}_{name}"] for name in ("wrist", "elbow", "ankle", "foot"))
        hand = ((rest - joints[wrist]) @ (joints[wrist] - joints[elbow]) > 0.012) & (sign * rest[:, 0] > 0.35)
        foot = (np.linalg.norm(rest - joints[toes], axis=1) < 0.07) & (rest[:, 1] < joints[ankle, 1])
        for chosen, joint, pose in ((hand, wrist, 2), (foot, ankle, 3)):
            slips.append(np.linalg.norm(surfaces[pose].vertices - apply(poses[pose][joint], rest), axis=1)[chosen])
    chamfer = (_mean_distance(surfaces[1], dense) + _mean_distance(dense, surfaces[1])) / 2
    slip = np.concatenate(slips).max()
    return Figures(100 * torn.mean(), 100 * growth.max(), 100 * growth[~both_legs].max(), 1000 * slip, 1000 * chamfer)


def _mean_distance(source: Surface, target: Surface) -> float:
    points, _ = source.sample(10_000, np.random.default_rng(0))
    return np.sqrt(igl.point_mesh_squared_distance(points, target.vertices, target.faces)[0]).mean()


def picture(character: Character) -> np.ndarray:
    """The four poses in a row, textured above and in clay below."""
    columns = []
    for pose, yaw in zip(four_poses(character), (0, 0, 160, 60)):
        renderer = Renderer(character.lods[0].posed(pose), character.uvs[0], character.textures)
        camera = looking_at(np.array([0.0, 1.05, 0.0]), 2.3, (360, 420), yaw)
        columns.append(np.vstack([renderer.draw(camera), renderer.draw(camera, clay=True)]))
    return np.hstack(columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of each avatar's four poses")
    args = parser.parse_args()
    print("photo", *(field.name for field in fields(Figures)), sep="\t")
    rows = []
    for photo in args.photos:
        avatar = hilo_core.reconstruct(photo)
        rows.append(astuple(measure(avatar.character, avatar.surface)))
        print(photo.name, *(f"{value:.2f}" for value in rows[-1]), sep="\t")
        if args.pictures:
            args.pictures.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture(avatar.character)).save(args.pictures / f"{photo.stem}.png")
    for name, summary in (("median", np.median(rows, 0)), ("worst", np.max(rows, 0))):
        print(name, *(f"{value:.2f}" for value in summary), sep="\t")


if __name__ == "__main__":
    main()
