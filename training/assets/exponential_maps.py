"""Turns CMU motion capture that is stored as exponential maps back into BVH."""

import io

import numpy as np
from scipy.spatial.transform import Rotation

_EVERY, _FRAME_TIME = 8, 1 / 15  # The source has 120 frames a second.
# The one skeleton of all the clips, in the order of their columns: indented names and offsets. A dash is an end site.
_SKELETON = """
Hips 0 0 0
 LHipJoint 0 0 0
  LeftUpLeg 1.66 -1.8 0.62
   LeftLeg 2.6 -7.14 0
    LeftFoot 2.49 -6.85 0
     LeftToeBase 0.2 -0.54 2.15
      - 0 0 1.11
 RHipJoint 0 0 0
  RightUpLeg -1.61 -1.8 0.62
   RightLeg -2.6 -7.13 0
    RightFoot -2.47 -6.78 0
     RightToeBase -0.23 -0.63 2.13
      - 0 0 1.12
 LowerBack 0 0 0
  Spine 0.02 2.05 -0.14
   Spine1 0.01 2.06 -0.06
    Neck 0 0 0
     Neck1 0.01 1.57 0.15
      Head 0.03 1.56 -0.1
       - 0.01 1.63 -0.05
    LeftShoulder 0 0 0
     LeftArm 3.54 0.9 -0.17
      LeftForeArm 4.87 0 0
       LeftHand 3.36 0 0
        LeftFingerBase 0 0 0
         LeftHandIndex1 0.66 0 0
          - 0.53 0 0
        LThumb 0 0 0
         - 0.54 0 0.54
    RightShoulder 0 0 0
     RightArm -3.5 0.76 -0.33
      RightForeArm -5.03 0 0
       RightHand -3.36 0 0
        RightFingerBase 0 0 0
         RightHandIndex1 -0.73 0 0
          - -0.59 0 0
        RThumb 0 0 0
         - -0.6 0 0.6
""".strip().splitlines()


def as_bvh(text: bytes) -> bytes:
    """From rows of the root's position and then an inverse rotation vector for each joint and end site."""
    frames = np.loadtxt(io.BytesIO(text), delimiter=",", ndmin=2)[::_EVERY]
    joints = [not row.lstrip().startswith("-") for row in _SKELETON]
    vectors = -frames[:, 3:].reshape(len(frames), len(joints), 3)[:, joints]
    angles = Rotation.from_rotvec(vectors.reshape(-1, 3)).as_euler("ZYX", degrees=True).reshape(len(frames), -1)
    header = f"HIERARCHY\n{_hierarchy()}\nMOTION\nFrames: {len(frames)}\nFrame Time: {_FRAME_TIME:.6f}"
    np.savetxt(file := io.BytesIO(), np.c_[frames[:, :3], angles], "%.2f", header=header, comments="")
    return file.getvalue()


def _hierarchy() -> str:
    depths, lines = [len(row) - len(row.lstrip()) for row in _SKELETON], []
    for row, depth, following in zip(_SKELETON, depths, [*depths[1:], 0]):
        name, offset = row.split(maxsplit=1)
        if name == "-":
            lines += ["End Site", "{", f"OFFSET {offset}", *"}" * (depth + 1 - following)]
        else:
            kind, channels = ("JOINT", "3") if depth else ("ROOT", "6 Xposition Yposition Zposition")
            lines += [f"{kind} {name}", "{", f"OFFSET {offset}", f"CHANNELS {channels} Zrotation Yrotation Xrotation"]
    return "\n".join(lines)
