"""Avatars and fitted bodies as Blender data. All arrays are in metres, Z up, facing -Y."""
