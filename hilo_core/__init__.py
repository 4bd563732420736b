"""One photo to a clothed, textured, rigged 3D person."""
