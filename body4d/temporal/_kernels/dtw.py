"""DTW of many clips against many, 16 pairs at a time.

Frame costs are summed from differences, not expanded into a matrix product, so float32 does not cancel.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from body4d.temporal._kernels.simd import LANES, aligned_zeros, greatest, least, load, splat, store
from body4d.temporal.clips import as_count
from sensors._runtime.compiling import njit
from sensors._runtime.threads import run_side_by_side, thread_count
from sensors.core.arrays import Array, batches

# The kernel keeps a tile of this many rows and two columns in registers.
_ROWS = 4
# About 0.3 ms of work. Less does not repay waking threads.
_SMALL_JOB = 2e7
# Clips are converted in batches of about this many values. Fresh memory for a float64 copy of them all is slow.
_BATCH = 2**14


class PackedClips:
    """Clips packed once, so that others can be compared with all of them quickly."""

    def __init__(self, clips: Sequence[Array] | Array) -> None:
        self.lengths, self._starts = _extents(clips)
        self.centre: Array = np.array([clip[len(clip) // 2] for clip in clips], np.float64).mean(axis=0)
        self.scale = float(max(max(batch.max(), -batch.min()) for batch in self._centred(clips))) or 1.0
        self._frames = self._scaled(clips)
        order = np.argsort(self.lengths, kind="stable")
        # Within one list a block meets only the clips up to its own, so the one with spare lanes comes first.
        ends = range(len(order) % LANES or LANES, len(order) + 1, LANES)
        self.blocks = [self._pack(order[max(end - LANES, 0) : end], order[:end]) for end in ends]

    def _centred(self, clips: Sequence[Array] | Array) -> Iterator[Array]:
        for places in batches(len(clips), max(1, _BATCH // clips[0].size)):
            batch = np.concatenate(clips[places[0] : places[-1] + 1], dtype=np.float64)
            yield np.subtract(batch, self.centre, out=batch)

    def _scaled(self, clips: Sequence[Array] | Array) -> Array:
        frames = np.zeros((sum(map(len, clips)) + _ROWS, len(self.centre)), np.float32)
        start = 0
        for batch in self._centred(clips):
            np.divide(batch, self.scale, out=frames[start : start + len(batch)], casting="same_kind")
            start += len(batch)
        return frames

    def _pack(self, members: Array, earlier: Array) -> "_Block":
        lanes = members.take(np.arange(LANES), mode="clip")
        widths = self.lengths[lanes]
        frames = aligned_zeros((widths[-1] + 1, len(self.centre), LANES))
        # What follows a clip's last frame never reaches its total.
        frames[:] = self._frames.take(self._starts[lanes] + np.arange(len(frames))[:, None], axis=0, mode="clip").mT
        return _Block(members, earlier, widths, frames)

    def squared_distances(self, clips: Sequence[Array] | Array, band: int | None = None, same: bool = False) -> Array:
        """(clips, references) summed squared costs. `same` says that the clips are the references."""
        reach = -1 if band is None else as_count(band, "the band", 0)
        lengths, starts = (self.lengths, self._starts) if same else _extents(clips)
        frames = self._frames if same else self._scaled(clips)
        result = np.zeros((len(clips), len(self.lengths)))
        shares = 1 if frames.size * self.lengths.sum() < _SMALL_JOB else thread_count()

        def fill(share: int) -> None:
            for block in self.blocks:
                queries, count = block.earlier if same else np.arange(len(clips)), len(block.members)
                lanes = np.full(len(queries), count)
                if same:
                    # A member meets only the shorter members, so its sweep can stop where the longest of those ends.
                    lanes[-count:] = np.arange(count)
                queries, lanes = queries[share::shares], lanes[share::shares].copy()
                rows, costs = aligned_zeros((_ROWS + 1, len(block.frames) + 1, LANES)), np.zeros((len(queries), LANES))
                _sweep(frames, starts[queries], lengths[queries], lanes, block.frames, block.widths, reach, rows, costs)
                result[queries[:, None], block.members] = costs[:, :count]

        run_side_by_side(fill, shares)
        return (np.maximum(result, result.T) if same else result) * self.scale**2


class _Block(NamedTuple):
    """Up to `LANES` references of like lengths, with the references that they meet within one list."""

    members: Array
    earlier: Array
    widths: Array
    frames: Array


def _extents(clips: Sequence[Array] | Array) -> tuple[Array, Array]:
    """The clips' lengths, and where each starts when they are joined."""
    lengths = np.array([len(clip) for clip in clips])
    return lengths, np.cumsum(lengths) - lengths


