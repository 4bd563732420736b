"""Makes up the surface that contact hid, from the body and the thickness of the clothes around it."""

import numpy as np
from scipy.spatial import KDTree

from ...body.model import PosedBody
from ...mesh import Surface
from ...rays import RayCaster
from ...rotations import unit
from ...surface.smoothing import grown, ramp
from .cover import Cover, leg_sides, past_wrist
from .diffusion import diffused
from .parts import part_shares, reach
from .skirt import Fork

_STUB = 0.05  # Metres of hand that are made, so that the wrist comes out round.
_ASTRAY = 0.05  # Metres between where a ray left the clothes and where it would at rest, if they are another part's.
_MISSING = 0.05  # Metres from any clothes at which a piece of body counts as lost from the surface.
_THICKNESS = (-0.015, 0.08)  # The least and the most, in metres. The fitted body may poke out of the clothes.


def lining(cover: Cover, clothed: RayCaster, body: PosedBody, weights: np.ndarray, fork: Fork) -> Surface:
    """An open mesh over the body's vertices, in the cover's pose, that stops the cover's holes."""
    rest = Surface(body.rest_vertices + fork.spread(body.rest_vertices[:, 1], leg_sides(weights)), body.surface.faces)
    mean = rest.neighbour_mean()
    normals, posed_normals = (unit(mean @ (mean @ surface.normals)) for surface in (rest, body.surface))

    # From inside the clothes look outwards; where the body pokes out, look back in.
    thickness, seen, facing = reach(clothed, body.surface.vertices, posed_normals)
    outside = facing <= 0
    back, seen[outside], entering = reach(clothed, body.surface.vertices[outside], -posed_normals[outside])
    thickness[outside], facing[outside] = -np.minimum(back, 1), -entering * (back < _MISSING)
    miss = np.linalg.norm(cover.vertices[seen] - rest.vertices - thickness[:, None] * normals, axis=1)
    own = cover.sound[seen] & ((cover.parts[seen] == part_shares(weights).argmax(1)) | (miss < _ASTRAY))

    hidden = ~own
    nearest, _ = KDTree(cover.vertices[cover.sound], balanced_tree=False).query(
        rest.vertices[outside], distance_upper_bound=_MISSING
    )
    hidden[outside] = (nearest > _MISSING) | (~own & (facing > 0))[outside]
    x, y, _ = rest.vertices.T
    if fork.skirt:  # The insides of the legs lie deep within it.
        hidden &= ~(
            (y > fork.height - 0.02) & (y < -0.05) & (normals[:, 0] * np.sign(x) + normals[:, 1] * (y > -0.2) < -0.2)
        )
    hand = past_wrist(rest.vertices, body)
    hidden = (hidden | (hand > 0)) & (hand < _STUB)

    known = own & (facing > 0.5) & (miss < _ASTRAY) & (thickness < 2 * _THICKNESS[1])
    thickness = np.where(known, np.clip(thickness, *_THICKNESS), 0.003)
    solved = grown(rest, grown(rest, hidden))
    edges = rest.neighbours()[solved][:, solved]
    thickness[solved] = diffused(edges, thickness[solved, None], np.where(known, 1.0, 0.02)[solved])[:, 0]
    vertices = rest.vertices + (thickness * ramp(hand, 0.01, -0.02))[:, None] * normals
    return Surface(vertices, rest.faces[hidden[rest.faces].sum(1) >= 2])
