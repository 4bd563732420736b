"""The CAPE test set that ICON distributes: scans, SMPL meshes, and three pictures of each with their cameras."""

from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np
from PIL import Image

from hilo_core.body.model import BodyModel
from hilo_core.camera import Camera
from hilo_core.errors import HiloError
from hilo_core.networks import Networks
from hilo_core.rotations import unit

from .meshes import Placing, read_body_mesh, read_scan
from .pictures import FAR, Picture, cut_out
from .subjects import Subject, with_given_body

_FASHION = 50  # The list's first entries are the fashion poses, and all the rest are the others.
_UNITS = (100, 1)  # What the calibrations may take a scan's metre to be; the one that fits the picture is used.


@dataclass(frozen=True)
class CapeScan:
    name: str
    folder: Path  # It holds `cape` and `cape_3views`.
    group: str

    def load(self, model: BodyModel, networks: Networks, random: np.random.Generator) -> Subject:
        cape = self.folder / "cape"
        pieces, body = read_scan(cape / f"scans/{self.name}.obj"), read_body_mesh(cape / f"smpl/{self.name}.obj")
        try:
            with np.load(cape / ("fits" if (cape / "fits").is_dir() else "smpl") / f"{self.name}.npz") as fit:
                subject = with_given_body(pieces, body, fit["pose"], model, random)
            pictures = tuple(self._picture(view, subject) for view in ("000", "120", "240"))
        except (OSError, ValueError, KeyError, BadZipFile) as error:
            raise HiloError(f"Its pose or its pictures cannot be read ({error}).") from error
        assert subject.placing
        return replace(subject, unit=1 / subject.placing.scale, pictures=pictures, group=self.group)

    def _picture(self, view: str, subject: Subject) -> Picture:
        assert subject.placing
        folder = self.folder / "cape_3views" / self.name
        pixels = np.array(Image.open(folder / f"render/{view}.png").convert("RGBA"))
        mask_file = folder / f"mask/{view}.png"
        mask = np.array(Image.open(mask_file).convert("L")) if mask_file.exists() else pixels[..., 3]
        holes = (mask > 127) & ~pixels[..., :3].any(2)
        image = cv2.inpaint(pixels[..., :3].copy(), holes.view(np.uint8), 3, cv2.INPAINT_TELEA)
        extrinsic, intrinsic = np.loadtxt(folder / f"calib/{view}.txt").reshape(2, 4, 4)
        shown = np.argwhere(mask > 127)[:, ::-1]
        for scale in _UNITS:
            camera = _camera(
                intrinsic @ extrinsic * (scale, scale, scale, 1), subject.placing, (mask.shape[1], len(mask))
            )
            scan = camera.project(subject.scene.surface.vertices)
            if np.abs([scan.min(0) - shown.min(0), scan.max(0) - shown.max(0)]).max() < 0.03 * len(mask):
                return cut_out(image, mask, camera)
        raise HiloError(f"The calibration {view}.txt does not lay the scan over its picture.")


def cape_scans(folder: Path) -> list[CapeScan]:
    """In the order of `cape/test.txt`. `folder` is `cape` or the one that holds it."""
    folder = folder.parent if (folder / "test.txt").is_file() else folder
    if not (listing := folder / "cape/test.txt").is_file():
        return []
    names = [Path(line).name for line in listing.read_text("utf-8-sig").split()]
    return [CapeScan(name, folder, "CAPE-FP" if i < _FASHION else "CAPE-NFP") for i, name in enumerate(names)]


def _camera(projection: np.ndarray, placing: Placing, size: tuple[int, int]) -> Camera:
    """From the matrix (4, 4) that takes the scan's file into a cube from -1 to 1, with y down."""
    right, down = projection[:2, :3]
    rotation = unit(np.stack([right, -down, np.cross(down, right)]))
    x, y = (projection[:2] @ [*placing.middle, 1] + 1) * size / 2
    focal = float(np.linalg.norm(right)) * size[0] / 2 / placing.scale
    return Camera(size, focal * FAR, (x, y), rotation, FAR * rotation[2])
