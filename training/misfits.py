"""Bodies that are wrong: by the paper's noise, or as the body fit really gets them wrong."""

from dataclasses import replace
from functools import cache

import numpy as np

from hilo_core.body.fitting import fit_body
from hilo_core.body.model import BodyParams, open_body
from hilo_core.body.skeleton import JOINT, SIDES
from hilo_core.cues.crop import from_landmark_vector
from hilo_core.cues.maps import Cues
from hilo_core.errors import HiloError
from hilo_core.photo.person import Landmarks, Person

from .records import Record

_NOISY_JOINTS = [
    JOINT[f"{s}_{name}"] for s in SIDES for name in ("knee", "ankle", "collar", "shoulder", "elbow", "wrist")
]
_WORST_FIT = 0.04  # Metres across the picture, on average. Beyond this, limbs have been mistaken for each other.


def with_noise(params: BodyParams, deviation: float, random: np.random.Generator) -> BodyParams:
    """The paper's noise test: Gaussian noise on the shape and, in radians, on twelve joints of the limbs."""
    pose = params.pose.copy()
    pose[_NOISY_JOINTS] += random.normal(0, deviation, (len(_NOISY_JOINTS), 3))
    return replace(params, shape=random.normal(params.shape, deviation), pose=pose)


def misfit(record: Record, cues: Cues, true: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """The world vertices (V, 3) of the body fitted to a picture, or None if the fit fails. `true` are the right ones.

    Most of each bone's error in depth is taken out. The field cannot see it, and would learn only to blur its limbs.
    """
    landmarks = Landmarks(record["landmark_pixels"], *from_landmark_vector(record["landmarks"]))
    try:
        fit = fit_body(Person(cues.image, cues.camera, cues.camera, cues.mask, landmarks), cues)
    except HiloError:
        return None
    found, true = fit.cues.camera.to_view(fit.body.surface.vertices), cues.camera.to_view(true)
    basis, inverse = _bones()
    errors = true[:, 2] - found[:, 2]
    shift = basis @ (inverse @ errors)
    shift -= random.uniform(0, 0.3) * (shift - np.median(shift))
    found *= (1 + shift / found[:, 2])[:, None]
    missed = np.linalg.norm(found - true, axis=1)[open_body().coarse_faces].mean()
    return cues.camera.to_world(found) if missed < _WORST_FIT else None


@cache
def _bones() -> tuple[np.ndarray, np.ndarray]:
    """Values (V, K) that follow each bone, constant or rising along it, and their pseudo-inverse (K, V)."""
    model = open_body()
    weights = model.weights[:, model.weights.max(0) > 0.5]
    axes = [np.ptp(model.template[share > 0.5], axis=0).argmax() for share in weights.T]
    basis = np.c_[model.weights, weights * model.template[:, axes]]
    return basis, np.linalg.pinv(basis, 1e-4)
