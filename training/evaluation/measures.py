"""The figures of the model card. Each measure yields one row of numbers for each picture."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hilo_core import pipeline
from hilo_core.body.fitting import fit_body
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.camera import warp
from hilo_core.errors import HiloError
from hilo_core.field.field import Field
from hilo_core.mesh import Surface
from hilo_core.networks import load_networks
from hilo_core.photo.finding import load_finder
from hilo_core.photo.lens import focal_pixels
from hilo_core.photo.person import Person
from hilo_core.photo.pose import PoseModel
from hilo_core.photo.reading import Photo
from hilo_core.rotations import unit
from hilo_core.settings import Settings

from ..generate import located
from ..misfits import with_noise
from ..people.outfits import dressed_person
from ..people.poses import free_arms, random_pose, standing_pose
from ..people.shading import Scene
from ..people.solid import outer_surface
from ..views import View
from .metrics import aligned, chamfer, directed_distance, normal_error
from .shots import as_photo, shoot
from .valid_avatars import posed_avatar

Row = dict[str, float]
_NOISE = 0.2
_PHONE = (3024, 4032)


def true_body(assets: Path, settings: Settings, count: int = 100) -> Iterator[Row]:
    """The field alone on unseen people: it gets the true body, or a noisy one, and predicted maps."""
    model, pose_model, networks = open_body(), PoseModel(), load_networks(settings.weights, settings.device)
    for seed in range(count):
        random = np.random.default_rng([seed, 0])
        dressed = dressed_person(assets, "unseen", random)
        scene = Scene(dressed.pieces, random)
        view = shoot(scene, assets, random, random.uniform(-np.pi, np.pi))
        pose = located(view, model.pose(dressed.params), pose_model)
        cues = networks.cues(Person(view.image, view.camera, view.camera, pose.mask(view.camera.size), pose.body))
        truth, row = outer_surface(scene.caster), Row()
        for label, params in (
            ("", dressed.params),
            (f" under noise {_NOISE}", with_noise(dressed.params, _NOISE, random)),
        ):
            body = model.pose(params).surface
            surface = Field(networks, cues, Surface(body.vertices, model.coarse_faces), model.template).surface(
                settings.resolved.resolution
            )
            row |= {f"Chamfer{label}": chamfer(surface, truth), f"bare body's Chamfer{label}": chamfer(body, truth)}
            if not label:
                row |= {"P2S": directed_distance(truth, surface), "Normals": normal_error(surface, truth)}
        yield row | {"loose clothes": float(dressed.outfit == "robe")}


def photo_only(assets: Path, settings: Settings, count: int = 54) -> Iterator[Row]:
    """The whole pipeline on the VALID avatars, each pose from three sides, with no focal length given."""
    avatars, networks = sorted(assets.glob("people/valid/*.glb")), load_networks(settings.weights, settings.device)
    for seed in range(count // 3):
        random = np.random.default_rng([seed, 2])
        pose = free_arms(random_pose(assets, "unseen", random), np.zeros(len(open_body().shape_directions)))
        scene = Scene(posed_avatar(avatars[seed % len(avatars)], pose), random)
        truth = outer_surface(scene.caster)
        for yaw in np.radians([0, 120, 240]):
            view = shoot(scene, assets, random, yaw)
            if (person := _found(as_photo(view, focal_pixels(view.camera.size, {})))) is None:
                yield {"person missed": 1}
                continue
            avatar = pipeline.build(fit_body(person, networks.cues(person)), settings)
            facing = Surface(
                avatar.camera.to_view(avatar.surface.vertices) @ view.camera.rotation, avatar.surface.faces
            )
            maps, seen = avatar.field.maps, view.front
            normals = warp(maps.normals[0] @ maps.camera.rotation, maps.camera, avatar.fit.person.photo_camera)[
                seen.hits.mask
            ]
            cosines = (unit(normals @ avatar.camera.rotation.T) * (seen.normals @ view.camera.rotation.T)).sum(1)
            angle = np.degrees(np.arccos(cosines.clip(-1, 1))).mean()
            yield {
                "person missed": 0,
                "Chamfer": chamfer(aligned(facing, truth), truth),
                "front normals, degrees": angle,
            }


def stance(assets: Path, settings: Settings, count: int = 30) -> Iterator[Row]:
    """The body fit's errors on upright unseen people at 12 megapixels, with the focal length true, absent and wrong."""
    networks = load_networks(settings.weights, settings.device)
    for seed in range(count):
        random = np.random.default_rng([seed, 3])
        dressed = dressed_person(assets, "unseen", random, standing_pose(random))
        view = shoot(Scene(dressed.pieces, random), assets, random, size=_PHONE)
        focals = {
            "true": view.camera.focal,
            "absent": focal_pixels(view.camera.size, {}),
            "wrong": 1.5 * view.camera.focal,
        }
        for label, focal in focals.items():
            if person := _found(as_photo(view, focal)):
                fit = fit_body(person, networks.cues(person))
                knees, lean = _stance_errors(fit.params, fit.person.photo_camera.rotation, dressed.params, view)
                yield {f"knee, focal {label}": knees, f"lean, focal {label}": lean}


def _stance_errors(found: BodyParams, rotation: np.ndarray, true: BodyParams, view: View) -> tuple[float, float]:
    """The mean error of the knees' bend, and the angle between the two trunks with both cameras at one bearing."""
    bends, trunks = [], []
    for params, camera_axes in ((found, rotation), (true, view.camera.rotation)):
        joints = open_body().pose(params).joints
        hip, knee, ankle = (joints[[JOINT[f"{side}_{name}"] for side in SIDES]] for name in ("hip", "knee", "ankle"))
        bends.append(np.arccos((unit(knee - hip) * unit(ankle - knee)).sum(1)))
        ahead = unit(camera_axes[2] * (1, 0, 1))
        trunks.append(
            np.array([np.cross([0, 1, 0], ahead), [0, 1, 0], ahead]) @ unit(joints[JOINT["neck"]] - hip.mean(0))
        )
    return np.degrees(np.abs(bends[0] - bends[1]).mean()), np.degrees(np.arccos(trunks[0] @ trunks[1]))


def _found(photo: Photo) -> Person | None:
    try:
        return load_finder().find(photo)
    except HiloError:
        return None
