"""Meshes from arrays."""

import bpy
import numpy as np


def new_mesh(name: str, vertices: np.ndarray, faces: np.ndarray, uvs: np.ndarray | None) -> bpy.types.Mesh:
    """From vertices (V, 3), faces (F, N) and UVs at their corners (F, N, 2)."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.loops.add(faces.size)
    mesh.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
    mesh.polygons.add(len(faces))
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
    mesh.update(calc_edges=True)
    if uvs is not None:
        mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    return mesh


def bind(thing: bpy.types.Object, rig: bpy.types.Object, bones: list[str], weights: np.ndarray) -> None:
    """Skin a mesh object to the named bones by weights (V, J)."""
    for name, column in zip(bones, weights.T):
        group, moved = thing.vertex_groups.new(name=name), np.flatnonzero(column)
        for vertex, weight in zip(moved.tolist(), column[moved].tolist()):
            group.add((vertex,), weight, "REPLACE")
    thing.modifiers.new("Armature", "ARMATURE").object = rig
