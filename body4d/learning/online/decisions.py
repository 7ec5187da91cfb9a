"""From the scores of windows, tick by tick, to one event for each action."""

from dataclasses import dataclass, replace

import numpy as np

from body4d.learning.online.views import RATE
from body4d.temporal.calibration import softmax
from sensors.arrays import Array

_WAIT = 4
_LONGEST_WAIT = 3 * RATE
_OVERLAP = 0.3
_UNDER_WAY = 0.5
_STILL_HELD = 0.7
_SOFTNESS = 0.08


@dataclass(frozen=True)
class Candidate:
    """A window that scored above its class's threshold: from sample `first` to before sample `after`.

    A held pose is given out twice: as it begins, and when it is `over`.
    """

    code: int
    first: int
    after: int
    start: float
    end: float
    score: float
    confidence: float
    over: bool = False


class Decider:
    """Holds the best window until 0.2 s have brought no better one and no longer action seems under way.

    Attributes:
        pending: the window that will become an event unless a better one overlaps it.
    """

    def __init__(self, thresholds: Array, held: Array) -> None:
        self._thresholds, self._held = thresholds, held
        self._last: Candidate | None = None
        self.pending: Candidate | None = None
        self._lately: Array | None = None

    @property
    def probabilities(self) -> Array:
        """Of each class, and last of nothing, happening now."""
        if self._lately is None:
            return np.append(np.zeros(len(self._held)), 1.0)
        return self._odds(self._lately.max(axis=(0, 1), initial=0))

    @property
    def holding(self) -> bool:
        return self.pending is not None and bool(self._held[self.pending.code])

    def step(self, scores: Array, firsts: Array, after: int, starts: Array, end: float) -> Candidate | None:
        """Take the (windows, 2, classes) scores of windows that end now, shortest first; return any news."""
        whole, under_way, sizes = scores[:, 0], scores[:, 1], after - firsts
        fresh = (self._last.after if self._last else 0) - firsts <= _OVERLAP * sizes
        self._lately = scores[fresh]
        if not self.pending and (whole <= self._thresholds).all():
            return None
        # A pose is judged by the shortest window alone, and begins and ends in the middle of one.
        middle = float(starts[0] + end) / 2
        if self.pending and self.holding:
            if whole[0, self.pending.code] < _STILL_HELD * self._thresholds[self.pending.code]:
                return self.flush()
            self.pending = replace(self.pending, after=after, end=max(self.pending.end, middle))
            return None

        codes, tops = whole.argmax(axis=1), whole.max(axis=1)
        eligible = fresh & (tops > self._thresholds[codes])
        eligible[1:] &= ~self._held[codes[1:]]
        if pending := self.pending:
            size = pending.after - pending.first
            eligible &= (tops > pending.score) & (pending.after - firsts > _OVERLAP * np.minimum(sizes, size))
        if eligible.any():
            best = int(np.where(eligible, tops, 0).argmax())
            code, score = int(codes[best]), float(tops[best])
            confidence = float(self._odds(whole[best])[code])
            start = middle if self._held[code] else float(starts[best])
            self.pending = Candidate(code, int(firsts[best]), after, start, end, score, confidence)
            return self.pending if self.holding else None
        if pending and after - pending.after >= _WAIT:
            longer = under_way[fresh & (firsts <= pending.first + _OVERLAP * size)].max(initial=0)
            if longer < _UNDER_WAY * pending.score or after - pending.after > _LONGEST_WAIT:
                return self.flush()
        return None

    def rest(self, end: float) -> Candidate | None:
        """Nothing moves: a held pose goes on, and anything else is over."""
        if self.pending and self.holding:
            self.pending = replace(self.pending, end=end)
            return None
        self._lately = None
        return self.flush()

    def flush(self) -> Candidate | None:
        decided, self.pending = self.pending, None
        self._last = decided or self._last
        return decided and replace(decided, over=True)

    def _odds(self, scores: Array) -> Array:
        return softmax(np.append(scores - self._thresholds, 0) / _SOFTNESS)
