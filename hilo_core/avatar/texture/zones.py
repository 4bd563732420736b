"""What is known of people in general: where each zone of the body should get a colour that no photo shows."""

from dataclasses import dataclass

import numpy as np

from ...body.skeleton import JOINT
from ...surface.smoothing import ramp
from .parts import BOTTOM, HAIR, HEAD, SHOES, SKIN, TOP
from .places import Places

_FEWEST = 20  # Samples.
_NONE = 2e-5  # Dissent that counts only where the main fabric is far off.
RING = 0.15  # A step around the trunk or a limb counts this much of one along it, so hems run all the way round.


@dataclass(frozen=True)
class Zone:
    """A zone of the body, for V vertices and M seen samples."""

    members: np.ndarray  # (V,) from 0 to 1; the zones add up to 1.
    liking: np.ndarray  # (M,) how much each sample counts. A sixteenth is as good as twice as far away.
    metric: tuple[float, float, float, float]  # What a metre of x, |x|, y and z counts as.
    material: int  # What it is made of if nothing suitable was seen.
    dissent: tuple[float, float] = (1, 1)  # How much a vote counts for a top, or a bottom, unlike the main one.


def zones(vertices: Places, samples: Places, materials: np.ndarray, portrait: bool) -> list[Zone]:
    """The zones of a mesh, and their liking for the samples, which show materials (M,). A `portrait` shows the face."""
    trunk, _, arm, hand, leg, foot = samples.parts.T > 0.4
    skin, hair, bottom, shoes = (materials == material for material in (SKIN, HAIR, BOTTOM, SHOES))
    in_face, low = samples.face() > 0.5, ~arm & ~hand & (samples.above("spine1") < 0.5)
    # The back takes after the flanks: not after a print, the shirt under a jacket or the skin in a neckline.
    chest = 1 - samples.above("neck")
    neckline = 1 - samples.above("spine2") * (0.999 - 0.05 * chest)
    cloth = np.select([in_face | hand | hair, arm, skin], [1e-3, 3e-3, neckline], 1)
    legwear = np.select([foot, low | leg | bottom], [0.1, 1], 1e-6)
    hip = samples.body.rest_joints[JOINT["left_hip"], 1]
    on_legs = leg & (samples.points[:, 1] < hip - 0.15)
    if on_legs.sum() < _FEWEST:
        legwear *= np.where(materials == TOP, 1e-7, 1)  # Legs that the frame cuts off do not wear the shirt.
    piece = 0.97 * samples.middle() * chest * trunk
    inner = 0.99 * _inward(samples.points, trunk | leg) * chest * trunk
    coat = np.where(on_legs & (materials == TOP) & (inner < 0.5), 8, 1)  # What hangs on the flanks hangs behind too.
    outer = cloth * (1 - np.maximum(piece, inner) * (1 - samples.behind()))

    head = _head_zones(vertices, samples, skin, hair & ~low, portrait)
    _, _, arms, hands, _, feet = vertices.parts.T
    column = np.maximum(1 - sum(zone.members for zone in head) - arms - hands - feet, 0)
    lower, neck = column * (1 - vertices.above("pelvis")), column * vertices.above("neck") * (1 - vertices.collar())
    upper, back, flank = column - lower - neck, vertices.behind(), 1 - vertices.middle()
    clothed = lower * vertices.clothed()
    seat = clothed * back * ramp(vertices.points[:, 1] - hip, -0.2, -0.12)
    dressed = coat * legwear * np.where(skin, 1e-6, 1)  # Nobody is undressed by a guess.
    # From behind, a strap is all that shows of a top that covers the chest.
    straps = trunk & ~skin & ~hair & (samples.bust() * samples.behind() > 0.5)
    bust = upper * (1 - back) * vertices.bust() * (straps.sum() >= _FEWEST / 2)
    breast, front = upper * (1 - back) - bust, cloth * (1 - piece * samples.behind())
    upright, sided = (RING, 0, 1, RING), (0.3, 0, 1, RING)
    return [
        *head,
        Zone(hands, 1.0 * skin * (hand | arm | in_face), (0, 0.008, 0.008, 0.008), SKIN),
        Zone(arms, np.select([hair | in_face, arm, hand | trunk], [0, 1, 0.03]), (0.03, 1, 0.25, RING), TOP),
        Zone(neck, np.select([arm | hand | hair, in_face], [0, 0.2 * skin], 1), upright, SKIN),
        Zone(breast * (1 - flank), front, sided, TOP, (0.2, 0.2)),
        Zone(breast * flank, front, sided, TOP, (_NONE, _NONE)),
        Zone(bust, front * np.where(skin, 1e-6, 1), sided, TOP, (0.2, 0.2)),
        Zone(upper * back, outer, upright, TOP, (_NONE, _NONE)),
        Zone(seat, dressed, upright, BOTTOM, (_NONE, _NONE)),
        Zone(clothed - seat, dressed, upright, BOTTOM, (_NONE, 0.15)),
        Zone(lower - clothed, coat * legwear, upright, BOTTOM, (0.02, 0.15)),
        Zone(feet, np.select([shoes, foot, leg], [1, 0.3, 1e-5]), (0.1, 0, 1, 0.3), SHOES),
    ]


