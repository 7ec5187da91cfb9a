"""Comparing cues that are (windows, features) arrays: one vector, measured in several parts of a recording.

How the windows of a recording differ shows what varies within one person, so one recording each is enough to
learn from. A feature that was not seen is NaN. Cues that are joined must have the same windows.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from body4d.learning.identity.modality import Comparison, Template
from sensors.core.arrays import Array, lengths, unit

_LEAST_SHARE_SEEN = 0.3


class _VectorComparison(Comparison):
    """`cues` gives each cue's usual spread between the windows of one recording, in its own unit."""

    def __init__(self, cues: Mapping[str, float]) -> None:
        self.cues = cues

    @abstractmethod
    def _learn(self, vectors: Array, people: Array, residuals: Array) -> None:
        """Learn from each template's mean, and from how each window departs from the mean of its template."""

    @abstractmethod
    def _scores(self, vectors: Array, residuals: Sequence[Array]) -> Array:
        """(vectors, people) scores of vectors that may hold NaN, given how the windows of each depart from it."""

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.people_ = int(people.max()) + 1
        self.widths_ = {name: t[name].shape[1] for name in self.cues for t in templates if name in t}
        self.known_ = np.zeros(0, dtype=np.intp)
        if self.widths_:
            windows, owners = self._windows(templates)
            vectors = _means(windows, owners)
            self.seen_ = np.isfinite(vectors).sum(axis=0) >= _LEAST_SHARE_SEEN * np.isfinite(vectors).sum(axis=0).max()
            vectors, residuals = vectors[:, self.seen_], (windows - vectors[owners])[:, self.seen_]
            usable = _usable(vectors)
            if usable.any():
                self.known_, codes = np.unique(people[usable], return_inverse=True)
                self._learn(vectors[usable].astype(np.float64), codes, np.nan_to_num(residuals[usable[owners]]))
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        return self._grouped_scores(probes, np.arange(len(probes)))

    def joint_scores(self, probes: Sequence[Template]) -> Array:
        """The windows of all the recordings count as those of one."""
        return self._grouped_scores(probes, np.zeros(len(probes), int))[0]

    def _grouped_scores(self, probes: Sequence[Template], groups: Array) -> Array:
        scores = np.full((groups.max(initial=-1) + 1, self.people_), np.nan)
        if len(self.known_):
            windows, sources = self._windows(probes)
            owners = groups[sources]
            vectors = _means(windows := windows[:, self.seen_], owners)
            if len(usable := np.flatnonzero(_usable(vectors))):
                # How the recordings of a group differ is not forgiven, since they may show different people.
                residuals = np.nan_to_num(windows - _means(windows, sources)[sources])
                parts = np.split(residuals, np.bincount(owners).cumsum())
                scores[np.ix_(usable, self.known_)] = self._scores(vectors[usable], [parts[n] for n in usable])
        return scores

    def quality(self, template: Template) -> float:
        """The number of windows."""
        return max((len(template[name]) for name in self.cues if name in template), default=1)

    def _windows(self, templates: Sequence[Template]) -> tuple[Array, Array]:
        """All windows, in units of the usual spread, and the template that each is from."""
        counts = np.max([[len(t[name]) if name in t else 1 for t in templates] for name in self.widths_], axis=0)
        blocks = [
            np.concatenate(
                [t[name] if name in t else np.full((n, width), np.nan) for t, n in zip(templates, counts, strict=True)],
                dtype=np.float32,
            )
            / self.cues[name]
            for name, width in self.widths_.items()
        ]
        return np.hstack(blocks), np.repeat(np.arange(len(templates)), counts)


