"""The open body painted in known colours and photographed, with a fit that is a little off."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import distance_transform_edt

from hilo_core.avatar.character import SkinnedMesh
from hilo_core.body.face import face_anchors
from hilo_core.body.fit import Fit
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.camera import warp
from hilo_core.cues.maps import PARTS, Cues
from hilo_core.mesh import Surface, interpolate
from hilo_core.photo.person import Landmarks, Person
from hilo_core.preview.render import looking_at
from hilo_core.rays import RayCaster

COLOURS = {
    "other": (20, 230, 30),
    "skin": (215, 165, 135),
    "hair": (60, 35, 20),
    "top": (170, 30, 45),
    "bottom": (40, 65, 140),
    "shoes": (235, 235, 235),
}
PRINT = (250, 220, 20)
HEM = 0.04  # The height at rest where top and trousers meet.


def materials(points):
    x, y, z = np.abs(points[..., 0]), points[..., 1], points[..., 2]
    hair = (y > 0.70) | ((y > 0.60) & (z < 0.03))
    names = ("hair", "skin", "top", "bottom")
    tests = [hair, (y > 0.52) | (x > 0.33), y > HEM, y > -0.84]
    return np.select(tests, [PARTS.index(name) for name in names], PARTS.index("shoes"))


def plain(points):
    return np.array([COLOURS[name] for name in PARTS], float)[materials(points)]


def printed(points):
    on_chest = (np.hypot(points[..., 0], points[..., 1] - 0.34) < 0.07) & (points[..., 2] > 0.03)
    return np.where(on_chest[..., None], PRINT, plain(points))


def params(error=0.0):
    """Arms down, with the left forearm across the belly."""
    pose = np.zeros((55, 3))
    pose[JOINT["left_shoulder"]] = (-0.5, -0.2, -1.2 + error)
    pose[JOINT["left_elbow"]] = (-0.9, -1.2 + error, -1.0)
    pose[JOINT["right_shoulder"], 2] = 1.15 + error
    return BodyParams(np.zeros(len(open_body().shape_directions)), pose, np.array([error / 8, 0, 0]))


def mesh():
    body = open_body().pose(params())
    return SkinnedMesh(Surface(body.rest_vertices, body.surface.faces), open_body().weights.astype(np.float32))


def photographed(paint=printed, yaw=0, error=0.05, rows=672, light=None, labelled=materials):
    """The fit of a photo of the painted body. Its mask is the fitted body's, so that is off as well."""
    crop = replace(looking_at(np.array([0, -0.08, 0]), 1, (288, 448), yaw), focal=1200, orthographic=False)
    whole = crop.resized(1.5)
    camera = replace(whole, size=(whole.size[0], rows))
    body = open_body().pose(params())
    hits = RayCaster(body.surface).look(camera)
    points = hits.blend(body.rest_vertices)
    image = np.full((*hits.mask.shape, 3), COLOURS["other"], np.uint8)
    image[hits.mask] = paint(points) * (light(hits.blend(body.surface.normals)) if light else 1)
    mask = RayCaster(open_body().pose(params(error)).surface).look(crop).mask.astype(np.float32)
    labels = np.full(hits.mask.shape, PARTS.index("top"))
    labels[hits.mask] = labelled(points)
    parts = np.dstack([warp(np.float32(labels == label), camera, crop) for label in range(len(PARTS))])
    parts[..., 0] = 1 - parts.sum(2)
    unused = np.zeros_like(mask)
    coarse = RayCaster(body.surface).look(crop.resized(0.25))
    nearest = distance_transform_edt(~coarse.mask, return_distances=False, return_indices=True)
    coordinates = coarse.scatter(coarse.blend(open_body().template))[*nearest]
    cues = Cues(crop, warp(image, camera, crop), mask, parts, unused, unused, coordinates, unused, unused)
    anchors = interpolate(body.surface.vertices, *face_anchors())
    face = Landmarks(camera.project(anchors), anchors - anchors.mean(0), np.ones(468))
    landmarks = Landmarks(np.zeros((33, 2)), np.zeros((33, 3)), np.ones(33))
    person = Person(image, camera, camera, hits.mask.astype(np.uint8) * 255, landmarks, face=None if yaw else face)
    return Fit(person, cues, params(error))
