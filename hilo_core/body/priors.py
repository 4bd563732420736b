"""Which poses are likely, and where the pose model puts its landmarks on our body."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from .model import BODY_FILE
from .skeleton import JOINT, SIDES

PRIORS_FILE = BODY_FILE.with_name("priors.safetensors")
# Each group of joints has a mixture of its own. The pelvis stands for the direction of up in its own frame.
GROUPS = {
    "stance": [JOINT[name] for name in ("pelvis", "spine1", "spine2", "spine3")]
    + [JOINT[f"{side}_{name}"] for side in SIDES for name in ("hip", "knee", "ankle")],
    "head": [JOINT["neck"], JOINT["head"]],
    **{side: [JOINT[f"{side}_{name}"] for name in ("collar", "shoulder", "elbow", "wrist")] for side in SIDES},
}


@dataclass(frozen=True)
class Mixture:
    """A mixture of K Gaussians in D dimensions."""

    means: np.ndarray  # (K, D)
    whiteners: np.ndarray  # (K, D, D): they turn a difference from the mean into standard deviations.
    costs: np.ndarray  # (K,) minus twice the logarithm of each one's peak density.

    def surprises(self, values: np.ndarray) -> np.ndarray:
        """Minus twice the logarithm of each Gaussian's density at values (N, D), (K, N)."""
        whitened = (values - self.means[:, None]) @ self.whiteners.transpose(0, 2, 1)
        return np.einsum("knd,knd->kn", whitened, whitened) + self.costs[:, None]


@dataclass(frozen=True)
class Priors:
    mixtures: dict[str, Mixture]  # For each of GROUPS, over its joints' axis-angles.
    offsets: np.ndarray  # (33, 3) metres from each landmark's joint.
    errors: np.ndarray  # (33,) metres: each landmark's usual error in the picture.


@cache
def priors() -> Priors:
    """The file that `python -m training priors` writes."""
    arrays = {name: array.astype(float) for name, array in load_file(PRIORS_FILE).items()}
    mixtures = {group: Mixture(*(arrays[f"{group}.{n}"] for n in ("means", "whiteners", "costs"))) for group in GROUPS}
    return Priors(mixtures, arrays["offsets"], arrays["errors"])
