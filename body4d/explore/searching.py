"""Finding a movement in long recordings from one example, by subsequence dynamic time warping."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from body4d.explore.descriptors import body_of, continuous_parts, joint_mask
from body4d.explore.encoder import as_dataset, each_usable
from body4d.skeleton.body import RATE, Body
from body4d.skeleton.levelling import levelling_rotation
from body4d.skeleton.views import motion
from body4d.temporal.signals import derivative, smooth
from sensors._runtime.compiling import njit
from sensors._runtime.threads import thread_map
from sensors.core.arrays import Array
from sensors.core.dataset import OnError, SequenceDataset
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

_STRIDE = 3
_SHORTEST_QUERY, _LONGEST_QUERY = 0.3, 120.0
_BLOCK = 4096
# Of a place on the body against a velocity.
_POSE_WEIGHT = 3.0


class Occurrence(NamedTuple):
    """A place where a movement occurs.

    Attributes:
        path: the recording.
        start: seconds on the recording's clock.
        end: seconds.
        distance: about 0.2 or less for the query itself, and about 1 for an unrelated movement or for standing still.
    """

    path: str
    start: float
    end: float
    distance: float


class Matches(list[Occurrence], Reportable):
    """The places that a search found, the best first. Its page plays them beside the query.

    Args:
        places: the items of the list.
        query: the example that was searched for.
        recordings: the data set that was searched.
        rows: the row of `recordings` that each place lies in.
    """

    _reporter = "body4d.reports.explore.search"

    def __init__(self, places: Iterable[Occurrence], query: Any, recordings: SequenceDataset, rows: list[int]) -> None:
        super().__init__(places)
        self.query, self.recordings, self.rows = query, recordings, rows


class _Part(NamedTuple):
    """A part of a recording in which someone is in view without a break."""

    row: int
    start: float
    dimensions: int
    features: Array


class MotionIndex:
    """Long recordings, prepared once so that each search is quick. Ten hours take about 110 MB.

    Args:
        recordings: skeletons, as a data set or a list.
        on_error: takes the `InputError` of each recording that cannot be used, which is then left out.

    References:
        Müller (2007), Information Retrieval for Music and Motion, chapter 4.
    """

    def __init__(self, recordings: Any, on_error: OnError | None = None) -> None:
        self._recordings = as_dataset(recordings)
        self._parts = [
            _Part(row, *part) for row, own in each_usable(_indexed, self._recordings, on_error) for part in own
        ]

    def search(self, query: Any, joints: Sequence[str] | None = None, top: int | None = 10) -> Matches:
        """Find the places that are most like an example. They may be from half to twice as long as it is.

        Args:
            query: a skeleton clip of the movement. Its idle ends are trimmed.
            joints: the joints that count, among the head, shoulders, elbows, wrists, hips, knees and ankles.
            top: how many places to give; None for all.

        Returns:
            Places that do not overlap, the best first.
        """
        body = body_of(query).normalised()
        if not _SHORTEST_QUERY <= len(body.positions) / RATE <= _LONGEST_QUERY:
            raise InputError(f"a query must last from {_SHORTEST_QUERY} to {_LONGEST_QUERY:g} s", query.source)
        if not (parts := [part for part in self._parts if part.dimensions == query.dimensions]):
            raise InputError(
                f"is {query.dimensions}D, and no recording is; give a query of the same kind", query.source
            )
        chosen = joint_mask(joints) & np.isfinite(body.positions).any(axis=(0, 2))
        if not chosen.any():
            raise InputError("does not show the joints that are named", query.source)
        mask = np.repeat(chosen, 6).astype(np.float32)
        wanted = _features(body) * mask
        found = thread_map(lambda part: _matches(wanted, mask, part.features), parts)
        owners = np.repeat(np.arange(len(parts)), [len(each) for each in found])
        places, matches = np.concatenate(found), Matches([], query, self._recordings, [])
        for best in np.argsort(places[:, 2], kind="stable")[:top]:
            part = parts[owners[best]]
            start, end = (part.start + places[best, :2] * _STRIDE / RATE).round(3).tolist()
            matches.append(Occurrence(str(self._recordings.rows[part.row]["path"]), start, end, float(places[best, 2])))
            matches.rows.append(part.row)
        return matches


def _indexed(sequence: Any) -> list[tuple[float, int, Array]]:
    return [(start, sequence.dimensions, _features(_levelled(body))) for start, body in continuous_parts(sequence)]


def _levelled(body: Body) -> Body:
    return Body(body.positions @ levelling_rotation(body.positions, body.layout), body.layout)


def _features(body: Body) -> Array:
    """(frames, joints x 6) at a third of the rate: each joint's velocity and its place on the body."""
    velocity = (motion.softened(derivative(body.pose, RATE)) + motion.velocity(body)) / 2
    both = np.nan_to_num(np.dstack([velocity, _POSE_WEIGHT * body.pose])).reshape(len(velocity), -1)
    return np.ascontiguousarray(smooth(both, 1)[::_STRIDE], np.float32)


