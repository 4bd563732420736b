"""Spreads values along a mesh."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu


def diffused(edges: sparse.spmatrix, values: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The smoothest values (V, C) that keep near the given ones, each as firmly as its confidence (V,) says.

    `edges` (V, V) holds the edges' weights. A confidence of c lets a value blur over about 1 / sqrt(c) edges.
    """
    confidence = confidence + 1e-9  # A piece with no confident vertex takes its own mean.
    system = (sparse.diags(np.asarray(edges.sum(1)).ravel() + confidence) - edges).tocsc()
    solver = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return solver.solve(values * confidence[:, None])
