"""The settings of a reconstruction, shared by the panel and the operators."""

import os
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ..install import environment

ENGINES = (
    ("none", "Any", "SMPL-X bone names, in metres"),
    ("unity", "Unity", "Humanoid bone names, in metres"),
    ("unreal", "Unreal", "The mannequin's bone names, in centimetres"),
    ("godot", "Godot", "The names of Godot's humanoid profile"),
    ("mixamo", "Mixamo", "Mixamo's bone names, in centimetres, with the hips as the root"),
)
_QUALITIES = (
    ("draft", "Draft", "Quickest: 10,000 triangles and 1K textures"),
    ("standard", "Standard", "30,000 triangles and 2K textures"),
    ("fine", "Fine", "Slowest: 70,000 triangles and 4K textures"),
)
_RESTS = (("T", "T-Pose", "Arms level, as most engines expect"), ("A", "A-Pose", "Arms half lowered"))
_SIZES = (("0", "By Quality", "The quality's own size"), *((str(2**n), f"{2**n} px", "") for n in range(8, 14)))
_FRESH = {"SKIP_SAVE"}  # An operator must not remember the last photo's settings.


def path_property(name: str, description: str, subtype: str = "FILE_PATH", **options: Any) -> Any:
    relative = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
    return StringProperty(name=name, description=description, subtype=subtype, options=_FRESH | relative, **options)


class Options:
    """The core's `Settings`. Zero or an empty path leaves the choice to it."""

    quality: EnumProperty(
        name="Quality", description="Detail against time", items=_QUALITIES, default="standard", options=_FRESH
    )
    height: FloatProperty(
        name="Height",
        description="The person's height when standing, from 0.3 to 3 m. A photo cannot tell it",
        default=1.7,
        unit="LENGTH",
        soft_min=0.3,
        soft_max=3,
        options=_FRESH,
    )
    person: IntProperty(
        name="Person",
        description="In a photo of several people: 1 is the largest, 2 the next, and so on",
        default=1,
        min=1,
        soft_max=99,
        options=_FRESH,
    )
    back: path_property("Back Photo", "Optional: the same person from behind, in roughly the same pose")
    mask: path_property("Mask", "Optional: a picture that is white on the person and black elsewhere")
    triangles: IntProperty(
        name="Triangles", description="From 1,000 to 500,000. At zero, the quality decides", min=0, options=_FRESH
    )
    lods: IntProperty(
        name="LODs",
        description="The number of meshes, each with half the triangles of the one before",
        default=1,
        min=1,
        soft_max=6,
        options=_FRESH,
    )
    texture_size: EnumProperty(
        name="Texture Size", description="The side of the colour and normal maps", items=_SIZES, options=_FRESH
    )
    rest: EnumProperty(name="Rest Pose", description="The pose that the mesh is bound in", items=_RESTS, options=_FRESH)

    def settings(self) -> dict[str, Any]:
        """As the worker takes them."""
        chosen = {name: getattr(self, name) for name in Options.__annotations__}
        chosen |= {"texture_size": int(self.texture_size), "height": round(self.height, 4)}
        chosen |= {name: absolute(chosen[name]) for name in ("back", "mask")}
        return {name: value for name, value in chosen.items() if value or name == "height"} | environment.settings()


def absolute(path: str) -> str:
    """A path as Blender or a script gave it, for a worker that has another current folder."""
    return path and os.path.abspath(os.path.expanduser(bpy.path.abspath(path)))


def _forget_mask(self: "HILO_PG_panel", context: bpy.types.Context) -> None:
    self.mask = ""  # It belongs to the last photo, and is folded out of sight.


class HILO_PG_panel(Options, bpy.types.PropertyGroup):
    source: EnumProperty(
        name="Source",
        description="Where the photo comes from",
        items=(("FILE", "File", "A photo on disk"), ("IMAGE", "Image", "An image that is already in this .blend file")),
    )
    photo: path_property("Photo", "A photo that shows the whole person", update=_forget_mask)
    image: PointerProperty(
        name="Image", description="An image that shows the whole person", type=bpy.types.Image, update=_forget_mask
    )
    engine: EnumProperty(name="Engine", description="Whose bone names, axes and scale to use", items=ENGINES)
    format: EnumProperty(
        name="Format",
        description="The type of file",
        items=(
            ("auto", "Engine's Best", "FBX for Unity, Unreal and Mixamo; GLB for the rest"),
            ("fbx", "FBX", "With the textures inside, and beside it as PNG files"),
            ("glb", "GLB", "One glTF file that holds everything"),
            ("usd", "USD", "With a folder of textures, and one clip"),
        ),
    )

    def has_photo(self) -> bool:
        return bool(self.photo if self.source == "FILE" else self.image)


CLASSES = (HILO_PG_panel,)
