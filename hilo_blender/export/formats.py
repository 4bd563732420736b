"""Writes an avatar as FBX, GLB or USD with Blender's exporters."""

import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy

from ..errors import Failure
from ..scene import clips, record
from ..scene.changes import scratch_scene
from . import engines
from .copies import Copier, parts_of

_PLAIN = {"bones": None, "units_per_metre": 1.0, "up": "Y"}


def export(rig: bpy.types.Object, path: Path, engine: str | None) -> None:
    """The file appears whole, after its textures."""
    suffix, preset = path.suffix.lower(), record.facts(rig)["engines"][engine] if engine else _PLAIN
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".hilo-partial-", dir=path.parent) as name:
            folder = Path(name)
            _write(rig, folder / path.name, preset, suffix)
            for file in sorted(folder.rglob("*"), key=lambda file: file == folder / path.name):
                if file.is_file() and (suffix != ".glb" or file.name == path.name):
                    (target := path.parent / file.relative_to(folder)).parent.mkdir(exist_ok=True)
                    file.replace(target)
    except OSError as error:
        raise Failure(f"Cannot write {path}: {error.strerror}.") from error


def write_blend(rig: bpy.types.Object, path: Path, engine: str | None) -> None:
    """Write the current scene, which holds this avatar alone. It keeps its fit, so that it can be corrected."""
    if engine:
        engines.rename_bones(rig, record.facts(rig)["engines"][engine]["bones"])
    try:
        bpy.data.libraries.write(str(path), {bpy.context.scene})
    except (OSError, RuntimeError) as error:
        raise Failure(f"Cannot write {path.name}. Is the disk full?") from error


def _write(rig: bpy.types.Object, path: Path, preset: dict[str, Any], suffix: str) -> None:
    originals, is_fbx = parts_of(rig), suffix == ".fbx"
    playing = rig.animation_data and rig.animation_data.action
    for thing in originals:
        thing.update_from_editmode()
    with ExitStack() as loans, scratch_scene():
        copier = Copier(loans, path.parent if is_fbx else path.with_name("textures"))
        parts = copier.avatar(originals)
        # GLB and USD state their own axes and units.
        engines.to_origin(parts, *((preset["units_per_metre"], preset["up"]) if is_fbx else (1.0, "Z")))
        if preset["bones"]:
            engines.rename_bones(parts[0], preset["bones"])
        if is_fbx:
            copier.rename(parts[0], "Armature", bpy.data.objects)  # Unreal makes a bone of any other name.
            _fbx(path, preset["up"])
        elif suffix == ".glb":
            _glb(path)
        else:
            _usd(path, parts[0], bool(playing) and not playing.get("hilo_test"))


def _fbx(path: Path, up: str) -> None:
    bpy.context.scene.frame_set(bpy.context.scene.bl_rna.properties["frame_current"].hard_min)  # Before every clip.
    _call(
        bpy.ops.export_scene.fbx,
        filepath=str(path),
        apply_scale_options="FBX_SCALE_ALL",
        use_space_transform=False,
        axis_up=up,
        axis_forward="-Z" if up == "Y" else "Y",
        add_leaf_bones=False,
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        use_tspace=True,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )
    # The exporter records absolute paths. Their stand-ins are as long, so that the file's offsets still hold.
    data, folder, blend = path.read_bytes(), os.fsencode(os.path.abspath(path.parent)), os.fsencode(bpy.data.filepath)
    data = data.replace(folder, (b"./" * len(folder))[: len(folder)]).replace(blend, b" " * len(blend))
    stem = os.fsencode(path.stem)
    path.write_bytes(data.replace(stem + b".fbm", (b"./" * len(data[: len(stem) + 4]))[: len(stem) + 4]))


def _glb(path: Path) -> None:
    _call(
        bpy.ops.export_scene.gltf,
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_tangents=True,
        export_anim_single_armature=False,
        export_anim_slide_to_zero=True,
    )
    path.with_suffix(".glb").replace(path)  # The exporter writes the suffix in lower case.


def _usd(path: Path, rig: bpy.types.Object, is_playing: bool) -> None:
    """USD holds one clip: the one that was playing, or else the photo's pose."""
    scene = bpy.context.scene
    if actions := clips.stored(rig):
        action = actions[-1 if is_playing else 0]
        rig.animation_data.use_nla = False
        clips.play(rig, action)
        scene.frame_start, scene.frame_end = map(round, action.frame_range)
    textures = {"export_textures": False} if bpy.app.version < (4, 3) else {"export_textures_mode": "PRESERVE"}
    _call(
        bpy.ops.wm.usd_export,
        filepath=str(path),
        export_animation=bool(actions),
        export_custom_properties=False,
        relative_paths=True,
        **textures,
    )


def _call(exporter: Any, **options: Any) -> None:
    name = Path(options["filepath"]).name
    try:
        result = exporter(**options)
    except AttributeError as error:
        raise Failure(f"Cannot write {name}: this Blender lacks that format's exporter, or has it disabled.") from error
    except RuntimeError as error:
        raise Failure(f"Cannot write {name}: {str(error).strip().splitlines()[-1]}") from error
    if result != {"FINISHED"}:
        raise Failure(f"Blender's exporter did not write {name}.")
