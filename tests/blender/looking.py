"""Reading the scene, for the add-on's tests."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Quaternion, kdtree

ROOT = Path(__file__).parents[2]
PHOTO = ROOT / "examples" / "person.png"
NAME = "Zoë's 写真"
CURSOR = (2.0, -1.0, 0.5)


def part(ending):
    return bpy.data.objects[f"{NAME}_{ending}"]


def points(thing):
    """A mesh's vertices (V, 3) as deformed now, in world space."""
    bpy.context.view_layer.update()
    shown = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    local = np.empty((len(shown.data.vertices), 3), np.float32)
    shown.data.vertices.foreach_get("co", local.ravel())
    matrix = np.array(shown.matrix_world)
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def head(rig, bone):
    bpy.context.view_layer.update()
    return np.array(rig.matrix_world @ rig.pose.bones[bone].head)


def turn(rig, bone, angle):
    rig.pose.bones[bone].rotation_quaternion @= Quaternion((1, 0, 0), angle)


def farthest(first, second):
    """The largest distance from a point of the first set to the second set."""
    tree = kdtree.KDTree(len(second))
    for index, point in enumerate(second):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in first)


def inventory():
    kinds = ("objects", "meshes", "armatures", "materials", "images", "actions", "collections", "scenes", "cameras")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def paint(image, colour, rows=slice(None)):
    """Paint without saving, as the artist's brush does. Row 0 is at the bottom."""
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    pixels[rows] = colour
    image.pixels.foreach_set(pixels.ravel())
