"""Following people from frame to frame."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from sensors.core.arrays import Array, finite_mean, lengths
from sensors.tracking.main_person import extents, prominence

# Distances are in radii: a body's root-mean-square distance from its middle, about a third of its height.
_REACH, _REACH_PER_SECOND = 1.5, 5.0
_PLAINLY_SAME, _PLAINLY_OTHER, _DUPLICATE = 0.5, 1.0, 0.6
_FOLLOW_SECONDS, _WAIT_SECONDS = 1.5, 30.0
_VELOCITY_SECONDS, _LEAVING_SECONDS, _RECENT_SECONDS = 0.2, 1.0, 3.0
_REMEMBERED = 32
# Looks are compared after a gap, and not in every frame, where they change as limbs cross and leave the picture.
_OTHER_LOOK, _GAP_SECONDS, _LOOK_SECONDS = 0.15, 0.5, 10.0


@dataclass(eq=False)
class _Track:
    number: int
    born: float
    look: Array | None = None
    sightings: deque[tuple[float, Array]] = field(default_factory=lambda: deque(maxlen=360))

    @property
    def time(self) -> float:
        return self.sightings[-1][0]

    def before(self, seconds: float) -> tuple[float, Array]:
        """The latest sighting that is this much older than the last one, or else the oldest."""
        limit = self.time - seconds
        return next((sighting for sighting in reversed(self.sightings) if sighting[0] <= limit), self.sightings[0])

    def expected(self, time: float) -> Array:
        (then, earlier), (last, points) = self.before(_VELOCITY_SECONDS), self.sightings[-1]
        if then == last or time - last > _FOLLOW_SECONDS:
            return points
        # Over a shorter time, jitter would pass for great speed.
        seconds = max(last - then, _VELOCITY_SECONDS / 4)
        return points + finite_mean(points - earlier, empty=0) * (time - last) / seconds

    def may_return(self, time: float) -> bool:
        """Someone who was lost where they stood is waited for. Whoever comes after one who walked off may be anyone."""
        if not _FOLLOW_SECONDS < time - self.time <= _WAIT_SECONDS:
            return time - self.time <= _FOLLOW_SECONDS
        middles, radii = extents(np.array([self.before(_LEAVING_SECONDS)[1], self.sightings[-1][1]]))
        return bool(lengths(middles[1] - middles[0]) <= _REACH * radii.min())

    def learn(self, time: float, look: Array) -> None:
        if self.look is None:
            self.look = look
        elif time > self.time:
            share = (time - self.time) / min(time - self.born, _LOOK_SECONDS)
            blend = self.look + (look - self.look) * min(1, share)
            self.look = np.where(np.isnan(blend), np.fmax(look, self.look), blend)


class Tracker:
    """Gives each detection the number of the person it continues. It never looks ahead, and its memory is bounded.

    People are matched to where their pace would have taken them. A number lasts for one visit, since neither
    clothes nor build can tell someone who has come back from someone else.
    """

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._count = 0

    def __contains__(self, number: int) -> bool:
        """Whether this track may still come back."""
        return number in self._tracks

    def update(self, time: float, people: Sequence[Array], looks: Sequence[Array] | None = None) -> dict[int, int]:
        """For each track in view, its place in `people`.

        Args:
            people: (joints, 2 or 3) for each detection, in any unit. NaN is unseen; all NaN is nobody.
            looks: a vector from 0 to 1 for each detection, such as the colours of its clothes. NaN is unseen.
        """
        people = [np.array(points, dtype=float) for points in people]
        places = [place for place, points in enumerate(people) if not np.isnan(points).all()]
        latest = sorted(self._tracks.values(), key=lambda track: -track.time)[: len(places) + _REMEMBERED]
        self._tracks = {track.number: track for track in latest if track.may_return(time)}
        found: dict[int, int] = {}
        for followed in (True, False):
            tracks = [track for track in self._tracks.values() if (time - track.time <= _FOLLOW_SECONDS) == followed]
            if tracks and places:
                gaps = np.array([[time - track.time] for track in tracks])
                apart = _distances(np.array([track.expected(time) for track in tracks]), np.array(people)[places])
                if looks is not None and gaps.max() > _GAP_SECONDS:
                    unlike = np.abs(np.array([track.look for track in tracks])[:, None] - np.array(looks)[places])
                    apart[(gaps > _GAP_SECONDS) & (finite_mean(unlike, axis=2) > _OTHER_LOOK)] = np.inf
                # Of two tracks that would suit a detection, the one that was seen last goes on.
                stale = np.where(gaps > gaps.min(), _PLAINLY_SAME, 0)
                pairs = _pair(apart + stale, stale + _REACH + _REACH_PER_SECOND * gaps * followed)
                found |= {tracks[row].number: places[column] for row, column in pairs}
                places = [place for place in places if place not in found.values()]
        for place in places:
            self._tracks[self._count], found[self._count] = _Track(self._count, time), place
            self._count += 1
        if looks is not None:
            for number, place in found.items():
                self._tracks[number].learn(time, looks[place])
        self.see(time, people, found)
        return found

    def see(self, time: float, people: Sequence[Array], places: dict[int, int]) -> None:
        """Continue tracks whose places in `people` are known."""
        for number, place in places.items():
            self._tracks[number].sightings.append((time, people[place]))

    def ranked(self, numbers: Iterable[int]) -> list[int]:
        """Tracks in view, the most prominent of the last few seconds first."""

        def score(number: int) -> float:
            start = self._tracks[number].time - _RECENT_SECONDS
            times, points = zip(*(seen for seen in self._tracks[number].sightings if seen[0] >= start), strict=True)
            return prominence(np.array(points), np.array(times))

        numbers = list(numbers)
        return sorted(numbers, key=score, reverse=True) if len(numbers) > 1 else numbers


def link(detections: Sequence[Sequence[Array]], times: Iterable[float]) -> list[dict[int, int]]:
    """The tracks in each frame's (people, joints, 2 or 3), the main one first.

    A track maps each frame in which it was seen to its place among that frame's people.
    """
    clock, counts = np.array(list(times), dtype=float), np.array([len(people) for people in detections])
    if not counts.any():
        return []
    bodies, starts = np.concatenate([people for people in detections if len(people)]), np.cumsum(counts) - counts
    tracker, plain = Tracker(), _plain_moves(bodies, starts, counts, clock)
    tracks: dict[int, dict[int, int]] = {}
    found: dict[int, int] = {}
    for frame, (time, people) in enumerate(zip(clock.tolist(), detections, strict=True)):
        if frame in plain:
            found = {number: plain[frame][place] for number, place in found.items()}
            tracker.see(time, people, found)
        else:
            found = tracker.update(time, people) if len(people) else {}
        for number, place in found.items():
            tracks.setdefault(number, {})[frame] = place

    def score(track: dict[int, int]) -> float:
        frames = np.array(list(track))
        return prominence(bodies[starts[frames] + list(track.values())], clock[frames])

    return sorted(tracks.values(), key=score, reverse=True)


def _plain_moves(bodies: Array, starts: Array, counts: Array, times: Array) -> dict[int, list[int]]:
    """For each frame in which all are plainly where they just were, the new place of each. Most frames are such."""
    middles, radii = extents(bodies)
    moves: dict[int, list[int]] = {}
    steady = 1 + np.flatnonzero((np.diff(counts) == 0) & (np.diff(times) <= _VELOCITY_SECONDS))
    for count in set(counts[steady].tolist()) - {0}:
        frames = steady[counts[steady] == count]
        now = starts[frames, None, None] + np.arange(count)
        before = now.mT - count
        apart, sizes = lengths(middles[before] - middles[now]), np.minimum(radii[before], radii[now])
        same = (apart < _PLAINLY_SAME * sizes) & (np.maximum(radii[before], radii[now]) < 2 * sizes)
        one_each = (same.sum(axis=1) == 1) & (same.sum(axis=2) == 1)
        plain = one_each.all(axis=1) & (same | (apart > _PLAINLY_OTHER * sizes)).all(axis=(1, 2))
        moves.update(zip(frames[plain].tolist(), same[plain].argmax(axis=2).tolist(), strict=True))
    return moves


def distinct(people: Sequence[Array], scores: Sequence[float]) -> list[int]:
    """The places of the detections that are not a second, less sure sighting of another (non-maximum suppression)."""
    if len(people) < 2:
        return list(range(len(people)))
    apart = _distances(np.array(people), np.array(people))
    kept: list[int] = []
    for place in np.argsort(np.negative(scores), kind="stable").tolist():
        if not any(apart[place, other] < _DUPLICATE for other in kept):
            kept.append(place)
    return sorted(kept)


def _distances(expected: Array, points: Array) -> Array:
    """(tracks, detections): the mean distance between like joints, in radii of the smaller body."""
    middles, radii = extents(np.concatenate([expected, points]))
    old, new = np.s_[: len(expected), None], np.s_[len(expected) :]
    apart = finite_mean(lengths(expected[:, None] - points), axis=2)
    apart = np.where(np.isnan(apart), lengths(middles[old] - middles[new]), apart)
    return apart / np.maximum(np.minimum(radii[old], radii[new]), 1e-12)


def _pair(distances: Array, reach: Array) -> list[tuple[int, int]]:
    """The rows and columns that pair at the least total distance, none beyond its row's reach."""
    allowed = distances <= reach
    rows, columns = (places.tolist() for places in np.nonzero(allowed))
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        from scipy.optimize import linear_sum_assignment

        # Leaving both unpaired costs as much as the longest reach, so one close pair can beat two far ones.
        rows, columns = linear_sum_assignment(np.where(allowed, distances, reach.max()))
    return [(row, column) for row, column in zip(rows, columns, strict=True) if allowed[row, column]]
