"""Following people from frame to frame, and telling which of them a recording is about."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensors.arrays import Array, finite_median, lengths

# Distances are in radii: a body's root-mean-square distance from its middle, about a third of its height.
_REACH = 1.5
_REACH_PER_SECOND = 5.0
_FOLLOW_SECONDS = 1.5
_VELOCITY_SECONDS = 0.15
_RECENT_SECONDS = 3.0
_REMEMBERED = 32
_SAME_LOOK, _SAME_SIZE = 0.1, 3.0
_LOOK_SECONDS = 10.0

_BLOCK_SECONDS = 0.2
_LEAST_MOVEMENT, _MOST_MOVEMENT = 0.02, 0.25


@dataclass(eq=False)
class _Track:
    number: int
    time: float
    points: Array
    velocity: Array
    look: Array | None
    watched: float = 0.0
    recent: deque[tuple[float, Array]] = field(default_factory=lambda: deque(maxlen=360))

    def expected(self, time: float) -> Array:
        return self.points + self.velocity * (time - self.time)

    def see(self, time: float, points: Array, look: Array | None) -> None:
        step = time - self.time
        if step > _FOLLOW_SECONDS:
            self.velocity = self.velocity * 0
        elif step > 0:
            self.watched += step
            moves = (points - self.points)[~np.isnan(points[:, 0] + self.points[:, 0])]
            shift = moves.sum(axis=0) / max(1, len(moves))
            self.velocity += (shift / step - self.velocity) * min(1, step / min(self.watched, _VELOCITY_SECONDS))
            if look is not None and self.look is not None:
                blend = self.look + (look - self.look) * min(1, step / min(self.watched, _LOOK_SECONDS))
                self.look = np.where(np.isnan(blend), np.fmax(look, self.look), blend)
        self.time, self.points = time, points
        self.recent.append((time, points))
        while self.recent[0][0] < time - _RECENT_SECONDS:
            self.recent.popleft()


class Tracker:
    """Gives each detection the number of the person it continues. It never looks ahead, and its memory is bounded.

    People are matched to where their pace would have taken them. Someone who has been away gets their number
    back if they look the same or, where looks are unknown, if they left an empty scene and return to one.
    """

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._count = 0

    def __contains__(self, number: int) -> bool:
        """Whether this track may still come back."""
        return any(track.number == number for track in self._tracks)

    def update(self, time: float, people: Sequence[Array], looks: Sequence[Array] | None = None) -> dict[int, int]:
        """For each track in view, its place in `people`.

        Args:
            people: (joints, 2 or 3) for each detection, in any unit. NaN is unseen; all NaN is nobody.
            looks: a vector from 0 to 1 for each detection, such as the colours of its clothes. NaN is unseen.
        """
        places = [place for place, points in enumerate(people) if not np.isnan(points).all()]
        look_of: Sequence[Any] = [None] * len(people) if looks is None else looks
        followed = [track for track in self._tracks if time - track.time <= _FOLLOW_SECONDS]
        found = {}
        if places and followed:
            expected = np.array([track.expected(time) for track in followed])
            points = np.array([people[place] for place in places])
            reach = _REACH + _REACH_PER_SECOND * np.array([time - track.time for track in followed])
            for row, column in _pair(_distances(expected, points), reach):
                found[places[column]] = followed[row]
        for place in places:
            if place not in found:
                absent = [track for track in self._tracks if track not in found.values()]
                points, look = people[place], look_of[place]
                back = _left_alone(absent, time, len(places)) if look is None else _alike(absent, points, look)
                found[place] = back or self._begin(time, points, look)
        for place, track in found.items():
            track.see(time, np.array(people[place], dtype=float), look_of[place])
        self._tracks.sort(key=lambda track: -track.time)
        del self._tracks[len(found) + _REMEMBERED :]
        return {track.number: place for place, track in found.items()}

    def ranked(self, numbers: Iterable[int]) -> list[int]:
        """Tracks in view, the most prominent of the last few seconds first."""
        if len(numbers := list(numbers)) < 2:
            return numbers
        recent = {track.number: zip(*track.recent, strict=True) for track in self._tracks if track.number in numbers}
        scores = {number: prominence(np.array(points), np.array(times)) for number, (times, points) in recent.items()}
        return sorted(numbers, key=lambda number: -scores[number])

    def _begin(self, time: float, points: Array, look: Array | None) -> _Track:
        self._tracks.append(_Track(self._count, time, points, np.zeros(points.shape[1]), look))
        self._count += 1
        return self._tracks[-1]


def link(detections: Sequence[Sequence[Array]], times: Iterable[float]) -> list[dict[int, int]]:
    """The tracks in each frame's (people, joints, 2 or 3), the main one first.

    A track maps each frame in which it was seen to its place among that frame's people.
    """
    tracker, clock = Tracker(), np.array(list(times), dtype=float)
    tracks: dict[int, dict[int, int]] = {}
    for frame, (time, people) in enumerate(zip(clock.tolist(), detections, strict=True)):
        for number, place in tracker.update(time, people).items():
            tracks.setdefault(number, {})[frame] = place

    def score(track: dict[int, int]) -> float:
        return prominence(np.array([detections[frame][place] for frame, place in track.items()]), clock[list(track)])

    return sorted(tracks.values(), key=score, reverse=True)


def main_first(sequences: Iterable[Any]) -> list[Any]:
    """Tracks in order of prominence. Their numbers stay as they are."""
    if len(tracks := list(sequences)) < 2:
        return tracks
    return sorted(tracks, key=lambda track: prominence(points_of(track), track.times), reverse=True)


def points_of(sequence: Any) -> Array:
    """The joints of a skeleton or the landmarks of a face."""
    return sequence.positions if sequence.kind == "skeleton" else sequence.landmarks


def prominence(positions: Array, times: Array) -> float:
    """How much a recording is about this track: its time in view, times its size, times how much it moves.

    Furniture that passes for a body stays still, and passers-by are small or soon gone.
    """
    seen = ~np.isnan(positions[..., 0])
    if not seen.any():
        return 0.0
    # Means over short blocks keep a tracker's jitter from passing for movement.
    starts = np.unique((times - times[0]) // _BLOCK_SECONDS, return_index=True)[1]
    counts = np.add.reduceat(seen.astype(float), starts)[..., None]
    blocks = np.add.reduceat(np.nan_to_num(positions), starts) / np.where(counts, counts, np.nan)
    radius = float(finite_median(_radii(blocks))) or 1e-12
    moves = np.sqrt(_finite_mean(lengths(blocks[2:] - blocks[:-2]) ** 2, axis=1)) / radius
    movement = np.nan_to_num(_finite_mean(np.minimum(moves, _MOST_MOVEMENT), axis=0))
    return float(seen.mean(axis=1).sum() * radius**2 * (_LEAST_MOVEMENT + movement))


def _distances(expected: Array, points: Array) -> Array:
    """(tracks, detections): the mean distance between like joints, in radii of the smaller body."""
    apart = _finite_mean(lengths(expected[:, None] - points[None]), axis=2)
    if np.isnan(apart).any():
        middles = lengths(_finite_mean(expected, axis=1)[:, None] - _finite_mean(points, axis=1)[None])
        apart = np.where(np.isnan(apart), middles, apart)
    sizes = np.maximum(_radii(np.concatenate([expected, points])), 1e-12)
    return apart / np.minimum.outer(sizes[: len(expected)], sizes[len(expected) :])


def _pair(distances: Array, reach: Array) -> list[tuple[int, int]]:
    """The rows and columns that pair at the least total distance, none beyond its row's reach."""
    allowed = distances <= reach[:, None]
    rows, columns = (places.tolist() for places in np.nonzero(allowed))
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        from scipy.optimize import linear_sum_assignment

        # Leaving both unpaired costs as much as the longest reach, so one close pair can beat two far ones.
        rows, columns = linear_sum_assignment(np.where(allowed, distances, reach.max()))
    return [(row, column) for row, column in zip(rows, columns, strict=True) if allowed[row, column]]


