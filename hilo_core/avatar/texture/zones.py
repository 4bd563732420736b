"""What is known of people in general: where each zone of the body should get a colour that no photo shows."""

from dataclasses import dataclass

import numpy as np

from ...body.skeleton import JOINT
from ...cues.maps import PARTS
from .colours import ramp
from .parts import ARM, FOOT, HAND, HEAD, LEG, TRUNK

SKIN, HAIR, TOP, BOTTOM, SHOES = (PARTS.index(name) for name in ("skin", "hair", "top", "bottom", "shoes"))
LAST_RESORTS = {
    SKIN: (180, 135, 110),
    HAIR: (55, 42, 35),
    TOP: (110, 110, 115),
    BOTTOM: (60, 64, 76),
    SHOES: (42, 40, 40),
}
# The hairline, from the nape to the forehead: metres in front of the eyes, and above them.
HAIRLINE = np.array(
    [(-0.14, -0.075), (-0.115, -0.04), (-0.1, 0.02), (-0.065, 0.025), (-0.05, 0.005), (-0.035, 0.04), (-0.01, 0.07)]
)
RING = 0.15  # A step around the trunk or a limb counts this much of one along it, so hems run all the way round.
NEVER = 1e-9


@dataclass(frozen=True)
class Places:
    """N points of the mesh at rest."""

    points: np.ndarray  # (N, 3)
    parts: np.ndarray  # (N, 6) as from `part_weights`.
    joints: np.ndarray  # (55, 3) of the body.

    def above(self, joint: str, offset: float = 0.0) -> np.ndarray:
        """From 0 below a joint's height plus `offset` to 1 above it, (N,)."""
        return ramp(self.points[:, 1] - self.joints[JOINT[joint], 1] - offset, -0.02, 0.02)

    def behind(self) -> np.ndarray:
        """From 0 on the front of the trunk to 1 on its back, (N,)."""
        return ramp(self.points[:, 2] - self.joints[JOINT["left_shoulder"], 2], 0.03, -0.03)

    def middle(self) -> np.ndarray:
        """From 0 on the flanks to 1 where prints, ties and open jackets are, (N,)."""
        return ramp(np.abs(self.points[:, 0]), 0.125, 0.065)

    def scalp_and_face(self) -> tuple[np.ndarray, np.ndarray]:
        """How much each point is where hair grows (N,), and in the face with its ears (N,)."""
        _, up, forward = (self.points - self.joints[JOINT["left_eye_smplhf"]]).T
        scalp = ramp(up - np.interp(forward, *HAIRLINE.T), -0.012, 0.012) * ramp(
            1 - self.parts[:, ARM] - self.parts[:, HAND], 0.5, 1
        )
        return scalp, self.parts[:, HEAD] * (1 - scalp) * ramp(forward, -0.11, -0.09)


@dataclass(frozen=True)
class Zone:
    """A zone of the body, for V vertices and M seen samples."""

    members: np.ndarray  # (V,) from 0 to 1; the zones add up to 1.
    liking: np.ndarray  # (M,) how much each sample counts. A sixteenth is as good as twice as far away.
    metric: tuple[float, float, float, float]  # What a metre of x, |x|, y and z counts as.
    material: int  # What it is made of if nothing suitable was seen.


def zones(vertices: Places, samples: Places, materials: np.ndarray) -> list[Zone]:
    """The zones of a mesh, and their liking for the samples, which show materials (M,)."""
    trunk, _, arm, hand, leg, foot = (samples.parts[:, part] > 0.4 for part in (TRUNK, HEAD, ARM, HAND, LEG, FOOT))
    skin, hair, _, bottom, shoes = (materials == material for material in (SKIN, HAIR, TOP, BOTTOM, SHOES))
    on_scalp, in_face = (share > 0.5 for share in samples.scalp_and_face())
    low = ~arm & ~hand & (samples.above("spine1") < 0.5)
    neck = samples.above("neck")
    # The back takes after the flanks: not after a print, the shirt under a jacket or the skin in a neckline.
    clothed = np.select([in_face | hand, arm, skin], [1e-3, 3e-3, 1 - 0.95 * samples.above("spine2") * (1 - neck)], 1)
    front_piece, back_piece = (
        samples.middle() * (1 - neck) * trunk * side for side in (1 - samples.behind(), samples.behind())
    )

    scalp, face = vertices.scalp_and_face()
    _, _, arms, hands, _, feet = vertices.parts.T
    column = np.maximum(1 - scalp - face - arms - hands - feet, 0)
    lower, throat = column * (1 - vertices.above("pelvis")), column * vertices.above("neck", 0.01)
    upper, back = column - lower - throat, vertices.behind()
    mane = back * vertices.middle() * vertices.above("spine3")
    upright, round_ = (RING, 0, 1, RING), (0.1, 0.5, 0.7, 0.4)
    return [
        Zone(scalp, np.select([hair & ~in_face, on_scalp, skin], [1, 1e-3, 1e-7], NEVER), round_, HAIR),
        Zone(face, np.select([skin & in_face, in_face, skin], [1, 0.1, 1e-2], NEVER), (0.2, 1, 1, 1), SKIN),
        Zone(hands, np.select([skin & hand, skin & (arm | in_face)], [1, 0.3], NEVER), (0, 0.03, 0.03, 0.03), SKIN),
        Zone(arms, np.select([arm, hair | in_face, hand | trunk], [1, NEVER, 0.03], NEVER), (0.03, 1, 0.25, RING), TOP),
        Zone(throat, np.select([arm | hand, in_face, hair], [NEVER, 0.2 * skin, 4], 1), upright, SKIN),
        Zone(upper * (1 - back), clothed * (1 - 0.97 * back_piece), (0.3, 0, 1, RING), TOP),
        Zone(upper * (back - mane), clothed * (1 - 0.97 * front_piece) * np.where(hair, 0.2, 1), upright, TOP),
        Zone(upper * mane, np.where(hair & ~in_face, 4, clothed * (1 - 0.97 * front_piece)), upright, TOP),
        Zone(lower, np.select([foot, low | leg | bottom], [0.1, 1], 1e-6), upright, BOTTOM),
        Zone(feet, np.select([shoes, foot, leg], [1, 0.3, 1e-5], NEVER), (0.1, 0, 1, 0.3), SHOES),
    ]
