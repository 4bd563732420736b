"""Cuts away what the field grew where the mask and the body disagree: flaps, spikes and webs between limbs."""

import numpy as np

from ..body.fit import Fit
from ..body.skeleton import JOINT, MOVES
from ..mesh import Surface
from ..rays import RayCaster
from .cutting import cut_away
from .smoothing import grown, touching

_NEAR = 0.025  # Metres from the body within which nothing is a growth.
_STOUT = 0.7  # Beyond that, a surface may stand off by this share of its own thickness.


def without_growths(surface: Surface, fit: Fit) -> Surface:
    """The closed surface without the parts that are both thin and far from the body. Hair and hats may be both."""
    gaps, nearest = fit.nearest_vertices(surface.vertices)
    on_head = fit.model.weights @ MOVES[JOINT["head"]] > 0.5
    far = np.flatnonzero((gaps > _NEAR) & ~on_head[nearest])
    inward = -surface.normals[far]
    hits = RayCaster(surface).cast(surface.vertices[far] + 0.001 * inward, inward)
    far = far[hits.mask]
    thickness = np.linalg.norm(hits.blend(surface.vertices) - surface.vertices[far], axis=1)
    thin = np.zeros(len(gaps), bool)
    thin[far] = gaps[far] > _NEAR + _STOUT * thickness
    # Both sides must be thin, which spares the edge of a hem.
    thin[far] &= thin[hits.corners].all(1) & (
        np.einsum("ni,ni->n", hits.blend(surface.normals), inward[hits.mask]) > 0.5
    )
    return cut_away(surface, touching(surface, grown(surface, thin))).largest_part() if thin.any() else surface
