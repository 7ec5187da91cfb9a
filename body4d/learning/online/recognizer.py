"""Timed events from frames as they come."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from body4d.learning.model_file import load_model
from body4d.learning.online.decisions import Candidate
from body4d.learning.online.follower import Follower
from body4d.learning.online.sampling import LONGEST_GAP, breaks, in_view, unbroken
from body4d.learning.online.zone import Zone
from body4d.learning.recognizer import SequenceRecognizer
from sensors.arrays import Array
from sensors.errors import InputError, blaming
from sensors.files import PathLike

USUAL_SENSITIVITY = 0.5


@dataclass(frozen=True)
class Event:
    """One action of one person. Times are seconds on the source's clock; `decided` is when it was announced."""

    track: int
    label: Any
    start: float
    end: float
    decided: float
    confidence: float


@dataclass(frozen=True)
class State:
    """What one person seems to be doing now.

    Attributes:
        probabilities: of each label. What is left of 1 is the probability of nothing.
        guess: the likeliest label, often well before the action ends; None if nothing is likelier.
        held: the pose that is being held, if any. Its event comes when it is let go.
        since: when that pose began.
    """

    probabilities: dict[Any, float]
    guess: Any
    held: Any
    since: float | None


class OnlineRecognizer:
    """Spots a model's actions in a stream, and stays quiet between them. A frame never changes a past event.

    Args:
        model: a fitted recogniser, or the path of its file.
        sensitivity: from 0 (only the clearest actions) to 1 (faint ones too, with more false alarms).
        class_sensitivity: the same for single labels.
        cooldown: seconds after an event ends in which that person's label cannot end again.
        zone: only people inside it are watched.

    Attributes:
        kind: what the model needs of a camera or a video, for `open_source`.
    """

    def __init__(
        self,
        model: SequenceRecognizer | PathLike,
        sensitivity: float = USUAL_SENSITIVITY,
        class_sensitivity: Mapping[Any, float] | None = None,
        cooldown: float = 0.0,
        zone: Zone | None = None,
    ) -> None:
        recognizer = load_model(model) if isinstance(model, str | os.PathLike) else model
        if not isinstance(recognizer, SequenceRecognizer):
            raise InputError("the model is no recogniser; make one with `body4d train`")
        if not cooldown >= 0:
            raise InputError(f"the cooldown is {cooldown}; give seconds, from 0 up")
        self._scorer, self._views = recognizer.window_scorer(), recognizer.views_.live()
        self.labels: list[Any] = recognizer.classes_.tolist()
        self.kind = self._views.kind
        self.cooldown, self.zone = cooldown, zone
        self.thresholds = self._scorer.threshold_ * _strictness(self.labels, sensitivity, class_sensitivity or {})
        self._followers: dict[int, Follower] = {}
        self._last_ends: dict[tuple[int, int], float] = {}
        self._time = -math.inf

    def push(self, frames: Any) -> list[Event]:
        """The events that are decided by a source's `Frame`, or by a sequence of one person's next frames."""
        if hasattr(frames, "tracks"):
            tracks, times = frames.tracks, np.array([frames.time])
        elif hasattr(frames, "times"):
            tracks, times = {frames.track: frames}, frames.times
        else:
            raise InputError("push a Frame or a sequence; wrap an array in one, as in SkeletonSequence(array, ...)")
        events = []
        for track, sequence in tracks.items():
            with blaming(sequence.source):
                events += self._follow(track, sequence, times)
        for track, follower in list(self._followers.items()):
            if times[-1] - follower.sampler.time > LONGEST_GAP:
                events += self._drop(track, _noticed(times, follower))
        self._time = float(times[-1])
        return sorted(events, key=lambda event: event.decided)

    def finish(self) -> list[Event]:
        """The events that were still open when the stream ended. Afterwards a new stream may begin."""
        events = [event for track in list(self._followers) for event in self._drop(track, self._time)]
        self._last_ends.clear()
        return events

    def detect(self, source: Iterable[Any]) -> Iterator[Event]:
        """The events of a whole source of frames, or of one sequence, each as soon as it is decided."""
        try:
            for frames in [source] if hasattr(source, "times") else source:
                yield from self.push(frames)
        finally:
            last = self.finish()
        yield from last

    @property
    def states(self) -> dict[int, State]:
        """The state of each person in view, by track."""
        return {track: self._state(follower) for track, follower in self._followers.items()}

    def _state(self, follower: Follower) -> State:
        odds, pose = follower.decider.probabilities, follower.decider.pending if follower.decider.holding else None
        held, since = (self.labels[pose.code], pose.start) if pose else (None, None)
        return State(
            dict(zip(self.labels, odds.tolist(), strict=False)), [*self.labels, None][odds.argmax()], held, since
        )

    def _follow(self, track: int, sequence: Any, clock: Array) -> list[Event]:
        snapshots = self._views.snapshots(sequence)
        seen = in_view(snapshots)
        if self.zone:
            seen &= self.zone.contains(self._views.places(sequence))
        times, snapshots, events = clock[seen], snapshots[seen], []
        if not len(times):
            return []
        follower = self._followers.get(track)
        before, previous = (follower.sampler.time, follower.last) if follower else (times[0], snapshots[0])
        broken = breaks(self._views, np.append(before, times), np.concatenate([previous[None], snapshots]))
        for run in unbroken(broken[1:]):
            first = float(times[run.start])
            if follower and broken[run.start]:
                events += self._drop(track, max(min(_noticed(clock, follower), first), follower.sampler.time))
            if not follower or broken[run.start]:
                follower = Follower(self._views, self._scorer, self.thresholds, first, snapshots[run.start])
                self._followers[track] = follower
            for decided, time in follower.feed(times[run], snapshots[run]):
                events += self._announce(track, decided, time)
        return events

    def _drop(self, track: int, time: float) -> list[Event]:
        decided = self._followers.pop(track).decider.flush()
        return self._announce(track, decided, time) if decided else []

    def _announce(self, track: int, found: Candidate, time: float) -> list[Event]:
        if 0 <= found.end - self._last_ends.get((track, found.code), -math.inf) < self.cooldown:
            return []
        self._last_ends = {key: end for key, end in self._last_ends.items() if found.start - end < self.cooldown}
        self._last_ends[track, found.code] = found.end
        return [Event(track, self.labels[found.code], found.start, found.end, time, found.confidence)]


def _noticed(times: Array, follower: Follower) -> float:
    """The first of these times at which a person had been gone too long."""
    late = times[times - follower.sampler.time > LONGEST_GAP]
    return float(late[0]) if len(late) else math.inf


def _strictness(labels: list[Any], overall: float, own: Mapping[Any, float]) -> Array:
    """A factor on each class's threshold, from 2 at sensitivity 0 to a half at sensitivity 1."""
    if unknown := [label for label in own if label not in labels]:
        raise InputError(f"the model knows no label {unknown[0]!r}, only {', '.join(map(str, labels))}")
    if faulty := [value for value in (overall, *own.values()) if not 0 <= value <= 1]:
        raise InputError(f"the sensitivity is {faulty[0]}; give a number from 0 to 1")
    return 4.0 ** (USUAL_SENSITIVITY - np.array([own.get(label, overall) for label in labels]))
