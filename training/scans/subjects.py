"""Gives each scan a body that can be posed, at the size of ours."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from hilo_core.body.fingers import relaxed_hands
from hilo_core.body.fitting import fit_body
from hilo_core.body.model import STATURE, BodyModel, BodyParams
from hilo_core.body.registration import laid_over, oriented, registered, surface_spread
from hilo_core.body.skeleton import BODY_JOINT_COUNT
from hilo_core.body.skinning import unskin
from hilo_core.body.smplx_model import closed_faces
from hilo_core.errors import HiloError
from hilo_core.mesh import Surface
from hilo_core.networks import Networks
from hilo_core.rotations import to_axis_angles, to_matrices

from ..evaluation.metrics import chamfer, directed_distance
from ..people.piece import Piece
from ..people.shading import Scene
from .meshes import Placing, whole
from .pictures import Picture, rendered

_PAPER_HEIGHT = 1.8  # Metres. The paper measures a scan without units as if its box were so tall.
_WORST_BODY, _WORST_CLOTHES = 1.5, 5.0  # Centimetres from our body to a data set's, and from a body to its scan.


@dataclass(frozen=True)
class Subject:
    """A clothed person and the body under the clothes, in one world frame."""

    scene: Scene
    model: BodyModel
    params: BodyParams
    placing: Placing | None = None  # From the scan's file; None for a generated person.
    unit: float = 1.0  # The metres in which errors are given, to one of the world frame.
    pictures: tuple[Picture, ...] = ()  # If the data set has its own.
    group: str = ""

    def body(self, params: BodyParams) -> Surface:
        return Surface(self.model.pose(params).surface.vertices, self.model.coarse_faces)


def with_given_body(
    pieces: list[Piece], body: Surface, angles: np.ndarray, model: BodyModel, random: np.random.Generator
) -> Subject:
    """A scan with a data set's body mesh, of any topology, whose first 66 axis-angle values are `angles`.

    The mesh is used as it is. `model` is only fitted to it, to lend it rest coordinates and a way to take noise.
    """
    pose = relaxed_hands().copy()
    pose[:BODY_JOINT_COUNT] = angles.ravel()[: 3 * BODY_JOINT_COUNT].reshape(-1, 3)
    body = Surface(body.vertices, closed_faces(body))
    params, placing = _sized_to(model, pose, body, clothed=False)
    subject = _subject(pieces, _bound(placing.of(body), model, params), params, placing, random)
    if (gap := directed_distance(placing.of(body), subject.scene.surface)) > _WORST_CLOTHES:
        raise HiloError(f"Its body lies {gap:.0f} cm from the scan; old THuman fits have a wrong scale.")
    if (gap := chamfer(model.pose(params).surface, placing.of(body))) > _WORST_BODY:
        raise HiloError(f"Its pose does not match its body mesh, which stays {gap:.1f} cm from our body.")
    return subject


def with_fitted_body(pieces: list[Piece], model: BodyModel, networks: Networks, random: np.random.Generator) -> Subject:
    """A Y-up scan that has no body. The photo pipeline guesses the pose from three sides, and the best guess wins."""
    scan, fits = whole(pieces), []
    rough = Placing(scan.vertices.mean(0), STATURE / np.ptp(scan.vertices, axis=0).max())
    scene = Scene(rough.of_pieces(pieces), random)
    for yaw in np.radians([0, 120, 240]):
        picture = rendered(scene, yaw, random, distance=4.0)
        if person := picture.person():
            fit = fit_body(person, networks.cues(person))
            pose, turn = fit.params.pose.copy(), picture.photo.camera.rotation.T @ fit.person.photo_camera.rotation
            pose[0] = to_axis_angles(turn @ to_matrices(pose[0]))
            params, placing = _sized_to(model, pose, scan, clothed=True)
            fits.append((chamfer(model.pose(params).surface, placing.of(scan)), params, placing))
    if not fits:
        raise HiloError("No person was found in pictures of it; a scan must stand along +Y.")
    gap, params, placing = min(fits, key=lambda fit: fit[0])
    if gap > _WORST_CLOTHES:
        raise HiloError(f"The best body that was found lies {gap:.0f} cm from the scan.")
    return _subject(pieces, model, params, placing, random)


def _sized_to(model: BodyModel, pose: np.ndarray, target: Surface, clothed: bool) -> tuple[BodyParams, Placing]:
    """A body near a pose (55, 3), and the placing that lays a mesh in any units over it."""
    middle, spread = surface_spread(target)
    mean_body = model.pose(BodyParams(np.zeros(len(model.shape_directions)), pose, np.zeros(3))).surface
    placing = Placing(middle, surface_spread(mean_body)[1] / spread)
    target = placing.of(target)
    params, scale = registered(model, laid_over(model, pose, target), target, scalable=True, clothed=clothed)
    return params, replace(placing, scale=scale * placing.scale)


def _bound(mesh: Surface, model: BodyModel, params: BodyParams) -> BodyModel:
    """A model that `params` turn into exactly this mesh. Each vertex moves as the nearest one of `model` does."""
    posed, used = model.pose(params), np.unique(model.faces)
    tree = cKDTree(oriented(posed.surface.vertices, posed.surface.normals)[used])
    nearest = used[tree.query(oriented(mesh.vertices, mesh.normals))[1]]
    weights, directions = model.weights[nearest], model.shape_directions[:, nearest]
    template = unskin(mesh.vertices, weights, posed.transforms) - np.tensordot(params.shape, directions, 1)
    faces, uvs = mesh.faces, np.zeros((len(mesh.faces), 3, 2))
    return BodyModel(template, directions, model.joints, model.joint_directions, weights, faces, faces, uvs)


def _subject(
    pieces: list[Piece], model: BodyModel, params: BodyParams, placing: Placing, random: np.random.Generator
) -> Subject:
    scene = Scene(placing.of_pieces(pieces), random)
    return Subject(scene, model, params, placing, _PAPER_HEIGHT / float(np.ptp(scene.surface.vertices[:, 1])))
