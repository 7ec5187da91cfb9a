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

    A held pose is given out twice: as it begins, and when it is `over`. So is an action that is kept up,
    which lasts until its strain falls to `let_go`.
    """

    code: int
    first: int
    after: int
    start: float
    end: float
    score: float
    confidence: float
    let_go: float
    over: bool = False


class Decider:
    """Holds the best window until 0.2 s have brought no better one and no longer action seems under way.

    Attributes:
        pending: the window that will become an event unless a better one overlaps it.
        holding: whether it is a held pose, or an action that is kept up.
    """

    def __init__(self, thresholds: Array, held: Array) -> None:
        self._thresholds, self._held = thresholds, held
        self._last: Candidate | None = None
        self.pending: Candidate | None = None
        self._lately: Array | None = None
        self.holding, self._strain = False, 0.0

    @property
    def probabilities(self) -> Array:
        """Of each class, and last of nothing, happening now."""
        if self._lately is None:
            return np.append(np.zeros(len(self._held)), 1.0)
        return self._odds(self._lately.max(axis=(0, 1), initial=0))

    def step(
        self, scores: Array, firsts: Array, after: int, starts: Array, end: float, strains: Array
    ) -> Candidate | None:
        """Take the (windows, 2, classes) scores of windows that end now, shortest first, and the samples' strains."""
        whole, under_way, sizes = scores[:, 0], scores[:, 1], after - firsts
        fresh = (self._last.after if self._last else 0) - firsts <= _OVERLAP * sizes
        self._lately, self._strain = scores[fresh], strains[-1]
        if not self.pending and (whole <= self._thresholds).all():
            return None
        # A pose is judged by the shortest window alone, and begins and ends in the middle of one.
        middle = float(starts[0] + end) / 2
        if self.pending and self.holding:
            code = self.pending.code
            faded = whole[0, code] < _STILL_HELD * self._thresholds[code]
            if faded if self._held[code] else self._strain <= self.pending.let_go:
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
            let_go = _let_go(strains[-int(sizes[best]) - _WAIT :])
            self.pending = Candidate(code, int(firsts[best]), after, start, end, score, confidence, let_go)
            self.holding = bool(self._held[code])
            return self.pending if self.holding else None
        if pending and after - pending.after >= _WAIT:
            longer = under_way[fresh & (firsts <= pending.first + _OVERLAP * size)].max(initial=0)
            if longer < _UNDER_WAY * pending.score or after - pending.after > _LONGEST_WAIT:
                return self._settle()
        return None

    def rest(self, end: float) -> Candidate | None:
        """Nothing moves: a held pose goes on, and anything else is over."""
        if self.pending and self.holding:
            self.pending = replace(self.pending, end=end)
            return None
        self._lately = None
        return self._settle()

    def _settle(self) -> Candidate | None:
        self.holding = self.pending is not None and bool(self._strain > self.pending.let_go)
        return self.pending if self.holding else self.flush()

    def flush(self) -> Candidate | None:
        decided, self.pending, self.holding = self.pending, None, False
        self._last = decided or self._last
        return decided and replace(decided, over=True)

    def _odds(self, scores: Array) -> Array:
        return softmax(np.append(scores - self._thresholds, 0) / _SOFTNESS)


def _let_go(strains: Array) -> float:
    """Halfway down from an action's greatest strain. One that did not double the strain cannot be kept up."""
    least, most = float(strains.min()), float(strains.max())
    return (least + most) / 2 if most > 2 * least else np.inf
