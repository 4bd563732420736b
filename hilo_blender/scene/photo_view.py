"""The camera that matches the photo, with the photo and its mask hanging before it, and the artist's corrections."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ..errors import Failure
from . import armature, record
from .images import new_material, packed_image, pixels
from .meshes import new_mesh

_BEHIND = 1.5  # Metres from the body to the pictures, so that no limb passes through the mask.
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def add(rig: bpy.types.Object, arrays: dict[str, np.ndarray]) -> None:
    """The pictures are objects, not camera backgrounds: so the mask can be painted, and any render size fits."""
    width, height, focal, x, y = arrays["lens"]
    camera = _add(rig, "camera", _lens(f"{rig.name}_camera", width, height, focal, x, y), rig)
    camera.matrix_basis = Matrix(arrays["camera"].tolist())
    depth = arrays["camera"][:3, 3] @ arrays["camera"][:3, 2] + _BEHIND
    camera.data.clip_end = 2 * depth + 100
    size = np.array([width, height]) * depth / focal

    image = packed_image(f"{rig.name}_mask", arrays["mask"])
    image["hilo_mask"] = True
    corners = np.c_[(_SQUARE - 0.5) * size, np.zeros(4)]
    mask = _add(rig, "mask", new_mesh(image.name, corners, np.arange(4)[None], _SQUARE), camera)
    mask.data.materials.append(new_material(image.name, image))
    mask["hilo_image"] = image

    photo = _add(rig, "photo", None, camera)
    photo.empty_display_type, photo.empty_display_size = "IMAGE", size.max()
    photo.data = packed_image(photo.name, arrays["photo"])
    photo.empty_image_depth, photo.empty_image_side, photo.use_empty_image_alpha = "FRONT", "FRONT", True
    photo.color[3], photo.hide_select = 0.45, True
    for picture in (mask, photo):
        picture.location = (width / 2 - x) * depth / focal, (y - height / 2) * depth / focal, -depth
        picture.hide_render = True


def write_saved(rig: bpy.types.Object, path: Path) -> None:
    """Write the fit that an armature keeps; for a fitted body, with its pose and mask as they are now."""
    arrays = {"fit": np.frombuffer(rig.data["hilo"]["fit"], np.uint8)}
    if record.facts(rig)["kind"] == "fit":
        if rig.data.pose_position == "REST":
            raise Failure(f"{rig.name} is shown in its rest position. Switch its armature back to Pose Position.")
        arrays["turns"], arrays["pelvis"] = armature.read_pose(rig)
        colours = pixels(record.part(rig, "mask")["hilo_image"])[::-1]
        arrays["mask"] = (255 * (colours[..., :3].mean(2) * colours[..., 3]).clip(0, 1)).round().astype(np.uint8)
    np.savez(path, **arrays)  # type: ignore[arg-type]


def _lens(name: str, width: float, height: float, focal: float, x: float, y: float) -> bpy.types.Camera:
    """From the picture's size, focal length and optical centre in pixels. The whole picture fits in the frame."""
    lens, render = bpy.data.cameras.new(name), bpy.context.scene.render
    is_narrow = width / height < render.resolution_x / render.resolution_y
    side = height if is_narrow else width
    lens.sensor_fit, lens.sensor_height = "VERTICAL" if is_narrow else "HORIZONTAL", lens.sensor_width
    lens.lens = focal / side * lens.sensor_width
    lens.shift_x, lens.shift_y = (width / 2 - x) / side, (y - height / 2) / side
    return lens


def _add(rig: bpy.types.Object, role: str, data: bpy.types.ID | None, parent: bpy.types.Object) -> bpy.types.Object:
    thing = bpy.data.objects.new(f"{rig.name}_{role}", data)
    thing["hilo_role"], thing.parent = role, parent
    rig.users_collection[0].objects.link(thing)
    return thing
