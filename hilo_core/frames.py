"""The coordinate frames. All are right-handed and in metres, except pixels.

model   The body at rest: a T-pose, +Y up, facing +Z, +X to its left, the pelvis near the origin (as in SMPL-X).
world   The posed person: +Y against gravity, and the photo's camera on the +Z side. Files use this frame.
view    A camera's own: +X right, +Y up in the picture, +Z towards the viewer. `Camera` converts to and from it.
pixel   x right, y down, (0, 0) at the top-left corner of the picture, so a pixel's centre ends in .5.
Z-up    Blender, AMASS and MakeHuman's poses: +Z up, facing -Y.
"""

import numpy as np

Y_UP_TO_Z_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])


def to_z_up(points: np.ndarray) -> np.ndarray:
    """Convert points or directions (..., 3) from Y-up to Z-up."""
    return points @ Y_UP_TO_Z_UP.T


def to_y_up(points: np.ndarray) -> np.ndarray:
    """Convert points or directions (..., 3) from Z-up to Y-up."""
    return points @ Y_UP_TO_Z_UP
