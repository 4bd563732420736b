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
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".hilo-draft-", dir=path.parent) as folder:
            draft = Path(folder, f"hilo-export-draft{path.suffix.lower()}")
            _write(rig, draft, record.facts(rig)["engines"][engine] if engine else _PLAIN)
            for texture in [] if draft.suffix == ".glb" else list(draft.parent.rglob("*.png")):
                (target := path.parent / texture.relative_to(folder)).parent.mkdir(exist_ok=True)
                texture.replace(target)
            draft.replace(path)
    except RuntimeError as error:  # From an exporter.
        raise Failure(f"Cannot write {path.name}: {str(error).strip().splitlines()[-1]}") from error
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


def _write(rig: bpy.types.Object, path: Path, preset: dict[str, Any]) -> None:
    originals, is_fbx = parts_of(rig), path.suffix == ".fbx"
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
        elif path.suffix == ".glb":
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
    # The exporter records absolute paths, and a .fbm folder that the textures are not in. Each becomes a "././." of
    # the same length, so that the file's offsets still hold.
    data = path.read_bytes()
    for text in map(os.fsencode, (os.path.abspath(path.parent), f"{path.stem}.fbm", bpy.data.filepath)):
        data = data.replace(text, (b"./" * len(text))[: len(text)])
    path.write_bytes(data)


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
    try:
        result = exporter(**options)
    except AttributeError as error:
        raise RuntimeError("this Blender lacks that format's exporter, or has it disabled.") from error
    if result != {"FINISHED"}:
        raise RuntimeError("Blender's exporter gave up.")
