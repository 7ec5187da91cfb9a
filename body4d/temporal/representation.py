"""What every family of temporal models offers, and the head that the distance-based ones share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from body4d.temporal.calibration import fusion_weights, inner_folds, learnable
from body4d.temporal.clips import as_clips, as_count, principal_axes, squared_distances
from body4d.temporal.estimator import Classifier
from body4d.temporal.ridge import Ridge
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import _BATCH, Array, batches

# This many held-out clips are plenty for weighing members and calibrating them.
_MAX_HELD_OUT = 4096
_MOST_REPEATS = 8
# So many clips stay in the processor's cache from one step to the next.
_CACHED = 64


class Representation(Classifier):
    """A classifier of plain (frames, channels) arrays of any lengths.

    A family implements `_learn` and `_scores`, with scores of about 1 for the right class and 0 for the rest.
    """

    channels_: int
    sharpness_: float

    @abstractmethod
    def _learn(self, clips: Sequence[Array], codes: Array, folds: Array) -> Array:
        """Fit, and return (clips, classes) scores that each clip got while its fold was held out; NaN if none.

        `clips` may be lazy and larger than memory: read it through `self._stream` or `self._take`.
        """

    @abstractmethod
    def _scores(self, clips: list[Array]) -> Array:
        """(clips, classes) scores of one checked batch."""

    def learn(
        self, clips: Sequence[Array], codes: Array, groups: Array | None = None, weights: Array | None = None
    ) -> Array:
        """Fit on classes numbered from 0, and return the held-out scores by which members are fused."""
        self.channels_ = as_clips([clips[0]])[0].shape[1]
        folds = inner_folds(codes, groups)
        return _where_learnable(self._learn_weighted(clips, codes, folds, weights), codes, folds)

    def _learn_weighted(self, clips: Sequence[Array], codes: Array, folds: Array, weights: Array | None) -> Array:
        """A family that cannot weigh clips sees each one as often as its weight asks, within the clip's own fold."""
        if weights is None:
            return self._learn(clips, codes, folds)
        counts = np.maximum(np.rint(weights / max(weights.min(), weights.max() / _MOST_REPEATS)), 1).astype(int)
        places = np.repeat(np.arange(len(codes)), counts)
        return self._learn([clips[place] for place in places.tolist()], codes[places], folds[places])[
            counts.cumsum() - 1
        ]

    def transform(self, X: Sequence[Array]) -> Array:
        """(clips, classes): the `class_scores`, as features for any other learner."""
        return self.class_scores(X)

    def class_scores(self, clips: Sequence[Array]) -> Array:
        """(clips, classes) scores before calibration."""
        self._require("channels_")
        return np.concatenate([self._scores(self._take(clips, places)) for places in batches(len(clips), _CACHED)])

    def _take(self, clips: Sequence[Array], places: Array) -> list[Array]:
        return as_clips((clips[place] for place in places), self.channels_)

    def _stream(self, clips: Sequence[Array]) -> Iterator[list[Array]]:
        """All clips in checked batches. Lazy ones are made on every core when they are read in order like this."""
        coming = iter(clips)
        while batch := as_clips(islice(coming, _BATCH), self.channels_):
            yield batch

    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None, weights: Array | None) -> None:
        with _threads_for(X):
            self.sharpness_ = float(fusion_weights(self.learn(X, codes, groups, weights)[None], codes)[0])

    def _logits(self, X: Sequence[Any]) -> Array:
        with _threads_for(X):
            return self.class_scores(X) * self.sharpness_


