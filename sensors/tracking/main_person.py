"""Which of the people in a recording it is about."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sensors.core.arrays import Array, finite_mean, finite_median, lengths

_BLOCK_SECONDS = 0.2
# In radii over two blocks. The most is that of a slow walk, so that a runner in the background gains no more.
_LEAST_MOVEMENT, _MOST_MOVEMENT = 0.03, 0.5
# A track with this share of the main one's prominence is no furniture or passer-by.
_NOTABLE = 0.05
_OTHER_VISITS = "another track comes before or after this one; someone who leaves the view and returns gets a new track"


def main_first(sequences: Iterable[Any]) -> list[Any]:
    """Tracks in order of prominence. Their numbers stay as they are."""
    if len(tracks := list(sequences)) < 2:
        return tracks
    scored = sorted(_scored(tracks), key=lambda pair: -pair[0])
    main, *others = (track for _, track in scored)
    if len(_in_turn(scored)) > 1:
        main = main.replace(notes=tuple(dict.fromkeys([*main.notes, _OTHER_VISITS])))
    return [main, *others]


def visits_of(main: Any) -> list[Any]:
    """The main track and the notable ones that are in view before or after it, in order of time.

    They may be one person who comes and goes, or several in turn. Each has the remaining tracks as its `others`.
    """
    if not getattr(main, "others", ()) or main.kind not in ("skeleton", "face"):
        return [main]
    visits = _in_turn(_scored([main, *main.others]))
    others = tuple(other for other in main.others if other not in visits)
    return [
        visit.replace(source=main.source, others=others, notes=tuple(n for n in visit.notes if n != _OTHER_VISITS))
        for visit in sorted(visits, key=lambda visit: visit.times[0])
    ]


def as_one_track(main: Any) -> Any:
    """All `visits_of` the main track joined, for labelled intervals, which are about whoever is in view."""
    visits = visits_of(main)
    return main if len(visits) == 1 else type(main).joined(visits)


def _scored(tracks: list[Any]) -> list[tuple[float, Any]]:
    # A video's pixels show who is near and who crosses the picture, which its estimates about the hips do not.
    pictured = all(getattr(track, "pixels", None) is not None for track in tracks)
    return [(prominence(track.pixels if pictured else points_of(track), track.times), track) for track in tracks]


def _in_turn(scored: list[tuple[float, Any]]) -> list[Any]:
    """The first track, and each notable one that overlaps none of those taken before it."""
    best, main = scored[0]
    taken = [main]
    for score, track in scored[1:]:
        first, last = track.times[[0, -1]]
        if score > _NOTABLE * best and all(first > other.times[-1] or last < other.times[0] for other in taken):
            taken.append(track)
    return taken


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