def witnesses(samples: Places) -> dict[int, list[np.ndarray]]:
    """For the top and the bottom, weights (M,) of groups of samples that all show its main fabric.

    A jacket shows on the flanks, the shoulders and the sleeves. Its lining, a strap or a dress under it do not.
    The flanks count twice, so that a vest beats the sleeves under it.
    """
    trunk, _, arm, _, leg, _ = samples.parts.T > 0.4
    across, chest = np.abs(samples.points[:, 0]), 1 - samples.above("neck")
    hidden = np.maximum(samples.middle(), _inward(samples.points, trunk | leg)) * (1 - samples.behind())
    flanks = (trunk | leg) * chest * (1 - 0.98 * hidden)
    shoulders = samples.above("left_shoulder") * chest * ramp(across, 0.07, 0.1) * (across < 0.2)
    return {TOP: [flanks, flanks, shoulders, arm & (across < 0.4)], BOTTOM: [trunk | leg]}


def _head_zones(vertices: Places, samples: Places, skin: np.ndarray, hair: np.ndarray, portrait: bool) -> list[Zone]:
    """The scalp, the middle of the face and the rest of it, for samples that show skin (M,) or hair (M,)."""
    (across, up, forward), in_face = samples.from_eyes, samples.face() > 0.5
    locks = hair & (np.abs(across) < 0.2) & ((np.abs(across) > 0.05) | (up > 0) | (forward < -0.06))  # No beard.
    scalp = vertices.scalp(length := _hair_length(up[locks]))
    face = vertices.face() * (1 - scalp) * (1 - vertices.collar())
    features = face * vertices.features()
    if not portrait:  # Seen from behind or in profile, so only the shape tells skin from hair.
        scalp, face = _by_shape(vertices, scalp, face, length)
        features = face
    framing = np.select([(skin | locks) & in_face, in_face, skin], [1, 0.1, 0.01])
    return [
        Zone(scalp, np.select([locks, samples.scalp() > 0.5, skin], [1, 1e-3, 1e-7]), (0.03, 0.03, 0.15, 0.03), HAIR),
        Zone(features, np.select([skin & in_face, skin], [1, 0.01]), (0.1, 0.1, 0.1, 0.1), SKIN),
        Zone(face - features, framing, (0.2, 0.5, 0.5, 0.5), SKIN),
    ]


def _by_shape(vertices: Places, scalp: np.ndarray, face: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """The shares (V,) of hair and of skin on a head whose hair hangs to `length` metres below the eyes."""
    (across, up, forward), on_skin = vertices.from_eyes, vertices.on_skin()
    beside = ramp(np.abs(np.abs(across) - 0.09), 0.055, 0.035)  # Under the chin, it would be a beard.
    around = beside * ramp(up + length, -0.02, 0.02) * vertices.above("neck")
    scalp = np.maximum(scalp, (1 - on_skin) * np.maximum(around, vertices.parts[:, HEAD] * (up > 0)))
    throat = on_skin * vertices.above("neck") * ramp(forward, -0.08, -0.05)
    return scalp, np.minimum(np.maximum(face, throat), 1 - scalp)


def _inward(points: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Shares (M,): 0 for rest points (M, 3) as far out as the `column` (M,) reaches at their height, 1 well within."""
    across, levels = np.abs(points[:, 0]), np.unique((points[:, 1] / 0.06).round(), return_inverse=True)[1]
    widths = np.zeros(len(points))
    np.maximum.at(widths, levels[column], across[column])
    return ramp(across / (widths[levels] + 1e-6), 0.92, 0.72)


def _hair_length(heights: np.ndarray) -> float:
    """Metres below the eyes to which hair, seen at heights (M,) above them, hangs without a break."""
    depths = np.r_[0, np.sort(-heights[heights < 0])]
    unbroken = np.cumprod(depths[3:] - depths[:-3] < 0.04, dtype=bool)
    return float(depths[2:-1][unbroken].max(initial=0))
