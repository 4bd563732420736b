"""The plain colour of every texel, voted for by the seen texels that are most like it in place."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...cores import each
from ...cues.maps import PARTS
from ...surface.smoothing import ramp
from .colours import could_be_skin, distance_factors, likeness, quantised, tones
from .parts import BOTTOM, HAIR, HEAD, SHOES, SKIN, TOP
from .places import Places
from .texels import Texels
from .zones import Zone, witnesses, zones

CELL = 0.022  # Metres. Seen texels vote in cells of this size.
NEAREST = 0.008  # Metres. Cells that are closer count no more for it.
LAST_RESORTS = {
    SKIN: (180, 135, 110),
    HAIR: (55, 42, 35),
    TOP: (110, 110, 115),
    BOTTOM: (60, 64, 76),
    SHOES: (42, 40, 40),
}
_CHUNK = 4096  # Texels whose votes fit in the cache.
LAST_RESORT_VOTE = 0.01  # As much as a square decimetre of the right material a metre away.


@dataclass(frozen=True)
class Palette:
    """K colours, each of one material. The first of each material is its last resort."""

    colours: np.ndarray  # (K, 3) sRGB.
    materials: np.ndarray  # (K,)

    def kinship(self) -> np.ndarray:
        """How likely two entries are to be shades of one fabric, (K, K)."""
        shades = tones(self.colours)
        loosely = shades * (0.45, 0.8, 0.8)
        same = self.materials[:, None] == self.materials
        return np.where(same, likeness(loosely, loosely), likeness(2 * shades, 2 * shades))


def guess(
    vertices: Places, texels: Texels, plain: np.ndarray, materials: np.ndarray, trust: np.ndarray, portrait: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Colours (N, 3) and materials (N,) for all texels, from those (N, 3), (N,) that have some trust (N,)."""
    false_skin = (materials == SKIN) & ~could_be_skin(plain)  # It could be all that votes for a face or a hand.
    seen = np.flatnonzero((trust * texels.areas > 0) & ~false_skin)
    palette, entries = _palette(plain[seen], materials[seen])
    places = texels.within[seen] @ np.c_[vertices.points, vertices.parts]
    keys = np.c_[np.floor(places[:, :3] / CELL), materials[seen]] @ 1024.0 ** np.arange(4)
    _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
    weights = (trust.astype(float) ** 2 * texels.areas)[seen]
    pool = sparse.csr_matrix((weights, (cells, np.arange(len(seen)))), (len(firsts), len(seen)))
    middles = pool @ places / (pool @ np.ones((len(seen), 1)))
    samples = Places(middles[:, :3], middles[:, 3:], vertices.body)
    # Shine, skin and sky get into thin hair, and all are brighter than it is.
    # Skin's own colour shows where it is lit.
    powers = np.select([palette.materials == HAIR, palette.materials == SKIN], [-2, 1])
    usual = np.where(palette.materials == HAIR, 60, 150)
    ballots = pool @ np.diag(((palette.colours.mean(1) + 20) / usual) ** powers)[entries]

    # One vote, among places level with the vertex, picks the fabric. Another, among all near it, picks the shade.
    votes = np.zeros((2, len(vertices.points), len(palette.colours)), np.float32)
    mains = [
        (palette.materials == material, _main_fabric(palette, material, np.array(groups) @ ballots))
        for material, groups in witnesses(samples).items()
    ]

    def poll(zone: Zone) -> tuple[np.ndarray, np.ndarray]:
        """Which vertices (V,) are in a zone, and its part (2, members, K) of their votes."""
        members, voters, found = zone.members > 0.005, zone.liking > 0, []
        liked = (ballots * zone.liking[:, None])[voters]
        for metric in np.minimum(zone.metric, np.array([[1], [0.1]])):
            tally = _tally(vertices.points[members], samples.points[voters], liked, metric)
            tally[:, np.argmax(palette.materials == zone.material)] += LAST_RESORT_VOTE
            for (own, main), dissent in zip(mains, zone.dissent):  # Votes move only within a material, so hems stay.
                favoured = tally[:, own] * (dissent + (1 - dissent) * main[own])
                tally[:, own] = favoured * (tally[:, own].sum(1) / (favoured.sum(1) + 1e-30))[:, None]
            found.append(zone.members[members, None] * tally / tally.sum(1, keepdims=True))
        return members, np.array(found)

    for members, found in each(poll, zones(vertices, samples, materials[seen][firsts], portrait)):
        votes[:, members] += found
    return _elected(texels, palette, votes[0], votes[1], vertices.parts[:, HEAD])


def _palette(colours: np.ndarray, materials: np.ndarray) -> tuple[Palette, np.ndarray]:
    """A palette for colours (N, 3) of materials (N,), and each one's entry (N,)."""
    shades, kinds, entries = list(LAST_RESORTS.values()), list(LAST_RESORTS), np.zeros(len(colours), int)
    for material in np.unique(materials):
        found, numbers = quantised(colours[materials == material], 10 if material in (TOP, BOTTOM) else 5)
        entries[materials == material] = numbers + len(shades)
        shades.extend(found)
        kinds.extend([material] * len(found))
    return Palette(np.array(shades, np.float32), np.array(kinds)), entries


def _main_fabric(palette: Palette, material: int, shown: np.ndarray) -> np.ndarray:
    """How like (K,) each entry is to the material's fabric that does best in all of several counts (G, K)."""
    kinship, own = palette.kinship(), palette.materials == material
    shares = (shown * own) @ kinship / (shown @ own + 1e-4)[:, None]
    return ramp(kinship[(own * (shares + 0.1).prod(0)).argmax()], 0.75, 0.95)


def _tally(points: np.ndarray, voters: np.ndarray, ballots: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """The sum (N, K) at points (N, 3) of the ballots (M, K) cast at (M, 3), each over its distance to the fourth."""
    points, voters = (np.c_[p[:, 0], np.abs(p[:, 0]), p[:, 1:]] * metric for p in (points, voters))
    ballots, tally = ballots.astype(np.float32), np.empty((len(points), ballots.shape[1]), np.float32)
    left, right = distance_factors(np.c_[points, np.full(len(points), NEAREST)], np.c_[voters, np.zeros(len(voters))])
    for start in range(0, len(points), 64):
        spread = left[start : start + 64] @ right
        tally[start : start + 64] = np.reciprocal(np.square(spread, spread), spread) @ ballots
    return tally


def _elected(
    texels: Texels, palette: Palette, fabrics: np.ndarray, shades: np.ndarray, blurred: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Texel colours (N, 3) and materials (N,) from the vertices' votes (V, K).

    Two fabrics meet in a line, except as far as a vertex is `blurred` (V,): a hairline is soft.
    """
    support = fabrics @ palette.kinship()
    support = (support / support.max(1, keepdims=True) + 0.01) ** (1 - 0.9 * blurred[:, None])
    values = np.c_[palette.colours, np.ones(len(palette.colours)), np.eye(len(PARTS))[palette.materials]]
    support, shades, values = (one.astype(np.float32) for one in (support, shades + 0.1 * fabrics, values))

    def mix(start: int) -> np.ndarray:
        within = texels.within[start : start + _CHUNK]
        weights = within @ support
        for _ in range(3):
            np.square(weights, weights)
        return (weights * (within @ shades)) @ values

    mixed = np.concatenate(each(mix, range(0, len(texels.areas), _CHUNK)))
    return mixed[:, :3] / mixed[:, 3:4], mixed[:, 4:].argmax(1)
