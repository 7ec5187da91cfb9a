"""Following one person through one unbroken run of frames, in constant memory."""

from collections.abc import Iterator

import numpy as np

from body4d.learning.online.decisions import Candidate, Decider
from body4d.learning.online.lessons import SHORTEST
from body4d.learning.online.sampling import TICK, Sampler
from body4d.learning.online.scorer import WindowScorer
from body4d.learning.online.stillness import still_samples
from body4d.learning.online.views import MEMORY, RATE, LiveViews
from body4d.learning.online.windows import CONTEXT
from sensors.arrays import Array

_TICKS_AT_ONCE = 32
_SECONDS_BEFORE = np.arange(MEMORY - TICK)[::-1] / RATE


class Follower:
    """Keeps the running sums of the last samples, and scores the windows that end at each tick.

    Ticks that come together, as from a file, are scored together. After a second of stillness the windows stand
    still too. So an action may pause for any time, and idleness costs little.
    """

    def __init__(self, views: LiveViews, scorer: WindowScorer, thresholds: Array, time: float, snapshot: Array) -> None:
        self._views, self._scorer = views, scorer
        self.sampler, self.decider = Sampler(time, snapshot), Decider(thresholds, scorer.held_)
        self.last, self._recent = snapshot, np.empty((0, len(snapshot)))
        self._sums: Array | None = None
        self._times, self._strains, self._forgotten = np.empty(0), np.empty(0), 0

    def feed(self, times: Array, snapshots: Array) -> Iterator[tuple[Candidate, float]]:
        """What these frames begin or decide, each with the time of the frame that did so."""
        self.last = snapshots[-1]
        ticks, first = self.sampler.feed(times, snapshots), 0
        while first < len(ticks.known):
            # The features of a run's first samples would look ahead if they had later ones.
            after = first + (_TICKS_AT_ONCE if len(self._recent) else 1)
            yield from self._follow(*(values[first:after] for values in ticks))
            first = after

    def _follow(self, samples: Array, times: Array, known: Array) -> Iterator[tuple[Candidate, float]]:
        recent = self._recent = np.concatenate([self._recent[-MEMORY:], *samples])
        moving = ~still_samples(recent, self._views.jitter(recent), slice(TICK - 1 - times.size, None, TICK))
        filled = self._forget() + TICK * np.cumsum(moving)
        # Windows that reach back past the start of the run are cut to fit.
        firsts = np.maximum(filled[:, None] - self._scorer.scales_, 0)
        if moving.any():
            rows = self._scorer.summands(self._views.features(recent))[-times.size :][np.repeat(moving, TICK)]
            sums = rows[:1] * 0 if self._sums is None else self._sums
            self._sums = np.concatenate([sums, sums[-1] + np.cumsum(rows, axis=0)])
            self._times = np.append(self._times, times[moving])
            self._strains = np.append(self._strains, self._views.strain(np.concatenate(samples[moving])))
            scores = iter(self._scorer.scores(self._sums, firsts[moving], filled[moving]))
        for tick, (end, after) in enumerate(zip(times[:, -1].tolist(), filled.tolist(), strict=True)):
            if moving[tick]:
                scored, starts = next(scores), np.maximum(self._times[firsts[tick]] - 0.5 / RATE, self.sampler.origin)
                if after < SHORTEST:
                    continue
                window = firsts[tick] + self._forgotten, after + self._forgotten
                news = self.decider.step(scored, *window, starts, end, self._strains[:after])
            else:
                # A window that starts in the stillness that was kept starts just before the next movement.
                self._times[after - len(_SECONDS_BEFORE) : after] = end - _SECONDS_BEFORE
                news = self.decider.rest(end)
            if news:
                yield news, float(known[tick])

    def _forget(self) -> int:
        """Drop the samples that no window can reach, and return how many are left."""
        surplus = len(self._times) - max(int(self._scorer.scales_[-1]) + CONTEXT, MEMORY)
        if surplus > 0 and self._sums is not None:
            self._sums, self._times, self._strains = (a[surplus:] for a in (self._sums, self._times, self._strains))
            self._forgotten += surplus
        return len(self._times)
