"""Scoring repetitions as they end."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from body4d.rehab.detection import NO_MOVEMENT, counted
from body4d.rehab.people import patient_among, returns
from body4d.rehab.scorer import ExerciseScorer, assessor_of
from body4d.rehab.scoring.results import Assessment, Repetition
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.stream import Frame, Stream, as_frames

_LOOK_EVERY = 0.2
# Seconds that are looked at: before a movement, and at most. Earlier repetitions show the person's usual range.
_CONTEXT, _LONGEST_LOOK = 10.0, 120.0
# Seconds with no repetition that are kept for the final result.
_KEPT_IDLE = 120.0
_GONE_AFTER, _HINT_AFTER = 3.0, 1.5


@dataclass
class _Person:
    """`frames` are the latest, `idle` those before them since the last repetition, and `kept` the rest."""

    frames: list[SkeletonSequence] = field(default_factory=list)
    idle: deque[SkeletonSequence] = field(default_factory=deque)
    kept: list[SkeletonSequence] = field(default_factory=list)
    attempts: list[Repetition] = field(default_factory=list)
    last_seen: float = 0.0
    reason: str | None = None

    def recording(self) -> SkeletonSequence:
        return SkeletonSequence.joined([*self.kept, *self.idle, *self.frames])

    def retire(self, recent: SkeletonSequence, cut: float) -> None:
        """Take the frames before `cut` out of the latest ones."""
        old = recent.times < min(cut, recent.times[-1])
        self.frames = [recent[~old]]
        if old.any():
            self.idle.append(recent[old])
        if self.attempts and self.attempts[-1].end >= recent.times[0]:
            self.kept += self.idle
            self.idle.clear()
        while self.idle and self.idle[0].times[-1] < cut - _KEPT_IDLE:
            self.idle.popleft()


class LiveScorer(Stream[Repetition]):
    """Takes the frames of a camera or a replay, and gives each repetition as it ends.

    It looks at the last seconds with the model that scores files. `finish` then scores the whole session as a file,
    so the final count and the report cannot differ. Of people who take turns, it follows the last.

    Args:
        scorer: a fitted `ExerciseScorer`, or None to count and measure with no reference.
        exercise: which of its exercises is done. By default it is worked out.
        side: `left` or `right`, to score only that side.
        keep: whether `recording` gives that person's frames.
        track: the person to follow. By default it is worked out.

    Attributes:
        hint: why nothing is being counted, such as a limb out of view; None while all is well.
        track: the person being followed.
    """

    def __init__(
        self,
        scorer: ExerciseScorer | None,
        exercise: str | None = None,
        side: str | None = None,
        keep: bool = False,
        track: int | None = None,
    ) -> None:
        self._assessor, self.keep = assessor_of(scorer, exercise, side), keep
        self.hint: str | None = "nobody is in view"
        self.track = self._chosen = track
        self._people: dict[int, _Person] = {}
        self._in_view: list[int] = []
        self._final: Assessment | None = None
        self._looked = self._told = -np.inf
        self._doubted: float | None = None

    @property
    def attempts(self) -> list[Repetition]:
        """The repetitions so far, with the partial ones."""
        if self._final is not None:
            return list(self._final.attempts)
        return self._people[self.track].attempts if self.track in self._people else []

    @property
    def count(self) -> int:
        return sum(attempt.counted for attempt in self.attempts)

    @property
    def counts(self) -> dict[int, int]:
        """The count of each person in view, by track."""
        return {track: sum(each.counted for each in self._people[track].attempts) for track in self._in_view}

    def choose(self, track: int | None) -> None:
        """Follow this person, with the repetitions that they have done so far. None leaves the choice to the scorer."""
        self._chosen = track
        self._follow()

    def push(self, frame: Frame | SkeletonSequence) -> list[Repetition]:
        """Take a frame, or one person's next frames, and return the repetitions that they end."""
        return [repetition for one in as_frames(frame) for repetition in self._step(one)]

    def finish(self) -> list[Repetition]:
        """Score the whole session, and return any last repetition that the stream stopped just after."""
        if self._people and self._final is None:
            main, *others = (person.recording().replace(track=track) for track, person in self._people.items())
            chosen = self._chosen if self._chosen in self._people else None
            if chosen == self._chosen:
                self._final = self._assessor.recording(main.replace(others=tuple(others)), chosen)
                self._told = self._told if self._final.track == self.track else -np.inf
                self.track = self._final.track
        return self._untold()

    def assessment(self) -> Assessment:
        """The result so far, or after `finish` the final one."""
        if self._final is not None:
            return self._final
        notes = [note for person in self._people.values() for note in person.frames[-1].notes]
        return Assessment.of(self.attempts, self.hint or "no complete repetition was seen").noting(*notes)

    def recording(self) -> SkeletonSequence | None:
        """With `keep`, the frames of the person being followed. Long waits are left out."""
        return self._people[self.track].recording() if self.keep and self.track in self._people else None

    def _step(self, frame: Frame) -> list[Repetition]:
        self._final = None
        for track, skeleton in frame.tracks.items():
            person = self._people.setdefault(track, _Person())
            person.frames.append(skeleton)
            person.last_seen = frame.time
        if frame.time - self._looked < _LOOK_EVERY:
            return []
        self._looked, before = frame.time, self._in_view
        self._in_view = [track for track, each in self._people.items() if frame.time - each.last_seen <= _GONE_AFTER]
        for track in dict.fromkeys([*self._in_view, *before]):
            if track in self._people:
                self._look(track, leaving=track not in self._in_view)
        for track, person in list(self._people.items()):
            if not person.attempts and frame.time - person.last_seen > _KEPT_IDLE:
                del self._people[track]
        self._in_view = [track for track in self._in_view if track in self._people]
        self._follow()
        self._set_hint()
        return self._untold()

    def _look(self, track: int, leaving: bool) -> None:
        person = self._people[track]
        recent = SkeletonSequence.joined(person.frames)
        since = person.attempts[-1].end if person.attempts else -np.inf
        ended, under_way, person.reason = self._assessor.latest(recent, since, leaving)
        if ended:
            if not person.attempts:
                self._resume(track, recent)
            person.attempts = counted([*person.attempts, *ended])
        now = recent.times[-1]
        person.retire(recent, max(min(now, under_way) - _CONTEXT, now - _LONGEST_LOOK))

    def _resume(self, track: int, recent: SkeletonSequence) -> None:
        """Someone who stepped out and comes back as a new track goes on from their count."""
        for earlier, person in reversed(self._people.items()):
            if person.attempts and returns(person.recording(), recent):
                self._people[track].attempts = person.attempts
                self._people[track].kept[:0] = [person.recording()]
                del self._people[earlier]
                self.track = track if self.track == earlier else self.track
                self._chosen = track if self._chosen == earlier else self._chosen
                return

    def _follow(self) -> None:
        attempts = {track: person.attempts for track, person in self._people.items() if person.attempts}
        track = self._chosen
        if track is None and attempts:
            track = list(attempts)[patient_among(list(attempts.values()))]
        if track != self.track:
            self.track, self._told = track, -np.inf

    def _untold(self) -> list[Repetition]:
        if untold := [attempt for attempt in self.attempts if attempt.turn > self._told]:
            self._told = untold[-1].end
        return untold

    def _set_hint(self) -> None:
        """The first moments of a repetition look like another movement, so a reason has to last before it shows."""
        if not self._in_view:
            self.hint = "nobody is in view"
            return
        reason = self._people[self.track if self.track in self._in_view else self._in_view[0]].reason
        reason = None if reason == NO_MOVEMENT else reason
        if reason is None or self._doubted is None:
            self._doubted = None if reason is None else self._looked
        self.hint = reason if self._doubted is not None and self._looked - self._doubted >= _HINT_AFTER else None