class Discriminant(_VectorComparison):
    """The cosine between vectors, once what varies within a person is whitened and what tells people apart is stressed.

    It suits up to about a thousand features. People whom many others resemble have their scores lowered, and so
    has a probe that lies much further out than the person it points to.
    """

    # The windows count as this many recordings, with this share of their covariance, beside the real repeats.
    _RESIDUAL_WEIGHT, _RESIDUAL_SHARE = 100, 0.3
    _SHRINKAGE = 0.1
    _NEIGHBOURS, _COHORT = 10, 500

    def _learn(self, vectors: Array, people: Array, residuals: Array) -> None:
        self.centre_ = np.nanmean(vectors, axis=0)
        residuals = (residuals.T @ residuals).astype(np.float64) / len(residuals)
        self.scale_ = np.maximum(np.sqrt(np.nanvar(vectors, axis=0) + np.diag(residuals)), 0.1)
        values = (vectors - self.centre_) / self.scale_
        means = _means(values, people)
        repeats, means = np.nan_to_num(values - means[people]), np.nan_to_num(means)

        prior = self._RESIDUAL_WEIGHT * self._RESIDUAL_SHARE * residuals / np.outer(self.scale_, self.scale_)
        within = (repeats.T @ repeats + prior) / (len(values) - len(means) + self._RESIDUAL_WEIGHT)
        within += (self._SHRINKAGE * np.diag(within).mean() + 1e-3) * np.eye(len(within))
        whitening = np.linalg.inv(np.linalg.cholesky(within)).T
        whitened = means @ whitening
        between, axes = np.linalg.eigh(whitened.T @ whitened / len(means))
        between, axes = np.maximum(between, 0), whitening @ axes
        self.precision_ = ((axes / (1 + between)) @ axes.T).astype(np.float32)
        # Directions in which the enrolled do not differ still count a little, as strangers may differ in them.
        between += 0.3 * between.mean() + 1e-9
        self.axes_ = (axes * np.sqrt(between / (1 + between))).astype(np.float32)

        points = self._project(vectors)
        self.directions_ = unit(_means(unit(points), people))
        self.reaches_ = _means(lengths(points)[:, None], people)[:, 0]
        cohort = np.arange(0, len(means), len(means) // self._COHORT + 1)
        similarity = self.directions_ @ self.directions_[cohort].T
        similarity[cohort, np.arange(len(cohort))] = -1
        crowding = np.sort(similarity, axis=1)[:, -max(1, min(self._NEIGHBOURS, len(cohort) - 1)) :].mean(axis=1)
        self.handicaps_ = (crowding - crowding.mean()) / 2

    def transform(self, templates: Sequence[Template]) -> Array:
        """Unit vectors whose cosines compare any people, also those whom nothing was learned from."""
        return unit(self._project(_means(*self._windows(templates))[:, self.seen_]))

    def _project(self, vectors: Array) -> Array:
        """Missing features take the values that the others make likeliest."""
        values = ((vectors - self.centre_) / self.scale_).astype(np.float32)
        missing = np.isnan(values)
        for lost in {row.tobytes(): row for row in missing[missing.any(axis=1)]}.values():
            rows, precision = (missing == lost).all(axis=1), self.precision_[lost]
            guide = -np.linalg.solve(precision[:, lost], precision[:, ~lost])
            values[np.ix_(rows, lost)] = values[np.ix_(rows, ~lost)] @ guide.T
        return values @ self.axes_

    def _scores(self, vectors: Array, residuals: Sequence[Array]) -> Array:
        points = self._project(vectors)
        agreement = 2 * self.reaches_ / (self.reaches_**2 + lengths(points)[:, None] ** 2 + 1e-12)
        # Among fewer features, chance similarity is greater.
        trust = np.sqrt(np.isfinite(vectors).mean(axis=1, keepdims=True))
        return trust * (points @ self.directions_.T * agreement - self.handicaps_)


class MahalanobisScore(_VectorComparison):
    """Minus the log of the mean squared difference, in units of the spread between windows. It needs no second person.

    The probe's own windows count as much as the gallery's, so a joint that was tracked badly in either counts less.
    The few main ways in which those windows vary count for less as well.
    """

    _LEAST_SPREAD = 0.3
    _FORGIVEN_AXES = 5
    # Noise makes everyone look alike, so only this power of its general level is forgiven.
    _LEVEL_POWER = 0.5

    def _learn(self, vectors: Array, people: Array, residuals: Array) -> None:
        self.means_ = _means(vectors, people).astype(np.float32)
        repeats, freedom = np.nan_to_num(vectors - self.means_[people]), max(len(residuals) - len(vectors), 1)
        within = residuals.T @ residuals / freedom + repeats.T @ repeats / len(repeats)
        variances, axes = (part[..., -self._FORGIVEN_AXES :] for part in np.linalg.eigh(within))
        self.variances_, self.axes_ = np.diag(within).copy(), (axes * np.sqrt(np.maximum(variances, 0))).T

    def _scores(self, vectors: Array, residuals: Sequence[Array]) -> Array:
        return np.array([self._score(*probe) for probe in zip(vectors, residuals, strict=True)])

    def _score(self, vector: Array, residuals: Array) -> Array:
        own = residuals / np.sqrt(len(residuals) - 1) if len(residuals) > 1 else self.axes_[:0]
        variances = (self.variances_ + (own**2).sum(axis=0)) / 2 if len(own) else self.variances_
        scale = np.sqrt(variances + self._LEAST_SPREAD**2)
        scale /= np.exp(np.log(scale).mean()) ** (1 - self._LEVEL_POWER)
        gaps, axes = (self.means_ - vector) / scale.astype(np.float32), np.r_[self.axes_, own] / scale / 2**0.5
        shared = np.isfinite(gaps)
        gaps[~shared] = 0
        forgiving = np.linalg.solve(axes @ axes.T + np.eye(len(axes)), axes).astype(np.float32)
        gaps -= (gaps @ forgiving.T) @ axes.astype(np.float32)
        count = np.where(shared.any(axis=1), shared.sum(axis=1), np.nan)
        # Strangers come close by chance more often where there are fewer features to go by.
        share = count / len(self.seen_) * len(self.widths_) / len(self.cues)
        return np.log(share / (lengths(gaps) ** 2 / count + 1e-3))


def _means(values: Array, groups: Array) -> Array:
    """The mean of each group's finite values; NaN where it has none. No group may be empty."""
    order = np.argsort(groups, kind="stable")
    values, starts = values[order], np.searchsorted(groups[order], np.arange(groups.max() + 1))
    seen = np.isfinite(values)
    counts = np.add.reduceat(seen, starts, dtype=values.dtype)
    return np.add.reduceat(np.where(seen, values, 0), starts) / np.where(counts > 0, counts, np.nan)


def _usable(vectors: Array) -> Array:
    return np.isfinite(vectors).mean(axis=1) >= _LEAST_SHARE_SEEN
