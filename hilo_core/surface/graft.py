"""Gives the field's surface the body's own hands, face and ears."""

import numpy as np
from manifold3d import Manifold, Mesh64, OpType

from ..body.model import PosedBody
from ..cues.maps import Cues
from ..mesh import Surface, join
from ..rotations import unit
from .hands import body_hands, without_mittens
from .head import meet_at_face
from .smoothing import blended, touching

_CREASE = np.radians(65)


def grafted(surface: Surface, body: PosedBody, cues: Cues | None = None) -> Surface:
    """One closed surface, from a closed surface around the open body in any pose.

    The parts are joined by a boolean union, so a hand in a pocket or an ear under a hood simply does not show.
    `cues`, if the body is posed as in their picture, tell the head's skin from its hair.
    """
    surface, head = meet_at_face(without_mittens(surface, body), body, cues)
    parts = [surface, head, *body_hands(body)]
    mesh = Manifold.batch_boolean([_solid(part) for part in parts], OpType.Add).to_mesh64()
    union = Surface(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64)).largest_part()
    # The union copies the vertices that it keeps, bit for bit, and makes new ones where two parts meet.
    seam = ~np.isin(union.vertices.sum(1), join(parts).vertices.sum(1))
    return blended(union, seam & _flat(union, seam))


def _solid(surface: Surface) -> Manifold:
    return Manifold(Mesh64(np.array(surface.vertices, float, order="C"), np.array(surface.faces, np.uint64, order="C")))


def _flat(surface: Surface, chosen: np.ndarray) -> np.ndarray:
    """Which of the chosen vertices (V,) lie on no crease. A cuff, a hairline or a finger on a hip keeps its crease."""
    faces = surface.faces[touching(surface, chosen)]
    sums = np.zeros_like(surface.vertices)
    np.add.at(sums, faces, unit(Surface(surface.vertices, faces).area_vectors)[:, None])
    return np.linalg.norm(sums, axis=1) > np.bincount(faces.ravel(), minlength=len(sums)) * np.cos(_CREASE / 2)
