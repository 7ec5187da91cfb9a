"""Comparisons that are built on others: a weighted sum, and any temporal representation."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from body4d.learning.identity.modality import Comparison, Template
from body4d.temporal.estimator import clone
from body4d.temporal.families import make_representation
from sensors.core.arrays import Array, finite_mean, unit


class Fusion(Comparison):
    """The weighted sum of (weight, comparison) members. One that cannot compare a pair adds nothing for it."""

    def __init__(self, members: Sequence[tuple[float, Comparison]]) -> None:
        self.members = members

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.members_ = [(weight, clone(member).fit(templates, people)) for weight, member in self.members]
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        return _summed([weight * member.scores(probes) for weight, member in self.members_])

    def joint_scores(self, probes: Sequence[Template]) -> Array:
        return _summed([weight * member.joint_scores(probes) for weight, member in self.members_])


def _summed(scores: list[Array]) -> Array:
    return np.where(np.isnan(scores).all(axis=0), np.nan, np.nansum(scores, axis=0))


class SequenceComparison(Comparison):
    """Learns a cue of (clips, frames, channels) with one of `body4d.temporal.METHODS`, each person being a class."""

    def __init__(self, cue: str, method: str) -> None:
        self.cue = cue
        self.method = method

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.people_ = int(people.max()) + 1
        clips, owners = self._clips(templates)
        self.known_, codes = np.unique(people[owners], return_inverse=True)
        if len(self.known_) > 1:
            self.centre_ = finite_mean(np.concatenate(clips, dtype=np.float64), empty=0)
            self.model_ = make_representation(self.method)
            self.model_.learn(self._centred(clips), codes, owners)
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        scores = np.full((len(probes), self.people_), np.nan)
        clips, owners = self._clips(probes)
        if clips and len(self.known_) > 1:
            scored, starts = np.unique(owners, return_index=True)
            totals = np.add.reduceat(self.model_.class_scores(self._centred(clips)), starts)
            # Families score on different scales; how far one person stands out from the rest is common to all.
            scores[np.ix_(scored, self.known_)] = unit(totals - totals.mean(axis=1, keepdims=True))
        return scores

    def _clips(self, templates: Sequence[Template]) -> tuple[list[Array], Array]:
        held = [template.get(self.cue, ()) for template in templates]
        return [clip for clips in held for clip in clips], np.repeat(np.arange(len(held)), list(map(len, held)))

    def _centred(self, clips: list[Array]) -> list[Array]:
        return [np.nan_to_num(clip - self.centre_) for clip in clips]