class PrototypeClassifier(Representation):
    """Ridge regression on a clip's similarities to at most `max_prototypes` training clips.

    Training grows linearly with the data, and prediction not at all. Frames are first projected on their
    `components` principal axes. A family implements `_describe`, and `_compare` if its distance is not Euclidean.
    """

    components: int
    max_prototypes: int
    # Prototypes are nearly all of a model file.
    _stored_as: type = np.float32

    @abstractmethod
    def _describe(self, clips: list[Array]) -> Array:
        """One description of a fixed shape for each projected clip, stacked."""

    def _compare(self, descriptions: Array | None) -> Array:
        """(descriptions, prototypes) d such that exp(-d) is a fair kernel. None stands for the prototypes."""
        centre, prototypes, squares = self._references
        if descriptions is None:
            return squared_distances(prototypes, prototypes)
        return squared_distances(descriptions.reshape(len(descriptions), -1) - centre, prototypes, squares)

    @cached_property
    def _references(self) -> Any:
        """The prototypes in the form that `_compare` is quickest with."""
        vectors = self.prototypes_.reshape(len(self.prototypes_), -1).astype(np.float64)
        vectors -= (centre := vectors.mean(axis=0))
        return centre, vectors, np.einsum("ij,ij->i", vectors, vectors)

    def _descriptions(self, clips: list[Array]) -> Array:
        return self._describe([(clip - self.centre_) @ self.axes_ for clip in clips]).astype(np.float32)

    def _similarities(self, clips: list[Array]) -> Array:
        return np.exp(-self._compare(self._descriptions(clips)) / self.bandwidth_)

    def transform(self, X: Sequence[Array]) -> Array:
        """(clips, prototypes) similarities from 0 to 1: a fixed-length vector for any other learner."""
        self._require("channels_")
        return np.concatenate([self._similarities(self._take(X, places)) for places in batches(len(X))])

    def _scores(self, clips: list[Array]) -> Array:
        return (self._similarities(clips) + 1) @ self.coefficients_

    def begin(self, clips: Sequence[Array], codes: Array, groups: Array | None, weights: Array | None = None) -> Ridge:
        """`learn` in steps: choose the prototypes, add the `features` of the missing clips to this, and `finish`."""
        self.channels_ = as_clips([clips[0]])[0].shape[1]
        return self._choose_prototypes(clips, codes, inner_folds(codes, groups), weights)

    def features(self, clips: Sequence[Array]) -> Array:
        return (self.transform(clips) + 1).astype(np.float32)

    def finish(self, ridge: Ridge) -> Array:
        self.coefficients_, held_out = ridge.solve()
        return _where_learnable(held_out, ridge.codes, ridge.folds)

    def _learn(self, clips: Sequence[Array], codes: Array, folds: Array) -> Array:
        return self._learn_weighted(clips, codes, folds, None)

    def _learn_weighted(self, clips: Sequence[Array], codes: Array, folds: Array, weights: Array | None) -> Array:
        ridge = self._choose_prototypes(clips, codes, folds, weights)
        missing = np.flatnonzero(ridge.missing)
        for places in batches(len(missing)):
            ridge.add(missing[places], self.features(self._take(clips, missing[places])))
        return self.finish(ridge)

    def _choose_prototypes(self, clips: Sequence[Array], codes: Array, folds: Array, weights: Array | None) -> Ridge:
        vars(self).pop("_references", None)
        chosen = balanced_sample(codes, as_count(self.max_prototypes, "max_prototypes"))
        self.prototype_indices_, parts = chosen, [chosen[places] for places in batches(len(chosen), _CACHED)]
        prototypes = chain.from_iterable(self._take(clips, part) for part in parts)
        self.centre_, self.axes_ = principal_axes(prototypes, self.components)
        described = [self._descriptions(self._take(clips, part)) for part in parts]
        self.prototypes_: Array = np.concatenate(described, dtype=self._stored_as)
        dissimilarities = self._compare(None)
        self.bandwidth_ = max(float(dissimilarities.mean()), 1e-6)
        kernel = _definite(np.exp(-dissimilarities / self.bandwidth_)) + 1
        ridge = Ridge(kernel, codes, folds, balanced_sample(codes, _MAX_HELD_OUT), weights)
        ridge.add(chosen, kernel)
        return ridge


def _definite(kernel: Array) -> Array:
    """Elastic distances give kernels with negative eigenvalues, near which ridge regression blows up."""
    identity, least = np.eye(len(kernel)), 0.0
    try:
        np.linalg.cholesky(kernel + 1e-7 * identity)
    except np.linalg.LinAlgError:
        least = np.linalg.eigvalsh(kernel)[0]
    return kernel + (1e-3 - 2 * least) * identity


def _where_learnable(held_out: Array, codes: Array, folds: Array) -> Array:
    return np.where(learnable(codes, folds)[:, None], held_out, np.nan)


def balanced_sample(codes: Array, size: int) -> Array:
    """At most `size` sorted indices, shared evenly between the classes. The draw is the same every time."""
    shuffled = np.random.default_rng(0).permutation(len(codes))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    rank_in_class = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return np.sort(order[np.argsort(rank_in_class, kind="stable")[:size]])


def _threads_for(clips: Sequence[Any]) -> Any:
    """On the small matrices of one batch, waking BLAS's threads takes longer than the work."""
    return one_blas_thread() if len(clips) <= _BATCH else nullcontext()
