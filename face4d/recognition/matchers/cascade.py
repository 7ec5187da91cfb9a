"""Matchers together: quick ones score everyone, and slow ones look again at the likeliest few."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from body4d.learning.identity import Comparison, Template
from body4d.temporal.estimator import clone
from face4d.recognition.matchers.pairwise import Pairwise, best_of_each
from face4d.recognition.matchers.region_icp import cell_weights
from sensors._runtime.threads import thread_map
from sensors.core.arrays import Array

SHORT_LIST, _TEMPLATES_EACH = 20, 2
# The summed trust of the cells of a frontal view.
_FULL_VIEW = 1300
_TIE = 1e-3


class Cascade(Comparison):
    """The weighted sum of (weight, matcher) members.

    Args:
        quick: they score every template.
        slow: they score the best templates of the people whom any quick one puts near the top.
        kept: how many people those are. The rest follow them, in the quick ones' order.
    """

    def __init__(
        self,
        quick: Sequence[tuple[float, Pairwise]],
        slow: Sequence[tuple[float, Pairwise]] = (),
        kept: int = SHORT_LIST,
    ) -> None:
        self.quick = quick
        self.slow = slow
        self.kept = kept

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.people_ = people
        self.quick_, self.slow_ = (
            [(weight, clone(member).fit(templates, people)) for weight, member in members]
            for members in (self.quick, self.slow)
        )
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        return np.array(thread_map(self._scores, probes))

    def quality(self, template: Template) -> float:
        return float(cell_weights(template).sum() / _FULL_VIEW)

    def _scores(self, probe: Template) -> Array:
        each = [member.each(probe) for _, member in self.quick_]
        quick = np.sum([weight * own for (weight, _), own in zip(self.quick_, each, strict=True)], axis=0)
        scores = best_of_each(quick, self.people_)
        if self.slow_ and probe:
            # A smile misleads one matcher and noise another, so each nominates. Equal scores nominate nobody.
            descending = -np.array([best_of_each(own, self.people_) for own in each])
            ranks = np.min([np.searchsorted(np.sort(own), own, "right") for own in descending], axis=0)
            chosen, rest = np.split(np.lexsort((-scores, ranks)), [self.kept])
            own = (np.flatnonzero(self.people_ == person) for person in chosen)
            places = np.concatenate([p[np.argsort(-quick[p], kind="stable")[:_TEMPLATES_EACH]] for p in own])
            slow = _summed([weight * member.likeness(probe, places) for weight, member in self.slow_])
            closer = np.full(len(quick), np.nan)
            closer[places] = quick[places] + slow
            closer = best_of_each(closer, self.people_)[chosen]
            scores += np.fmin.reduce(closer) - scores[rest].max(initial=scores.min()) - _TIE
            scores[chosen] = closer
        return scores


def _summed(parts: list[Array]) -> Array:
    """Where a member cannot compare a pair, it gives its lowest score. Where none can, the sum is NaN."""
    lowest = np.nan_to_num(np.fmin.reduce(parts, axis=1, keepdims=True))
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.where(np.isnan(parts), lowest, parts).sum(axis=0))


class Reordered(Comparison):
    """The scores of a `calibrated` comparison, each lowered as far as it takes to put people in `another`'s order."""

    def __init__(self, calibrated: Comparison, another: Comparison) -> None:
        self.calibrated = calibrated
        self.another = another

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.calibrated_, self.another_ = (clone(c).fit(templates, people) for c in (self.calibrated, self.another))
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        scores, others = self.calibrated_.scores(probes), self.another_.scores(probes)
        order = np.argsort(-others, axis=1, kind="stable")
        lowered = np.fmin.accumulate(np.take_along_axis(scores, order, 1), axis=1) - _TIE * np.arange(scores.shape[1])
        np.put_along_axis(scores, order, lowered, 1)
        return np.where(np.isnan(others), np.nan, scores)

    def quality(self, template: Template) -> float:
        return self.calibrated.quality(template)
