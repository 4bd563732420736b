"""Posing, animating and exporting an avatar."""

from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from bpy.props import EnumProperty, StringProperty

from .. import jobs, worker
from ..errors import Failure
from ..install import environment
from ..scene import record
from .properties import ENGINES, absolute, path_property

_SUFFIXES = (".fbx", ".glb", ".usd", ".usda", ".usdc")


def _avatars(context: bpy.types.Context) -> list[bpy.types.Object]:
    return [rig for rig in record.selected(context) if record.kind(rig) == "avatar"]


def _no_avatar(context: bpy.types.Context) -> str | None:
    return None if _avatars(context) else "Select an avatar"


class HILO_OT_pose(jobs.Operator):
    bl_idname = "hilo.pose"
    bl_label = "Pose"
    bl_options = {"UNDO"}

    pose: EnumProperty(
        name="Pose",
        items=(
            ("REST", "Rest Pose", "Stand in the pose that the mesh is bound in"),
            ("PHOTO", "Photo Pose", "Stand as in the photo"),
        ),
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return bpy.types.UILayout.enum_item_description(properties, "pose", properties.pose)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return jobs.allow(cls, _no_avatar(context))

    def run(self, context: bpy.types.Context) -> None:
        from ..scene import clips

        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel()
        for rig in _avatars(context):
            clips.show_photo_pose(rig) if self.pose == "PHOTO" else clips.play(rig, None)


class _Motion(jobs.JobOperator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return jobs.allow(cls, jobs.busy() or environment.not_ready() or _no_avatar(context))

    def load(self, rig: bpy.types.Object, path: str | None, name: str) -> jobs.Steps:
        """Add a clip at the scene's frame rate, and return its action."""
        import numpy as np

        from ..scene import armature, clips

        render, uid = bpy.context.scene.render, rig.session_uid
        skeleton = {"joints": [bone.bone.head_local[:] for bone in armature.joints(rig)]}
        skeleton["rest"] = record.facts(rig)["rest"]
        with TemporaryDirectory(prefix="hilo-") as folder:
            out = str(Path(folder, "motion.npz"))
            yield from worker.request("motion", out=out, path=path, fps=render.fps / render.fps_base, **skeleton)
            with np.load(out) as arrays:
                return clips.add_clip(record.find(uid), name, arrays["poses"], arrays["translations"])

    def start(self, action: bpy.types.Action) -> None:
        scene = bpy.context.scene
        scene.frame_end = max(scene.frame_end, round(action.frame_range[1]))
        scene.frame_set(1)
        if self.interactive and not bpy.context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()


class HILO_OT_load_motion(_Motion):
    """Put a BVH clip, or an SMPL-X or AMASS .npz file, on the avatar as a new action"""

    bl_idname = "hilo.load_motion"
    bl_label = "Load Motion"

    filepath: path_property("Motion", "A .bvh or .npz file")
    filter_glob: StringProperty(default="*.bvh;*.npz", options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.interactive = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self) -> jobs.Steps:
        if not self.filepath:
            raise Failure("Choose a .bvh or .npz file.")
        self.start((yield from self.load(_avatars(bpy.context)[0], absolute(self.filepath), Path(self.filepath).stem)))


class HILO_OT_test_motion(_Motion):
    """Play a short clip that bends the joints, to check the rig. It is never exported"""

    bl_idname = "hilo.test_motion"
    bl_label = "Test Motion"

    def steps(self) -> jobs.Steps:
        from ..scene import clips

        rig = _avatars(bpy.context)[0]
        if action := next((action for action in clips.stored(rig) if action.get("hilo_test")), None):
            clips.play(rig, action)
        else:
            action = yield from self.load(rig, None, "test motion")
            action["hilo_test"] = True
        self.start(action)


class HILO_OT_export(jobs.Operator):
    """Write each selected avatar, with your edits, props and clips, at the origin"""

    bl_idname = "hilo.export"
    bl_label = "Export"

    filepath: path_property("File", "The .fbx, .glb or .usd file. Several avatars each add their name to it")
    engine: EnumProperty(
        name="Engine", description="Whose bone names, axes and scale to use", items=ENGINES, options={"SKIP_SAVE"}
    )
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return jobs.allow(cls, _no_avatar(context))

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        from ..scene.images import file_name

        self.engine = context.scene.hilo.engine
        self.filepath = file_name(_avatars(context)[0].name) + self._suffix(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: bpy.types.Context) -> bool:
        """Add a missing suffix at once, so that the file browser warns about the file that would be replaced."""
        if is_missing := bool(bpy.path.basename(self.filepath)) and not self.filepath.lower().endswith(_SUFFIXES):
            self.filepath += self._suffix(context)
        return is_missing

    def run(self, context: bpy.types.Context) -> None:
        from ..export.formats import export
        from ..scene.images import file_name

        rigs, path = _avatars(context), Path(absolute(self.filepath))
        if path.suffix.lower() not in _SUFFIXES:
            raise Failure("The file's name must end in .fbx, .glb or .usd.")
        paths = [path.with_stem(f"{path.stem}_{file_name(rig.name)}") for rig in rigs] if len(rigs) > 1 else [path]
        if taken := [other for other in paths if other != path and other.exists()]:  # The user never saw these names.
            raise Failure(f"{taken[0]} already exists. Choose another name.")
        for rig, path in zip(rigs, paths):
            export(rig, path, None if self.engine == "none" else self.engine)
            self.note("INFO", f"Wrote {path}")

    def _suffix(self, context: bpy.types.Context) -> str:
        if (chosen := context.scene.hilo.format) != "auto":
            return f".{chosen}"
        return "." + record.facts(_avatars(context)[0])["engines"].get(self.engine, {"format": "glb"})["format"]


CLASSES = (HILO_OT_pose, HILO_OT_load_motion, HILO_OT_test_motion, HILO_OT_export)
