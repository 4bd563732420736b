"""Distances between surfaces, in centimetres."""

import igl
import numpy as np
from scipy.spatial import cKDTree

from hilo_core.camera import Camera
from hilo_core.field.channels import CUBE
from hilo_core.mesh import Surface
from hilo_core.rays import RayCaster
from hilo_core.rotations import best_rotation, to_matrices, unit

SAMPLES = 10_000


def directed_distance(source: Surface, target: Surface) -> float:
    """The mean distance from seeded samples of `source` to `target`. P2S is this, from the truth to the result."""
    points, _ = source.sample(SAMPLES, np.random.default_rng(0))
    return 100 * float(np.sqrt(igl.point_mesh_squared_distance(points, *_arrays(target))[0]).mean())


def chamfer(first: Surface, second: Surface) -> float:
    return (directed_distance(first, second) + directed_distance(second, first)) / 2


def normal_error(result: Surface, truth: Surface, size: int = 256) -> float:
    """The paper's Normals: squared differences of normal pictures from 0 to 1, per pixel, summed over four sides."""
    middle, total = (truth.vertices.min(0) + truth.vertices.max(0)) / 2, 0.0
    casters = RayCaster(result), RayCaster(truth)
    for rotation in to_matrices(np.outer(np.arange(4), [0, np.pi / 2, 0])):
        camera = Camera((size, size), size / CUBE, (size / 2, size / 2), rotation, middle + CUBE * rotation[2], True)
        looks = [(caster.look(camera), caster.surface.normals) for caster in casters]
        first, second = (hits.scatter((unit(hits.blend(normals)) + 1) / 2) for hits, normals in looks)
        total += float(((first - second) ** 2).sum(2).mean())
    return total


def aligned(result: Surface, truth: Surface, rounds: int = 25) -> Surface:
    """`result`, which must face about as `truth` does, turned, moved and scaled onto it.

    Points are matched in both directions, since one alone would reward shrinking.
    """
    random = np.random.default_rng(0)
    own, theirs = (surface.sample(SAMPLES // 2, random)[0] for surface in (result, truth))
    rotation, scale = np.eye(3), np.linalg.norm(theirs.std(0)) / np.linalg.norm(own.std(0))
    shift = theirs.mean(0) - scale * own.mean(0)
    own_tree, their_tree = cKDTree(own), cKDTree(theirs)
    for _ in range(rounds):
        sources = np.r_[own, own[own_tree.query((theirs - shift) @ rotation / scale)[1]]]
        targets = np.r_[theirs[their_tree.query(scale * own @ rotation.T + shift)[1]], theirs]
        rotation = best_rotation(sources - sources.mean(0), targets - targets.mean(0))
        scale = np.linalg.norm(targets.std(0)) / np.linalg.norm(sources.std(0))
        shift = targets.mean(0) - scale * rotation @ sources.mean(0)
    return Surface(scale * result.vertices @ rotation.T + shift, result.faces)


def _arrays(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(surface.vertices, float), np.ascontiguousarray(surface.faces, np.int64)
