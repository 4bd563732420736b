"""Gives the field's surface the body's own hands, face and ears."""

import numpy as np
from manifold3d import Manifold, Mesh64, OpType

from ..body.model import PosedBody
from ..mesh import Surface
from .hands import body_hands, without_mittens
from .head import meet_at_face
from .smoothing import faired, grown


def grafted(surface: Surface, body: PosedBody) -> Surface:
    """One closed surface, from a closed surface around the open body in any pose.

    The parts are joined by a boolean union, so a hand in a pocket or an ear under a hood simply does not show.
    """
    surface, head = meet_at_face(without_mittens(surface, body), body)
    union, seam = _union([surface, head, *body_hands(body)])
    return faired(union, grown(union, seam), 2).largest_part()


def _union(parts: list[Surface]) -> tuple[Surface, np.ndarray]:
    """The outer surface of closed meshes, and which of its vertices (V,) lie where two of them meet."""
    solids = [
        Manifold(Mesh64(np.array(p.vertices, float, order="C"), np.array(p.faces, np.uint64, order="C"))) for p in parts
    ]
    mesh = Manifold.batch_boolean(solids, OpType.Add).to_mesh64()
    union = Surface(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64))
    used_by = np.zeros(len(union.vertices), int)
    for faces in np.split(union.faces, np.array(mesh.run_index[1:-1]) // 3):
        used_by[faces] += 1
    return union, used_by > 1
