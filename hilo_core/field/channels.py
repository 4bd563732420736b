"""The layout of what `BodyQuery` tells the occupancy network."""

import numpy as np

VOXELS = 32
CUBE = 2.048  # Metres: the side of the voxel grid, and of the paper's [-1, 1] cube.
LOGITS = 200  # To the metre, where a distance stands in for the network.
# The channels of `BodyQuery.at`.
DISTANCE, COORDINATES, NORMAL, VISIBILITY = np.s_[:1, 1:4, 4:7, 7:8]