def _left_alone(absent: list[_Track], time: float, in_view: int) -> _Track | None:
    """The last to leave, if they were alone and so is the newcomer. `absent` has the latest seen first."""
    if in_view > 1 or not absent or time - absent[0].time <= _FOLLOW_SECONDS:
        return None
    return absent[0] if len(absent) == 1 or absent[1].time < absent[0].time else None


def _alike(absent: list[_Track], points: Array, look: Array) -> _Track | None:
    if not absent:
        return None
    unlike = _finite_mean(np.abs(np.array([track.look for track in absent]) - look), axis=1)
    sizes, size = _radii(np.array([track.points for track in absent])), _radii(points[None])
    possible = (unlike <= _SAME_LOOK) & (sizes <= _SAME_SIZE * size) & (size <= _SAME_SIZE * sizes)
    return absent[int(np.where(possible, unlike, np.inf).argmin())] if possible.any() else None


def _radii(bodies: Array) -> Array:
    return np.sqrt(_finite_mean(lengths(bodies - _finite_mean(bodies, axis=1)[:, None]) ** 2, axis=1))


def _finite_mean(values: Array, axis: int) -> Array:
    seen = values == values
    count = np.add.reduce(seen, axis, dtype=float)
    return np.add.reduce(values, axis, where=seen) / np.where(count, count, np.nan)
