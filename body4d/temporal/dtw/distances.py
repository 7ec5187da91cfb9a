"""Dynamic time warping (Sakoe and Chiba, 1978).

The distance is the root of the summed squared Euclidean costs along the best path, as in dtaidistance and
tslearn. `band` is how many frames the path may stray from the diagonal. The difference between the two lengths
is added to it, so that a path always exists; dtaidistance's `window` is `band + 1`.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from body4d.temporal._kernels.dtw import PackedClips
from body4d.temporal.clips import as_clips, as_count, resize, some_clips
from sensors._runtime.compiling import njit
from sensors._runtime.threads import thread_map
from sensors.core.arrays import Array
from sensors.core.errors import InputError

MAX_PATH_CELLS = 2 * 10**9
# Below this share of the data's range for each frame, rounding to float32 would show in the fourth digit.
_FLOAT32_FLOOR = 1e-3


def dtw_distance(a: ArrayLike, b: ArrayLike, band: int | None = None) -> float:
    """The dynamic time warping distance between two clips, in float64 and linear memory.

    Args:
        a: (frames, channels).
        b: (frames, channels), of any length.
        band: how many frames the path may stray from the diagonal, beyond the difference in lengths. By default, any.

    Returns:
        The root of the summed squared distances along the best path, in the clips' units.

    Example:
        >>> dtw_distance([0, 1, 2], [0, 0, 1, 2, 2])
        0.0

    References:
        Sakoe and Chiba (1978), IEEE Transactions on Acoustics, Speech, and Signal Processing.
    """
    first, second = as_clips([a, b])
    return float(np.sqrt(_warp(first, second, _reach(band, first, second), np.empty((0, 0), np.int8))))


def dtw_path(a: ArrayLike, b: ArrayLike, band: int | None = None) -> tuple[Array, float]:
    """The best warping path between two clips. It needs a byte of memory for each cell of the band.

    Args:
        a: (frames, channels).
        b: (frames, channels), of any length.
        band: how many frames the path may stray from the diagonal, beyond the difference in lengths. By default, any.

    Returns:
        (steps, 2) pairs of frame indices, and the distance.

    References:
        Sakoe and Chiba (1978), IEEE Transactions on Acoustics, Speech, and Signal Processing.
    """
    first, second = as_clips([a, b])
    reach = _reach(band, first, second)
    width = min(len(second), 2 * reach + abs(len(first) - len(second)) + 1)
    if len(first) * width > MAX_PATH_CELLS:
        raise InputError(f"a path between {len(first)} and {len(second)} frames is past the limit; give a band")
    moves = np.empty((len(first), width), np.int8)
    cost = _warp(first, second, reach, moves)
    return _trace(moves, len(second), reach), float(np.sqrt(cost))


def dtw_barycentre(
    clips: Iterable[ArrayLike], frames: int | None = None, band: int | None = None, iterations: int = 15
) -> Array:
    """The average of clips under dynamic time warping, refined from their medoid.

    Args:
        clips: a list of (frames, channels) arrays of any lengths.
        frames: the length of the average. By default, that of the medoid.
        band: how many frames the path may stray from the diagonal, beyond the difference in lengths. By default, any.
        iterations: the most steps of refinement.

    Returns:
        (frames, channels).

    References:
        Petitjean, Ketterlin and Gançarski (2011), Pattern Recognition.
    """
    members = some_clips(clips)
    candidates = members[:: max(1, len(members) // 64)]
    centre = candidates[int(np.argmin((dtw_distances(candidates, members, band) ** 2).sum(axis=1)))]
    centre = resize(centre, as_count(frames or len(centre), "frames"))
    for _ in range(iterations):
        totals, counts = np.zeros_like(centre), np.zeros(len(centre))
        for clip, (path, _) in zip(members, thread_map(partial(dtw_path, centre, band=band), members), strict=True):
            starts = np.searchsorted(path[:, 0], np.arange(len(centre)))
            totals += np.add.reduceat(clip[path[:, 1]], starts)
            counts += np.bincount(path[:, 0])
        centre, previous = totals / counts[:, None], centre
        if np.array_equal(centre, previous):
            break
    return centre


def dtw_distances(a: Sequence[Array], b: Sequence[Array] | None = None, band: int | None = None) -> Array:
    """All distances between two lists of checked clips, or within one."""
    others = a if b is None else b
    references = PackedClips(others)
    squared = references.squared_distances(a, band, same=b is None)
    frames = np.maximum.outer([len(clip) for clip in a], references.lengths)
    doubtful = ~(squared > frames * (_FLOAT32_FLOOR * references.scale) ** 2) | np.isinf(squared)
    distances = np.sqrt(squared)
    for row, column in np.argwhere(np.triu(doubtful, 1) if b is None else doubtful):
        distances[row, column] = dtw_distance(a[row], others[column], band)
        if b is None:
            distances[column, row] = distances[row, column]
    return distances


def _reach(band: int | None, first: Array, second: Array) -> int:
    return max(len(first), len(second)) if band is None else as_count(band, "the band", 0)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _warp(a: Array, b: Array, reach: int, moves: Array) -> float:
    """The least summed cost. If `moves` has rows, it gets each cell's step: 0 diagonal, 1 down, 2 across."""
    totals = np.full(len(b) + 1, np.inf)
    totals[0] = 0.0
    for row in range(len(a)):
        first = max(0, row + min(0, len(b) - len(a)) - reach)
        last = min(len(b), row + max(0, len(b) - len(a)) + reach + 1)
        corner, left = totals[first], np.inf
        totals[first] = np.inf
        for column in range(first, last):
            cost = 0.0
            for channel in range(a.shape[1]):
                cost += (a[row, channel] - b[np.uintp(column), channel]) ** 2
            above = totals[column + 1]
            best = min(corner, above, left)
            if len(moves):
                moves[row, column - first] = 0 if best == corner else 1 if best == above else 2
            corner, left = above, cost + best
            totals[column + 1] = left
    return totals[-1]


@njit(nogil=True, cache=True)
def _trace(moves: Array, columns: int, reach: int) -> Array:
    path = np.zeros((len(moves) + columns, 2), np.intp)
    row, column, step = len(moves) - 1, columns - 1, len(path) - 1
    while row > 0 or column > 0:
        path[step, 0], path[step, 1] = row, column
        first = max(0, row + min(0, columns - len(moves)) - reach)
        move = 2 if row == 0 else 1 if column == 0 else moves[row, max(column - first, 0)]
        row, column, step = row - (move != 2), column - (move != 1), step - 1
    return path[step:]