@njit(nogil=True, cache=True)
def _sweep(
    frames: Array,
    starts: Array,
    lengths: Array,
    lanes: Array,
    block: Array,
    widths: Array,
    band: int,
    rows: Array,
    costs: Array,
) -> None:
    """Fill `costs[query, :lanes[query]]`. `widths` do not decrease.

    `rows[0]` holds the row of totals above the tile, and the rest the tile's own.
    """
    shortest, stride = widths[0], rows.shape[1]
    limits = np.empty((2, LANES), np.float32)
    never = splat(np.inf)
    for query in range(len(starts)):
        if lanes[query] == 0:
            continue
        length, longest = lengths[query], widths[lanes[query] - 1]
        for lane in range(LANES):
            limits[0, lane] = min(0, widths[lane] - length) - band
            limits[1, lane] = max(0, widths[lane] - length) + band
        for column in range(stride):
            store(rows, _ROWS * stride + column, never)
        store(rows, _ROWS * stride, splat(0.0))
        for top in range(0, length, _ROWS):
            first, last = 0, longest
            if band >= 0:
                first = max(0, top + min(0, shortest - length) - band)
                last = min(longest, top + _ROWS + max(0, longest - length) + band)
            for column in range(first, last + 1):
                store(rows, column, load(rows, _ROWS * stride + column))
            store(rows, _ROWS * stride + first, never)
            _frame_costs(frames, starts[query] + top, block, first, last, rows)
            if band >= 0:
                _bar_outside_band(rows, limits, top, first, last)
            _accumulate(rows, first, last)
        for lane in range(lanes[query]):
            costs[query, lane] = rows[(length - 1) % _ROWS + 1, widths[lane], lane]


@njit(nogil=True, cache=True)
def _frame_costs(frames: Array, top: int, block: Array, first: int, last: int, rows: Array) -> None:
    channels, stride = block.shape[1], rows.shape[1]
    for column in range(first, last, 2):
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0.0)
        for channel in range(np.uintp(channels)):
            a = load(block, column * channels + np.intp(channel))
            b = load(block, (column + 1) * channels + np.intp(channel))
            q0, q1 = splat(frames[np.uintp(top), channel]), splat(frames[np.uintp(top + 1), channel])
            q2, q3 = splat(frames[np.uintp(top + 2), channel]), splat(frames[np.uintp(top + 3), channel])
            a0, b0 = a0 + (a - q0) * (a - q0), b0 + (b - q0) * (b - q0)
            a1, b1 = a1 + (a - q1) * (a - q1), b1 + (b - q1) * (b - q1)
            a2, b2 = a2 + (a - q2) * (a - q2), b2 + (b - q2) * (b - q2)
            a3, b3 = a3 + (a - q3) * (a - q3), b3 + (b - q3) * (b - q3)
        _store_column(rows, stride, column + 1, a0, a1, a2, a3)
        if column + 1 < last:
            _store_column(rows, stride, column + 2, b0, b1, b2, b3)


@njit(inline="always")
def _store_column(rows: Array, stride: int, column: int, v0: Array, v1: Array, v2: Array, v3: Array) -> None:
    store(rows, stride + column, v0)
    store(rows, 2 * stride + column, v1)
    store(rows, 3 * stride + column, v2)
    store(rows, 4 * stride + column, v3)


@njit(nogil=True, cache=True)
def _bar_outside_band(rows: Array, limits: Array, top: int, first: int, last: int) -> None:
    low, high, huge = load(limits, 0), load(limits, 1), splat(1e35)
    for row in range(_ROWS):
        for column in range(first, last):
            offset, place = splat(column - top - row), (row + 1) * rows.shape[1] + column + 1
            store(rows, place, greatest(load(rows, place), greatest(low - offset, offset - high) * huge))


@njit(nogil=True, cache=True)
def _accumulate(rows: Array, first: int, last: int) -> None:
    stride = rows.shape[1]
    corner = load(rows, first)
    left0 = left1 = left2 = left3 = splat(np.inf)
    for column in range(first + 1, last + 1):
        above = load(rows, column)
        total0 = load(rows, stride + column) + least(least(corner, above), left0)
        total1 = load(rows, 2 * stride + column) + least(least(left0, left1), total0)
        total2 = load(rows, 3 * stride + column) + least(least(left1, left2), total1)
        total3 = load(rows, 4 * stride + column) + least(least(left2, left3), total2)
        _store_column(rows, stride, column, total0, total1, total2, total3)
        corner, left0, left1, left2, left3 = above, total0, total1, total2, total3
