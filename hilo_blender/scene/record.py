"""What HiLo keeps on an armature, and finding a person's objects by it. All of it is plain custom properties."""

import json
from typing import Any

import bpy

from ..errors import Failure

VERSION = 1


def keep(rig: bpy.types.Object, facts: dict[str, Any], fit: bytes) -> None:
    rig.data["hilo"] = {"version": VERSION, "kind": facts["kind"], "facts": json.dumps(facts), "fit": fit}


def facts(rig: bpy.types.Object) -> dict[str, Any]:
    if rig.data["hilo"]["version"] != VERSION:
        raise Failure(f"{rig.name} was made by another version of HiLo. Reconstruct it again.")
    return json.loads(rig.data["hilo"]["facts"])


def kind(rig: bpy.types.Object | None) -> str | None:
    """Either "avatar" or "fit", or None for any other object."""
    return rig.data["hilo"]["kind"] if rig and rig.type == "ARMATURE" and "hilo" in rig.data else None


def rig_of(thing: bpy.types.Object | None) -> bpy.types.Object | None:
    """The armature of ours that an object is, hangs from, is skinned to or follows."""
    while thing:
        targets = [link.target for link in thing.constraints if link.type in ("CHILD_OF", "COPY_TRANSFORMS")]
        skins = [modifier.object for modifier in thing.modifiers if modifier.type == "ARMATURE"]
        if rig := next(filter(kind, (thing, *skins, *targets)), None):
            return rig
        thing = thing.parent
    return None


def selected(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The armatures of the selected people, the active one first. With none selected, the only one in sight."""
    objects = context.view_layer.objects
    chosen = sorted(objects.selected, key=lambda thing: thing != objects.active)
    if rigs := list(dict.fromkeys(filter(None, map(rig_of, chosen)))):
        return rigs
    rigs = [thing for thing in objects if kind(thing) and thing.visible_get()]
    return rigs if len(rigs) == 1 else []


def part(rig: bpy.types.Object, role: str) -> bpy.types.Object:
    """The "body", "camera" or "mask" of a fitted body."""
    for thing in rig.children_recursive:
        if thing.get("hilo_role") == role:
            return thing
    raise Failure(f"The {role} of {rig.name} has been deleted. Press Fit Body again.")


def find(session_uid: int) -> bpy.types.Object:
    """An object after a wait, during which undo may have replaced it."""
    for thing in bpy.context.scene.objects:
        if thing.session_uid == session_uid:
            return thing
    raise Failure("The armature has left the scene.")
