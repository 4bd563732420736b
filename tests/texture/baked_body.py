"""Bakes the painted body's photos, and reads the textures at fixed points of its surface."""

from functools import cache

import numpy as np
from painted_body import HEM, mesh, photographed

from hilo_core.avatar.texture.bake import bake
from hilo_core.avatar.texture.unwrap import unwrap
from hilo_core.mesh import interpolate

MESH = mesh()
RANDOM = np.random.default_rng(0)
FACES = MESH.rest.sample(40_000, RANDOM)[1]
WEIGHTS = RANDOM.dirichlet(np.ones(3), len(FACES))
POINTS = interpolate(MESH.rest.vertices, MESH.rest.faces[FACES], WEIGHTS)
X, Y, Z = POINTS.T
BACK = (np.abs(X) < 0.1) & (Y > HEM + 0.04) & (Y < 0.42) & (Z < -0.04)


@cache
def uvs():
    return unwrap(MESH, photographed())


def at_points(values):
    return np.einsum("nkc,nk->nc", values[FACES], WEIGHTS)


def read(image):
    u, v = at_points(uvs()).T * len(image)
    return image[(len(image) - v).astype(int), u.astype(int)].astype(float)


def baked(fit, dense=None, size=1024):
    return bake(MESH, uvs(), fit, dense or fit.body.surface, size)


def near(colours, colour, tolerance=30):
    return np.abs(colours - colour).max(-1) < tolerance
