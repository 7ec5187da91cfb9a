"""Following one person through one unbroken run of frames, in constant memory."""

from collections.abc import Iterator

import numpy as np

from body4d.learning.online.decisions import Candidate, Decider
from body4d.learning.online.lessons import SHORTEST
from body4d.learning.online.sampling import TICK, Sampler
from body4d.learning.online.scorer import WindowScorer
from body4d.learning.online.stillness import STILL_IN_JITTERS, unrest
from body4d.learning.online.views import MEMORY, RATE, LiveViews
from body4d.learning.online.windows import CONTEXT
from sensors.arrays import Array


class Follower:
    """Keeps the running sums of the last samples, and scores the windows that end at each tick.

    After a second of stillness the windows stand still too. So an action may pause for any time, and idleness
    costs little.
    """

    def __init__(self, views: LiveViews, scorer: WindowScorer, thresholds: Array, time: float, snapshot: Array) -> None:
        self._views, self._scorer = views, scorer
        self.sampler, self.decider = Sampler(time, snapshot), Decider(thresholds, scorer.held_)
        self.last, self._recent = snapshot, np.empty((0, len(snapshot)))
        self._reach = int(scorer.scales_[-1]) + CONTEXT
        self._sums = np.empty((0, 0))
        self._times = np.empty(2 * self._reach + TICK)
        self._filled = self._forgotten = 0

    def feed(self, times: Array, snapshots: Array) -> Iterator[tuple[Candidate, float]]:
        """What these frames decide, each with the time of the frame that decided it."""
        self.last = snapshots[-1]
        for samples, sample_times, known in zip(*self.sampler.feed(times, snapshots), strict=True):
            if decided := self._tick(samples, sample_times):
                yield decided, float(known)

    def _tick(self, samples: Array, times: Array) -> Candidate | None:
        recent = self._recent = np.concatenate([self._recent[TICK - MEMORY :], samples])
        end = float(times[-1])
        if len(recent) == MEMORY and unrest(recent, self._views.jitter(recent)) < STILL_IN_JITTERS:
            # A window that starts in the stillness that was kept starts just before the next movement.
            self._times[self._filled - MEMORY + TICK : self._filled] = end - np.arange(MEMORY - TICK)[::-1] / RATE
            return self.decider.rest(end)
        features = {name: values[-TICK:] for name, values in self._views.features(recent).items()}
        self._append(self._scorer.summands(features), times)
        if self._filled < SHORTEST:
            return None
        scales = self._scorer.scales_
        # The first window that reaches back past the start of the run is cut to fit.
        firsts = np.maximum(self._filled - scales[: np.searchsorted(scales, self._filled) + 1], 0)
        scores = self._scorer.scores(self._sums, firsts, np.full(len(firsts), self._filled))
        starts = np.maximum(self._times[firsts] - 0.5 / RATE, self.sampler.origin)
        return self.decider.step(scores, firsts + self._forgotten, self._filled + self._forgotten, starts, end)

    def _append(self, rows: Array, times: Array) -> None:
        if not self._filled:
            self._sums = np.zeros((len(self._times) + 1, rows.shape[1]))
        if self._filled + TICK > len(self._times):
            surplus = self._filled - self._reach
            self._sums[: self._reach + 1] = self._sums[surplus : self._filled + 1] - self._sums[surplus]
            self._times[: self._reach] = self._times[surplus : self._filled]
            self._filled, self._forgotten = self._reach, self._forgotten + surplus
        self._sums[self._filled + 1 : self._filled + 1 + TICK] = self._sums[self._filled] + np.cumsum(rows, axis=0)
        self._times[self._filled : self._filled + TICK] = times
        self._filled += TICK
