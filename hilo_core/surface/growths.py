"""Cuts away what the field grew where the mask and the body disagree: flaps, spikes and webs between limbs."""

import numpy as np

from ..body.fit import Fit
from ..body.skeleton import JOINT, MOVES
from ..mesh import Surface
from ..rays import RayCaster
from .cutting import cut_away
from .smoothing import grown, touching

_NEAR = 0.02  # Metres from the body within which nothing is a growth.
_STOUT = 0.9  # Beyond that, a surface may stand off by this share of its own thickness.
_LOCK = 0.016  # Metres. On the head, whatever is thicker is hair or a hat.


def without_growths(surface: Surface, fit: Fit) -> Surface:
    """The closed surface without the parts that are both thin and far from the body."""
    gaps, nearest = fit.nearest_vertices(surface.vertices)
    far = np.flatnonzero(gaps > _NEAR)
    inward = -surface.normals[far]
    if not len(far):
        return surface
    # The other side of a growth stands off too.
    outer = Surface(surface.vertices, surface.faces[touching(surface, gaps > _NEAR)])
    hits = RayCaster(outer).cast(surface.vertices[far] + 0.001 * inward, inward)
    far, inward = far[hits.mask], inward[hits.mask]
    thickness = np.linalg.norm(hits.blend(surface.vertices) - surface.vertices[far], axis=1)
    on_head = (fit.model.weights @ MOVES[JOINT["head"]] > 0.5)[nearest[far]]
    thin = np.zeros(len(gaps), bool)
    thin[far] = (gaps[far] > _NEAR + _STOUT * thickness) & ~(on_head & (thickness > _LOCK))
    # The two sides must face apart, which spares the edge of a hem.
    thin[far] &= thin[hits.corners].any(1) & (np.einsum("ni,ni->n", hits.blend(surface.normals), inward) > 0.6)
    return cut_away(surface, touching(surface, grown(surface, thin))).largest_part() if thin.any() else surface
