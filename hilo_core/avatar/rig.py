"""From the dense surface to a skinned game mesh in the T-pose."""

import numpy as np
from scipy.spatial import cKDTree

from ..body.fit import Fit
from ..body.skinning import unskin
from ..mesh import Surface
from .character import SkinnedMesh
from .simplify import simplified


def rigged(dense: Surface, fit: Fit, triangles: int) -> SkinnedMesh:
    """The game mesh in the fit's model frame."""
    weights = fit.model.weights[cKDTree(fit.body.surface.vertices).query(dense.vertices)[1]].astype(np.float32)
    rest = Surface(unskin(dense.vertices, weights, fit.body.transforms), dense.faces)
    return simplified(SkinnedMesh(rest, weights), triangles)
