"""THuman2.0 and 2.1, as their archives unpack into one folder, or in ICON's arrangement."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hilo_core.body.model import BodyModel
from hilo_core.networks import Networks

from .meshes import read_body_mesh, read_scan
from .pickles import read_arrays
from .subjects import Subject, with_fitted_body, with_given_body

_NUMBER = "[0-9]" * 4


@dataclass(frozen=True)
class ThumanScan:
    name: str
    scan: Path
    body: Path | None  # Its scale and place are taken from this mesh, as the parameters' conventions changed in 2.1.

    def load(self, model: BodyModel, networks: Networks, random: np.random.Generator) -> Subject:
        if self.body is None:
            return with_fitted_body(read_scan(self.scan), model, networks, random)
        name = "smplx_param.pkl" if self.body.stem == "mesh_smplx" else f"{self.name}.pkl"
        angles = np.concatenate(read_arrays(self.body.with_name(name), "global_orient", "body_pose"), None)
        return with_given_body(read_scan(self.scan), read_body_mesh(self.body), angles, model, random)


def thuman_scans(folder: Path) -> list[ThumanScan]:
    """In the order of their numbers."""

    def found(pattern: str) -> list[Path]:
        return [path for depth in range(3) for path in sorted(folder.glob("*/" * depth + pattern))]

    scans = {path.stem: path for path in found(f"{_NUMBER}/{_NUMBER}.obj")}
    bodies = {path.stem: path for path in found(f"smplx/{_NUMBER}.obj")}
    bodies |= {path.parent.name: path for path in found(f"{_NUMBER}/mesh_smplx.obj")}
    return [ThumanScan(name, scans[name], bodies.get(name)) for name in sorted(scans)]
