"""Made-up clothed people, welded wherever they touch themselves, as marching cubes leaves them."""

from functools import cache

import igl
import numpy as np
from scipy.spatial import ConvexHull

from hilo_core.avatar.avatar import Avatar
from hilo_core.avatar.rest.closing import closed
from hilo_core.body.fit import Fit
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, mirror_pose
from hilo_core.body.skinning import skin
from hilo_core.camera import Camera
from hilo_core.cues.maps import PARTS, Cues
from hilo_core.mesh import Surface, join
from hilo_core.photo.person import Landmarks, Person
from hilo_core.settings import Settings
from hilo_core.stages import Stages
from hilo_core.surface.smoothing import ramp


def both_sides(**degrees):
    pose = np.zeros((55, 3))
    for name, turn in degrees.items():
        pose[JOINT[f"left_{name}"]] = np.radians(turn)
    return pose + mirror_pose(pose)


ARMS_DOWN = both_sides(collar=(0, 0, -12), shoulder=(0, 0, -74))
POSES = {
    "attention": ARMS_DOWN + both_sides(hip=(0, 0, -5.5), ankle=(0, 0, 5.5)),
    "arms folded": both_sides(collar=(0, -5, -12), shoulder=(20, -28, -66), elbow=(0, -112, 0)),
    "seated": ARMS_DOWN + both_sides(hip=(-90, 0, -2), knee=(110, 0, 0), elbow=(0, -55, 0)),
}


def fitted(pose):
    camera = Camera((48, 64), 64.0, (24.0, 32.0), position=np.array([0.0, 0.0, 3.0]))
    image, ones, vectors = np.full((64, 48, 3), 120, np.uint8), np.ones((64, 48), np.float32), np.zeros((64, 48, 3))
    person = Person(image, camera, camera, image[..., 0], Landmarks(np.zeros((33, 2)), np.zeros((33, 3)), np.ones(33)))
    cues = Cues(
        camera=camera,
        image=image,
        mask=ones,
        normals=vectors + (0, 0, 1),
        body_mask=ones,
        coordinates=vectors,
        depth=0 * ones,
        spread=ones,
        parts=np.full((64, 48, len(PARTS)), 1 / len(PARTS), np.float32),
    )
    return Fit(person, cues, BodyParams(np.zeros(20), pose, np.array([0.2, 0.1, -0.1])))


def clothed(fit, skirt=False, cell=0.01):
    """The body under 12 mm of cloth, with a bare head and bare hands, and a knee-length skirt on request."""
    body = fit.body
    x, y, _ = body.rest_vertices.T
    rest = Surface(body.rest_vertices, body.surface.faces)
    thick = rest.vertices + (0.012 * ramp(abs(x), 0.65, 0.6) * ramp(y, 0.56, 0.52))[:, None] * rest.normals
    pieces = [Surface(skin(thick, open_body().weights, body.transforms), rest.faces)]
    if skirt:
        points = pieces[0].vertices[(y > -0.45) & (y < 0)]
        hull = ConvexHull(points)
        hull_surface = Surface(points, hull.simplices)
        inward = np.einsum("fi,fi->f", hull_surface.area_vectors, hull.equations[:, :3]) < 0
        pieces.append(Surface(points, np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices)))
    return closed(join(pieces), cell)


@cache
def avatar_of(pose, skirt=False, **settings):
    fit = fitted(POSES[pose])
    return Avatar(fit, None, clothed(fit, skirt), Settings(**{"texture_size": 256} | settings), Stages())


def is_closed_manifold(surface):
    """Every edge is used once in each direction, no vertex pinches, and the faces look outwards."""
    start, end = surface.faces.ravel(), surface.faces[:, [1, 2, 0]].ravel()
    forward, backward = (np.sort(a * len(surface.vertices) + b) for a, b in ((start, end), (end, start)))
    volume = np.einsum("fi,fi->", surface.area_vectors, surface.vertices[surface.faces[:, 0]])
    paired = (forward == backward).all() and np.diff(forward).all()
    return paired and igl.is_vertex_manifold(surface.faces).all() and volume > 0