def _matches(query: Array, mask: Array, frames: Array) -> Array:
    """(matches, 3): the first frame, the last frame and the distance of places that do not overlap."""
    totals, starts = np.empty(len(frames), np.float32), np.empty(len(frames), np.int32)
    state, origins = np.full((3, len(query)), np.inf, np.float32), np.zeros((3, len(query)), np.int32)
    for first in range(0, len(frames), _BLOCK):
        block = frames[first : first + _BLOCK]
        costs = np.einsum("fc,fc,c->f", block, block, mask)[:, None] + (query**2).sum(axis=1) - 2 * block @ query.T
        _advance(costs, first, state, origins, totals, starts)
    ends = np.array(_best_apart(totals, starts), int)
    # Against the query's energy alone, any quiet place would be nearer than the same movement done more broadly.
    energies = _energy(query, mask) + np.array([_energy(frames[starts[end] : end + 1], mask) for end in ends])
    distances = np.sqrt(np.maximum(totals[ends], 0) / np.maximum(len(query) * energies, 1e-6))
    return np.column_stack([starts[ends], ends, distances])


@njit(cache=True, nogil=True, fastmath=True)
def _energy(frames: Array, mask: Array) -> float:
    """The mean squared distance of a frame's features from those of standing still in the mean pose."""
    sums, squares = np.zeros(len(mask)), 0.0
    for frame in range(len(frames)):
        for channel in range(len(mask)):
            sums[channel] += frames[frame, channel]
            squares += mask[channel] * frames[frame, channel] ** 2
    for channel in range(len(mask)):
        if channel % 6 >= 3:
            squares -= mask[channel] * sums[channel] ** 2 / len(frames)
    return squares / len(frames)


@njit(cache=True, nogil=True)
def _advance(costs: Array, first: int, state: Array, origins: Array, totals: Array, starts: Array) -> None:
    """The cheapest path that ends at each frame. A step takes one or two frames of either side, and each frame of the
    query is paid for once, so long and short matches compete fairly."""
    for row in range(len(costs)):
        frame = first + row
        now, last, before = frame % 3, (frame + 2) % 3, (frame + 1) % 3
        state[now, 0], origins[now, 0] = costs[row, 0], frame
        for i in range(1, costs.shape[1]):
            best, origin = state[last, i - 1], origins[last, i - 1]
            if state[before, i - 1] < best:
                best, origin = state[before, i - 1], origins[before, i - 1]
            if i > 1 and state[last, i - 2] + costs[row, i - 1] < best:
                best, origin = state[last, i - 2] + costs[row, i - 1], origins[last, i - 2]
            state[now, i], origins[now, i] = best + costs[row, i], origin
        totals[frame], starts[frame] = state[now, -1], origins[now, -1]


@njit(cache=True, nogil=True)
def _best_apart(totals: Array, starts: Array) -> list[int]:
    taken = np.zeros(len(totals), np.bool_)
    ends: list[int] = []
    for end in np.argsort(totals):
        if not np.isfinite(totals[end]):
            break
        if not taken[starts[end] + 1 : end].any():
            taken[starts[end] : end + 1] = True
            ends.append(end)
    return ends
