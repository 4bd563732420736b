"""The plain colour of every texel, voted for by the seen texels that are most like it in place."""

import numpy as np
from scipy import sparse

from ...cues.maps import PARTS
from .colours import likeness, quantised, squared_distances, tones
from .texels import Texels
from .zones import LAST_RESORTS, Places, zones

CELL = 0.022  # Metres. Seen texels vote in cells of this size.
NEAREST = 0.008  # Metres. Cells that are closer count no more for it.
LAST_RESORT_VOTE = 0.01  # As much as a square decimetre of the right material a metre away.


def guess(
    vertices: Places, texels: Texels, plain: np.ndarray, materials: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Colours (N, 3) and materials (N,) for all texels, from those (N, 3), (N,) that have some trust (N,)."""
    seen = np.flatnonzero(trust * texels.areas > 0)
    palette, entries = quantised(plain[seen], 24) if len(seen) else (np.zeros((0, 3)), seen)
    last_resorts = dict(zip(LAST_RESORTS, len(palette) + np.arange(len(LAST_RESORTS))))
    palette = np.r_[palette, list(LAST_RESORTS.values())].astype(np.float32)
    places = texels.within[seen] @ np.c_[vertices.points, vertices.parts]
    keys = np.c_[np.floor(places[:, :3] / CELL), materials[seen]] @ 1024.0 ** np.arange(4)
    _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
    pool = sparse.csr_matrix(((trust**2 * texels.areas)[seen], (cells, np.arange(len(seen)))), (len(firsts), len(seen)))
    middles = pool @ places / (pool @ np.ones((len(seen), 1)) + 1e-30)
    samples = Places(middles[:, :3], middles[:, 3:], vertices.joints)
    ballots = (
        pool
        @ np.c_[np.eye(len(palette), dtype=np.float32)[entries], np.eye(len(PARTS), dtype=np.float32)[materials[seen]]]
    )

    votes = np.zeros((len(vertices.points), ballots.shape[1]), np.float32)
    for zone in zones(vertices, samples, materials[seen][firsts]):
        members = np.flatnonzero(zone.members > 0.005)
        voters = zone.liking > 1e-8
        tally = _tally(
            vertices.points[members], samples.points[voters], (ballots * zone.liking[:, None])[voters], zone.metric
        )
        tally[:, [last_resorts[zone.material], len(palette) + zone.material]] += LAST_RESORT_VOTE
        votes[members] += zone.members[members, None] * tally / tally.sum(1, keepdims=True)
    shares = votes[:, : len(palette)]
    return _elected(texels, shares, palette), (texels.within @ votes[:, len(palette) :]).argmax(1)


def _tally(points: np.ndarray, voters: np.ndarray, ballots: np.ndarray, metric: tuple[float, ...]) -> np.ndarray:
    """The sum (N, K) at points (N, 3) of the ballots (M, K) cast at (M, 3), each over its distance to the fourth."""
    points, voters = (np.c_[p[:, 0], np.abs(p[:, 0]), p[:, 1:]] * metric for p in (points, voters))
    ballots, tally = ballots.astype(np.float32), np.empty((len(points), ballots.shape[1]), np.float32)
    for start in range(0, len(points), 256):
        spread = squared_distances(points[start : start + 256], voters) + np.float32(NEAREST**2)
        tally[start : start + 256] = np.reciprocal(np.square(spread, spread), spread) @ ballots
    return tally


def _elected(texels: Texels, shares: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Texel colours (N, 3) from the vertices' votes (V, K). Shades of one fabric blend; two fabrics meet in a line."""
    support = shares @ likeness(tones(palette), tones(palette))
    weights = texels.within @ (support / support.max(1, keepdims=True) + np.float32(0.01))
    for _ in range(3):
        np.square(weights, weights)
    weights *= texels.within @ shares
    mixed = weights @ np.c_[palette, np.ones(len(palette), np.float32)]
    return mixed[:, :3] / mixed[:, 3:]
