"""Learns the body fit's pose prior from the generator's poses, and its landmark places from the pictures."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.special import softmax

from hilo_core.body.anchors import LANDMARK_BONES, LANDMARK_JOINTS
from hilo_core.body.model import open_body
from hilo_core.body.priors import GROUPS, PRIORS_FILE, Mixture
from hilo_core.body.skeleton import mirror_pose
from hilo_core.body.skinning import joint_transforms
from hilo_core.rotations import to_matrices

from .generate import camera_of, params_of
from .records import read_record

_COMPONENTS = {"stance": 12, "head": 1, "left": 10, "right": 10}
_LEAST_SPREAD = 0.035  # Radians.


def learn_priors(pictures: list[Path]) -> None:
    """Write the priors that ship, from records of generated people."""
    names = ("labels", "focal", "rotation", "position", "shape", "pose", "translation", "landmark_pixels")
    records = [read_record(path, *names) for path in pictures]
    poses = np.unique([record["pose"] for record in records], axis=0)
    poses = np.concatenate([poses, mirror_pose(poses)])
    poses[:, 0] = to_matrices(poses[:, 0])[:, 1]
    arrays = dict(zip(("offsets", "errors"), _landmark_places(records)))
    for group, joints in GROUPS.items():
        mixture = fit_mixture(poses[:, joints].reshape(len(poses), -1), _COMPONENTS[group])
        arrays |= {f"{group}.{name}": array for name, array in vars(mixture).items()}
    save_file(
        {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}, PRIORS_FILE, {"version": "1"}
    )


def fit_mixture(values: np.ndarray, count: int) -> Mixture:
    """A Gaussian mixture of samples (N, D), by expectation maximisation."""
    centres = np.random.default_rng(0).choice(values, count, replace=False)
    shares = softmax(-5 * ((values - centres[:, None]) ** 2).sum(2), 0)
    for _ in range(30):
        totals = shares.sum(1) + 1e-9
        means = shares @ values / totals[:, None]
        centred = values - means[:, None]
        covariances = (centred * shares[..., None]).transpose(0, 2, 1) @ centred / totals[:, None, None]
        covariances += _LEAST_SPREAD**2 * np.eye(values.shape[1])
        costs = np.linalg.slogdet(covariances)[1] - 2 * np.log(totals / len(values))
        mixture = Mixture(means, np.linalg.inv(np.linalg.cholesky(covariances)), costs)
        shares = softmax(-mixture.surprises(values) / 2, 0)
    return mixture


def _landmark_places(records: list[dict[str, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Each landmark's offset (33, 3) from its joint that best meets its sight lines, and its median error (33,)."""
    model, slopes, misses = open_body(), [], []
    for record in records:
        camera, params = camera_of(record), params_of(record)
        joints = model.joints + np.tensordot(params.shape, model.joint_directions, 1)
        bones = joint_transforms(to_matrices(params.pose[:22]), joints[:22], params.translation)[LANDMARK_BONES]
        places = camera.to_view((bones[..., :3] @ joints[LANDMARK_JOINTS, :, None])[..., 0] + bones[..., 3])
        lines = (record["landmark_pixels"] - camera.centre) * (1, -1) / camera.focal
        sideways = np.concatenate([np.tile(np.eye(2), (33, 1, 1)), lines[..., None]], 2)
        slopes.append(sideways @ camera.rotation @ bones[..., :3])
        misses.append(sideways @ places[..., None])
    slope, miss, offsets = np.array(slopes), np.array(misses), np.zeros((33, 3, 1))
    for _ in range(15):
        errors = np.linalg.norm(miss + slope @ offsets, axis=2, keepdims=True)
        weighted = (slope / (errors**2 + 0.02**2)).swapaxes(2, 3)
        offsets = -np.linalg.solve((weighted @ slope).sum(0), (weighted @ miss).sum(0))
    return offsets[..., 0], np.median(errors, 0).ravel()
