"""What each game engine expects of a character, as plain data."""

from dataclasses import dataclass

_TRUNK = {  # Godot and Unity; Mixamo; Unreal.
    "pelvis": ("Hips", "Hips", "pelvis"),
    "spine1": ("Spine", "Spine", "spine_01"),
    "spine2": ("Chest", "Spine1", "spine_02"),
    "spine3": ("UpperChest", "Spine2", "spine_03"),
    "neck": ("Neck", "Neck", "neck_01"),
    "head": ("Head", "Head", "head"),
    "jaw": ("Jaw", "Jaw", "jaw"),
}
_LIMBS = {
    "eye_smplhf": ("Eye", "Eye", "eye"),
    "collar": ("Shoulder", "Shoulder", "clavicle"),
    "shoulder": ("UpperArm", "Arm", "upperarm"),
    "elbow": ("LowerArm", "ForeArm", "lowerarm"),
    "wrist": ("Hand", "Hand", "hand"),
    "hip": ("UpperLeg", "UpLeg", "thigh"),
    "knee": ("LowerLeg", "Leg", "calf"),
    "ankle": ("Foot", "Foot", "foot"),
    "foot": ("Toes", "ToeBase", "ball"),
    **{
        f"{finger}{number}": (f"{humanoid}{segment}", f"Hand{finger.title()}{number}", f"{finger}_0{number}")
        for finger, humanoid in zip(
            ("index", "middle", "pinky", "ring", "thumb"), ("Index", "Middle", "Little", "Ring", "Thumb")
        )
        for number, segment in enumerate(("Proximal", "Intermediate", "Distal"), 1)
    },
}
_GODOT_THUMBS = {
    f"{side}_thumb{number}": f"{side.title()}Thumb{segment}"
    for side in ("left", "right")
    for number, segment in enumerate(("Metacarpal", "Proximal", "Distal"), 1)
}


@dataclass(frozen=True)
class Engine:
    """A GLB takes only the bone names, since glTF is always in metres with Y up."""

    bones: dict[str, str | None]  # By our name, "root" included; None leaves the bone out.
    format: str  # The file type that the engine takes best.
    units_per_metre: float
    up: str  # The file's up axis. Characters face +Z where it is "Y", and -Y where it is "Z".


def _names(column: int, root: str | None, trunk: str, limb: str) -> dict[str, str | None]:
    names = {"root": root} | {joint: trunk.format(name=row[column]) for joint, row in _TRUNK.items()}
    for side in ("left", "right"):
        for joint, row in _LIMBS.items():
            names[f"{side}_{joint}"] = limb.format(name=row[column], Side=side.title(), s=side[0])
    return names


_HUMANOID = _names(0, "Root", "{name}", "{Side}{name}")
ENGINES = {
    "unity": Engine(_HUMANOID, "fbx", 1.0, "Y"),
    "unreal": Engine(_names(2, "root", "{name}", "{name}_{s}"), "fbx", 100.0, "Z"),
    "godot": Engine({**_HUMANOID, **_GODOT_THUMBS}, "glb", 1.0, "Y"),
    "mixamo": Engine(_names(1, None, "mixamorig:{name}", "mixamorig:{Side}{name}"), "fbx", 100.0, "Y"),
}
