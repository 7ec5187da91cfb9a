"""What a gallery learns: its comparisons, and with them the open-set decision."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from body4d.learning.identity.calibration import Evidence, log_odds
from body4d.learning.identity.modality import Comparison, Modality, Template
from body4d.temporal.estimator import Estimator, clone
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array

UNCALIBRATED = "This method has no fitted calibration, so it names only someone who stands far out among many people."


class Matcher(Estimator):
    """Scores probes against the enrolled. The parameters are what the `Modality` gives under the same names."""

    def __init__(
        self, comparison: Comparison, open_set: Comparison | None, calibration: Mapping[str, float] | None
    ) -> None:
        self.comparison = comparison
        self.open_set = open_set
        self.calibration = calibration

    @classmethod
    def of(cls, modality: Modality, method: str) -> Self:
        """One that has learned nothing yet."""
        return cls(modality.comparison(method), modality.open_set(), modality.calibration(method))

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        """Learn from templates of people numbered from 0."""
        # One person gives a learned comparison nothing to tell apart.
        first = self.open_set if self.open_set and not people.any() else self.comparison
        self.comparison_ = clone(first).fit(templates, people)
        self.open_set_ = clone(self.open_set).fit(templates, people) if self.open_set and people.any() else None
        self.quality_ = np.bincount(people, self._qualities(templates))
        self.complete_ = np.bincount(people, list(map(self.comparison.is_complete, templates))) > 0
        return self

    @one_blas_thread()
    def evidence(self, probes: Sequence[Template]) -> Evidence:
        learned = self.comparison_.scores(probes)
        absolute = self.open_set_.scores(probes) if self.open_set_ else learned
        return self._evidence(learned, absolute, [[probe] for probe in probes])

    @one_blas_thread()
    def joint_evidence(self, groups: Sequence[Sequence[Template]]) -> Evidence:
        """One search for each group of recordings of one person."""
        learned = np.array([self.comparison_.joint_scores(group) for group in groups])
        absolute = np.array([self.open_set_.joint_scores(group) for group in groups]) if self.open_set_ else learned
        return self._evidence(learned, absolute, groups)

    def _evidence(self, learned: Array, absolute: Array, groups: Sequence[Sequence[Template]]) -> Evidence:
        quality = np.array([self._qualities(group).mean() for group in groups])
        complete = np.array([all(map(self.comparison.is_complete, group)) for group in groups])
        complete &= self.complete_[np.argsort(-learned)[:, 0]]
        return Evidence(learned, absolute, quality, self.quality_, complete, np.array(list(map(len, groups))))

    def scores(self, probes: Sequence[Template], together: bool = False) -> Array:
        """(probes, people) log odds, or one row for probes `together`; minus infinity where no cue is shared."""
        return log_odds(self.joint_evidence([probes]) if together else self.evidence(probes), self.calibration)

    @property
    def claim_threshold(self) -> float:
        """A search needs a score above 0. A claim is one chance for a stranger and not many, so it needs less."""
        return float(np.log(1 / len(self.quality_))) if self.calibration else 0.0

    def _qualities(self, templates: Sequence[Template]) -> Array:
        return np.array([(self.open_set or self.comparison).quality(t) if t else 1.0 for t in templates])


def subset(templates: Sequence[Template], people: Array, places: Array) -> tuple[list[Template], Array, Array]:
    """Some templates, their people numbered afresh from 0, and the old number of each new one."""
    old, new = np.unique(people[places], return_inverse=True)
    return [templates[place] for place in places], new, old
