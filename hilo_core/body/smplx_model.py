"""A licensed SMPL-X model behind the open body's interface. The `smplx` package poses it, but never reads it."""

import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from scipy.sparse.csgraph import connected_components

from ..errors import HiloError
from ..mesh import Surface
from .model import BodyModel, BodyParams, PosedBody
from .registration import laid_over, registered
from .skeleton import JOINT_COUNT, PARENTS

BETAS = 10
_ARRAYS = ("v_template", "shapedirs", "posedirs", "J_regressor", "weights", "f", "kintree_table")


@dataclass(frozen=True)
class SmplxModel(BodyModel):
    pose_directions: np.ndarray  # (486, V * 3)
    regressor: np.ndarray  # (55, V), from vertices to joints.

    def pose(self, params: BodyParams) -> PosedBody:
        """Shape and pose the body, with its pose correctives. A zero pose has flat hands."""
        from smplx.lbs import lbs

        arrays = [params.shape[None], params.pose.reshape(1, -1), self.template]
        arrays += [self.shape_directions.transpose(1, 2, 0), self.pose_directions, self.regressor]
        tensors = [torch.as_tensor(array, dtype=torch.float64) for array in arrays]
        vertices, _ = lbs(*tensors, torch.from_numpy(PARENTS), torch.from_numpy(self.weights))
        return replace(super().pose(params), surface=Surface(vertices[0].numpy() + params.translation, self.faces))


@lru_cache(1)
def read_smplx(path: Path) -> SmplxModel:
    """Read a file such as `SMPLX_NEUTRAL.npz`, without pickle. The eyeballs go, and the mouth is closed."""
    if find_spec("smplx") is None:
        raise HiloError("An SMPL-X model needs the smplx package, whose licence is non-commercial: pip install smplx.")
    template, shapes, poses, regressor, weights, faces, tree = _read_arrays(path)
    if regressor.shape[:1] != (JOINT_COUNT,):
        raise HiloError(f"{path} does not have SMPL-X's {JOINT_COUNT} joints; SMPL and SMPL+H models will not do.")
    count = regressor.shape[-1]
    found = (template.shape, shapes.shape[:-1], poses.shape, weights.shape, faces.shape[1:], tree.shape)
    wanted = ((count, 3), (count, 3), (count, 3, 9 * (JOINT_COUNT - 1)), (count, JOINT_COUNT), (3,), (2, JOINT_COUNT))
    if (
        found != wanted
        or not np.array_equal(tree[0, 1:], PARENTS[1:])
        or not (faces.size and 0 <= faces.min() <= faces.max() < count)
        or not all(np.isfinite(array).all() for array in (template, shapes, poses, regressor, weights))
    ):
        raise HiloError(f"The arrays in {path} do not fit together as an SMPL-X model's do.")
    faces, directions = closed_faces(Surface(template, faces.astype(np.int64))), shapes[..., :BETAS].transpose(2, 0, 1)
    return SmplxModel(
        template=template,
        shape_directions=directions.copy(),
        joints=regressor @ template,
        joint_directions=regressor @ directions,
        weights=weights,
        faces=faces,
        coarse_faces=faces,
        uvs=np.zeros((len(faces), 3, 2)),
        pose_directions=poses.reshape(3 * count, -1).T,
        regressor=regressor,
    )


def converted(model: BodyModel, pose: np.ndarray, body: Surface) -> BodyParams:
    """The parameters with which `model` best matches another model's body in a pose (55, 3)."""
    return registered(model, laid_over(model, pose, body), body)[0]


def closed_faces(surface: Surface) -> np.ndarray:
    """The faces (F, 3) of the mesh's largest part, with a fan across each hole. No vertex is added or renumbered."""
    _, parts = connected_components(surface.neighbours(), directed=False)
    faces = surface.faces[parts[surface.faces[:, 0]] == np.bincount(parts).argmax()]
    starts, ends, count = faces.ravel(), faces[:, [1, 2, 0]].ravel(), len(surface.vertices)
    on_rim = ~np.isin(starts * count + ends, ends * count + starts)
    starts, ends = starts[on_rim], ends[on_rim]
    _, holes = connected_components(Surface(surface.vertices, np.c_[starts, ends, ends]).neighbours(), directed=False)
    hubs = np.unique(holes, return_index=True)[1][holes[starts]]
    return np.r_[faces, np.c_[ends, starts, hubs][(starts != hubs) & (ends != hubs)]]


def _read_arrays(path: Path) -> list[np.ndarray]:
    if not path.is_file():
        raise HiloError(f"The SMPL-X model {path} is not a file; name one such as SMPLX_NEUTRAL.npz.")
    if not zipfile.is_zipfile(path):
        raise HiloError(f"{path} is not a whole .npz file; use SMPL-X's .npz model, since a .pkl could run code.")
    try:
        with np.load(path) as file:
            if missing := [name for name in _ARRAYS if name not in file]:
                raise HiloError(f"{path} is not an SMPL-X model: it has no {', '.join(missing)}.")
            return [file[name].astype(float) for name in _ARRAYS]
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise HiloError(f"{path} is damaged, or keeps the model's arrays as pickles, which are not loaded.") from error
