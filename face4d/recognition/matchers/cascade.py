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
        quick = np.sum([weight * part for (weight, _), part in zip(self.quick_, each, strict=True)], axis=0)
        scores = best_of_each(quick, self.people_)
        if self.slow_ and probe:
            # A smile misleads one matcher and noise another, so each nominates. Equal scores nominate nobody.
            descending = -np.array([best_of_each(part, self.people_) for part in each])
            ranks = np.min([np.searchsorted(np.sort(row), row, "right") for row in descending], axis=0)
            chosen, rest = np.split(np.lexsort((-scores, ranks)), [self.kept])
            own = (np.flatnonzero(self.people_ == person) for person in chosen)
            places = np.concatenate([p[np.argsort(-quick[p], kind="stable")[:_TEMPLATES_EACH]] for p in own])
            slow = _pessimistic_sum([weight * member.likeness(probe, places) for weight, member in self.slow_])
            closer = np.full(len(quick), np.nan)
            closer[places] = quick[places] + slow
            closer = best_of_each(closer, self.people_)[chosen]
            scores += np.fmin.reduce(closer) - scores[rest].max(initial=scores.min()) - _TIE
            scores[chosen] = closer
        return scores


def _pessimistic_sum(parts: list[Array]) -> Array:
    """Where a member cannot compare a pair, it gives its lowest score. Where none can, the sum is NaN."""
    lowest = np.nan_to_num(np.fmin.reduce(parts, axis=1, keepdims=True))
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.where(np.isnan(parts), lowest, parts).sum(axis=0))


class ColourCascade(Cascade):
    """A cascade in which colour speaks against most people, and so would favour anyone who was enrolled without it.

    Where such a person comes first, the search is made again by shape alone. Those whom colour put behind that
    person can then tie with them, but not pass them.
    """

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.coloured_ = np.bincount(people, list(map(self.is_complete, templates))) > 0
        return super().fit(templates, people)

    def is_complete(self, template: Template) -> bool:
        return "colour" in template

    def _scores(self, probe: Template) -> Array:
        scores = super()._scores(probe)
        first = np.argsort(-scores)[0]
        if self.is_complete(probe) and self.coloured_.any() and not self.coloured_[first]:
            scores = super()._scores({cue: probe[cue] for cue in probe if cue != "colour"})
            return np.where(self.coloured_, np.minimum(scores, scores[first] - _TIE), scores)
        return scores


class Reordered(Comparison):
    """The scores of the `default` comparison, handed out in the order of a `chosen` one.

    Where both put the same person first, the decision is therefore the default's. Otherwise it is a tie.
    """

    def __init__(self, default: Comparison, chosen: Comparison) -> None:
        self.default = default
        self.chosen = chosen

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.default_, self.chosen_ = (clone(c).fit(templates, people) for c in (self.default, self.chosen))
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        scores, others = self.default_.scores(probes), self.chosen_.scores(probes)
        order = np.argsort(-others, axis=1, kind="stable")
        ranked = np.minimum(-np.sort(-scores), np.take_along_axis(scores, order[:, :1], 1))
        np.put_along_axis(scores, order, ranked - _TIE * np.arange(scores.shape[1]), 1)
        return np.where(np.isnan(others), np.nan, scores)

    def quality(self, template: Template) -> float:
        return self.default.quality(template)

    def is_complete(self, template: Template) -> bool:
        return self.default.is_complete(template)
