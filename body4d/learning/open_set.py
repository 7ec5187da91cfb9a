"""The chance that a clip is none of the taught classes, as a logistic regression on how well it fits the likeliest.

A choice between classes is sure of whichever is least wrong, and so says nothing of this. Held-out clips cannot set
the limit either: those of one person are far more alike than the next person will be. So the coefficients are fitted
once, on people and classes that were left out, by `tools/fit_open_set.py`.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from body4d.temporal.clips import resize, squared_distances
from body4d.temporal.dtw.references import DtwReferences
from body4d.temporal.estimator import Estimator
from body4d.temporal.representation import balanced_sample
from body4d.temporal.spd.geometry import flatten, matrix_function
from sensors.core.arrays import Array, finite_mean, or_zero

VIEWS = ("posture", "movement")
EVIDENCE = (
    *("bias", "score", "1/classes"),
    *("aligned postures", "least matched postures", "covariance", "background"),
    *("spread of postures", "spread of covariances"),
)
CASES = ("held pose", "movement of one person", "movement of several people")
_STEPS, _BAND = 20, 6
_MOST_EXAMPLES = 24
_NEAREST_BACKGROUNDS = 3
_LEAST_DISTANCE = 0.02
# A mean of this order is near the largest value, but is not set by one frame.
_ORDER = 8
_POSE_SHARPNESS = 4.0
# The score of a clip's own class, where no clip could be held out to tell.
_USUAL_SCORE = 0.9


class Calibration(NamedTuple):
    """What was fitted in advance for one kind of recording.

    Attributes:
        coefficients: a row for each of the `CASES`, and a column for each piece of `EVIDENCE`.
        spreads: (3, 2) the low, the usual and the high values of the last two pieces.
        background: (kinds, channels, channels) covariances of the view `movement` in what nobody taught, or None.
    """

    coefficients: Array
    spreads: Array
    background: Array | None = None


class OpenSetModel(Estimator):
    """Compares a clip with the examples of its likeliest class, and with everyday movement.

    The views `posture` and `movement` have a fixed scale, so their distances mean the same in every model.

    Attributes:
        spreads_: for each class, how far apart its examples usually are in posture and in covariance, as logarithms.

    References:
        Reynolds, Quatieri and Dunn (2000), Digital Signal Processing 10, on the universal background model.
    """

    def fit(
        self,
        clips: Sequence[Mapping[str, Array]],
        codes: Array,
        cases: Array,
        held_out: Array,
        calibration: Calibration,
    ) -> Self:
        """From training clips, the number among `CASES` of each class, and (clips, classes) held-out scores."""
        chosen = balanced_sample(codes, _MOST_EXAMPLES * len(cases))
        self.usual_posture_ = finite_mean(np.array([clips[place]["posture"].mean(axis=0) for place in chosen]))
        described = zip(*(self._describe(clips[place]) for place in chosen), strict=True)
        self.postures_, self.roots_ = (np.array(part, dtype=np.float16) for part in described)
        self.codes_, self.cases_, self.coefficients_ = codes[chosen], cases, calibration.coefficients
        best = held_out.max(axis=1)
        self.usual_score_ = float(np.median(seen)) if len(seen := best[np.isfinite(best)]) else _USUAL_SCORE
        background = calibration.background
        self.background_ = None if background is None else flat_roots(background).astype(np.float16)

        low, usual, high = calibration.spreads
        spreads = np.array([_spread(*own) if len(own[0]) > 1 else usual for own in self._examples])
        self.spreads_ = np.clip(spreads, low, high)
        return self

    @property
    def tells_poses(self) -> bool:
        """Whether `pose_logits` has anything to add."""
        return self.cases_.tolist().count(0) > 1

    def pose_logits(self, clip: Mapping[str, Array]) -> Array:
        """(classes,) terms that tell held poses from each other, since members that follow movement see only noise."""
        logits, poses = np.zeros(len(self.cases_)), np.flatnonzero(self.cases_ == 0)
        if self.tells_poses:
            own = or_zero(clip["posture"] - self.usual_posture_).mean(axis=0)
            squares = [((self._examples[code][0].mean(axis=1) - own) ** 2).sum(axis=1).min() for code in poses]
            distances = _log_distances(squares)
            logits[poses] = _POSE_SHARPNESS * (distances.min() - distances)
        return logits

    def log_odds(self, clip: Mapping[str, Array], code: int, score: float) -> float:
        """That a clip is no taught class, from the likeliest one and its score."""
        return -float(self.evidence(clip, code, score) @ self.coefficients_[self.cases_[code]])

    def evidence(self, clip: Mapping[str, Array], code: int, score: float) -> Array:
        """The values of `EVIDENCE`. Distances are to the nearest example of the class, as logarithms."""
        (posture, root), (postures, references, roots) = self._describe(clip), self._examples[code]
        # Each frame of an example against the nearest of the clip's, so that neither order nor repetition counts.
        unmatched = squared_distances(posture, np.concatenate(postures)).min(axis=0).reshape(-1, _STEPS)
        squares = [
            references.squared_distances([posture], _BAND).min() / _STEPS,
            (unmatched ** (_ORDER / 2)).mean(axis=1).min() ** (2 / _ORDER),
            squared_distances(root[None], roots).min(),
            1.0,
        ]
        if self.background_ is not None:
            squares[-1] = np.sort(squared_distances(root[None], *self._background)[0])[:_NEAREST_BACKGROUNDS].mean()
        # Classes are each other's counter-examples, so the score says nothing with one, and little with two.
        classes = len(self.cases_)
        lead = (score - self.usual_score_) * (classes - 1) / (classes + 1)
        return np.array([1, lead, 1 / classes, *_log_distances(squares), *self.spreads_[code]])

    def _describe(self, clip: Mapping[str, Array]) -> tuple[Array, Array]:
        posture, movement = or_zero(clip["posture"] - self.usual_posture_), or_zero(clip["movement"]).astype(np.float64)
        return resize(posture, _STEPS), flat_roots(movement.T @ movement / len(movement))

    @cached_property
    def _examples(self) -> list[tuple[Array, DtwReferences, Array]]:
        postures, roots = self.postures_.astype(np.float64), self.roots_.astype(np.float64)
        classes = self.codes_ == np.arange(len(self.cases_))[:, None]
        return [(postures[own], DtwReferences(postures[own]), roots[own]) for own in classes]

    @cached_property
    def _background(self) -> tuple[Array, Array]:
        roots = np.asarray(self.background_, dtype=np.float64)
        return roots, (roots**2).sum(axis=1)


def _spread(postures: Array, references: DtwReferences, roots: Array) -> Array:
    pairs = np.triu_indices(len(roots), 1)
    apart = references.squared_distances(postures, _BAND, same=True) / _STEPS, squared_distances(roots, roots)
    return _log_distances([np.median(squares[pairs]) for squares in apart])


def _log_distances(squares: Sequence[float]) -> Array:
    return np.log(np.sqrt(squares) + _LEAST_DISTANCE)


def flat_roots(covariances: Array) -> Array:
    """The matrix square roots as vectors, between which distances are those of the Frobenius norm."""
    return flatten(matrix_function(covariances, lambda values: np.sqrt(np.maximum(values, 0))))
