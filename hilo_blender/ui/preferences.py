"""The add-on's preferences."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..install import environment
from .setup_ops import draw_set_up


class HILO_AP_preferences(bpy.types.AddonPreferences):
    bl_idname = environment.ADDON

    folder: StringProperty(
        name="Set Up Folder",
        description="Where Set Up puts its libraries and models. Empty means a folder in your user data",
        subtype="DIR_PATH",
    )
    gpu: BoolProperty(name="Use the NVIDIA GPU", description="Install the larger build of PyTorch that runs on the GPU")
    device: EnumProperty(
        name="Device",
        description="What runs the networks",
        items=(
            ("auto", "Automatic", "The GPU if it works, and else the CPU"),
            ("cpu", "CPU", "The processor"),
            ("cuda", "NVIDIA GPU", "CUDA, which needs the GPU build"),
            ("mps", "Apple GPU", "Metal, on Apple Silicon"),
        ),
    )
    python: StringProperty(
        name="Own Python",
        description="A Python that already has the hilo package, in place of Set Up's. HILO_PYTHON overrides this",
        subtype="FILE_PATH",
    )
    models: StringProperty(
        name="Own Models",
        description="A folder that `hilo download` has filled, for work offline. HILO_MODELS overrides this",
        subtype="DIR_PATH",
    )
    weights: StringProperty(
        name="Own Weights", description="A folder of weights that you trained, in place of HiLo's", subtype="DIR_PATH"
    )

    def draw(self, context: bpy.types.Context) -> None:
        draw_set_up(self.layout, context)
        self.layout.operator("hilo.remove", icon="TRASH")
        column = self.layout.column()
        column.use_property_split = True
        column.prop(self, "folder", placeholder=str(environment.folder()))
        for name in ("device", "python", "models", "weights"):
            column.prop(self, name)


CLASSES = (HILO_AP_preferences,)
