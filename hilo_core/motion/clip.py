"""A motion that belongs to no particular body."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Clip:
    """Frames on the SMPL-X skeleton, Y up."""

    poses: np.ndarray  # (T, 55, 3) axis-angle, from the T-pose.
    path: np.ndarray | None  # (T, 3) the pelvis in leg lengths, from any origin; None keeps the feet in place.
    fps: float

    def at(self, frames: np.ndarray, fps: float) -> "Clip":
        """The clip sampled at fractional frame numbers (N,), to be played at `fps`."""
        before = frames.astype(int)
        after, share = np.minimum(before + 1, len(self.poses) - 1), (frames - before)[:, None]
        start, end = (Rotation.from_rotvec(self.poses[index].reshape(-1, 3)) for index in (before, after))
        step = (start.inv() * end).as_rotvec() * share.repeat(self.poses.shape[1], 0)
        poses = (start * Rotation.from_rotvec(step)).as_rotvec().reshape(len(frames), -1, 3)
        return Clip(
            poses, None if self.path is None else self.path[before] * (1 - share) + self.path[after] * share, fps
        )

    def resampled(self, fps: float) -> "Clip":
        """The same motion at the same speed, with `fps` frames a second."""
        count = int((len(self.poses) - 1) * fps / self.fps + 1e-3) + 1
        return self.at(np.minimum(np.arange(count) * self.fps / fps, len(self.poses) - 1), fps)
