"""Which of the people in a recording it is about."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sensors.arrays import Array, finite_mean, finite_median, lengths

_BLOCK_SECONDS = 0.2
_LEAST_MOVEMENT, _MOST_MOVEMENT = 0.02, 0.25
# A track with this share of the main one's prominence is no furniture or passer-by.
_NOTABLE = 0.05
_OTHER_VISITS = "another track comes before or after this one; someone who leaves the view and returns gets a new track"


def main_first(sequences: Iterable[Any]) -> list[Any]:
    """Tracks in order of prominence. Their numbers stay as they are."""
    if len(tracks := list(sequences)) < 2:
        return tracks
    scored = sorted(((prominence(points_of(track), track.times), track) for track in tracks), key=lambda pair: -pair[0])
    (best, main), others = scored[0], [track for _, track in scored[1:]]
    notable = (track.times for score, track in scored if score > _NOTABLE * best)
    if any(times[0] > main.times[-1] or times[-1] < main.times[0] for times in notable):
        main = main.replace(notes=tuple(dict.fromkeys([*main.notes, _OTHER_VISITS])))
    return [main, *others]


def points_of(sequence: Any) -> Array:
    """The joints of a skeleton or the landmarks of a face."""
    return sequence.positions if sequence.kind == "skeleton" else sequence.landmarks


def prominence(positions: Array, times: Array) -> float:
    """How much a recording is about this track: its time in view, times its size, times how much it moves.

    Furniture that passes for a body stays still, and passers-by are small or soon gone.
    """
    seen = ~np.isnan(positions[..., :1])
    if not seen.any():
        return 0.0
    # Means over short blocks keep a tracker's jitter from passing for movement.
    starts = np.unique((times - times[0]) // _BLOCK_SECONDS, return_index=True)[1]
    counts = np.add.reduceat(seen, starts, dtype=float)
    blocks = np.add.reduceat(np.where(seen, positions, 0), starts) / np.where(counts, counts, np.nan)
    radius = float(finite_median(extents(blocks)[1])) or 1e-12
    moves = np.sqrt(finite_mean(lengths(blocks[2:] - blocks[:-2]) ** 2, axis=1)) / radius
    movement = finite_mean(np.minimum(moves, _MOST_MOVEMENT), empty=0)
    return float(counts.sum() / positions.shape[1] * radius**2 * (_LEAST_MOVEMENT + movement))


def extents(bodies: Array) -> tuple[Array, Array]:
    """The middle of each of (bodies, joints, axes), and its radius: the root-mean-square distance from there."""
    seen = ~np.isnan(bodies[..., 0])
    counts = seen.sum(axis=1, dtype=float)
    counts[counts == 0] = np.nan
    points = np.where(seen[..., None], bodies, 0)
    middles = np.einsum("bja->ba", points) / counts[:, None]
    squares = np.einsum("bja,bja->b", points, points) / counts - lengths(middles) ** 2
    return middles, np.sqrt(np.maximum(squares, 0))
