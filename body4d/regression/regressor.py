"""A regressor on any recogniser's views and methods."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from body4d.action import ActionRecognizer
from body4d.learning.model_file import save_model
from body4d.learning.moments import MomentClassifier, moments
from body4d.learning.novelty import ranges, untaught_log_odds
from body4d.learning.recognizer import SequenceRecognizer
from body4d.learning.scaling import JoinedViews
from body4d.learning.splits import person_codes
from body4d.learning.training import Clip, compute_views, view_names, views_of
from body4d.regression.linear import half_width, ridge, stack
from body4d.temporal.calibration import fusion_weights, softmax
from body4d.temporal.estimator import Estimator, clone
from body4d.temporal.representation import PrototypeClassifier
from sensors._runtime.batch import try_each
from sensors._runtime.files import PathLike
from sensors.anatomy.joints import words
from sensors.core.arrays import Array
from sensors.core.dataset import SequenceDataset
from sensors.core.errors import InputError
from sensors.motion.notes import apart_from_size

_FEWEST_CLIPS = 6
_MOST_RANKS, _PEOPLE_A_RANK = 8, 4
# In standard deviations. A clip far outside the examples must not throw the estimate as far.
_FARTHEST = 4
# Three digits after a comma may as well be thousands.
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(?!\d{3}$)(\d+)$")


class Estimate(NamedTuple):
    """A recording's number, the limits of its prediction interval, and what a user should know about it."""

    value: float
    low: float
    high: float
    notes: list[str]


class SequenceRegressor(Estimator):
    """Learns a number from recordings, such as a clinical score, an age or valence. A scikit-learn regressor.

    Each of a recogniser's members gives an estimate, and these are averaged by how well they do on held-out people.
    The errors on those people set the width of the prediction interval.

    Args:
        recognizer: supplies the views and methods. By default an `ActionRecognizer`; for faces, give an
            `ExpressionRecognizer(magnify=False)`.
        target: the column of a data set that holds the number.
        coverage: the share of new people's numbers that the interval should hold.

    Attributes:
        half_width_: the distance from an estimate to each limit of its interval.

    References:
        Barber, Candes, Ramdas and Tibshirani (2021), The Annals of Statistics 49(1).
    """

    def __init__(
        self, recognizer: SequenceRecognizer | None = None, target: str = "score", coverage: float = 0.95
    ) -> None:
        self.recognizer = recognizer
        self.target = target
        self.coverage = coverage

    def fit(self, X: Sequence[Any], y: Iterable[float] | None = None, groups: Iterable[Any] | None = None) -> Self:
        """Learn from sequences and their numbers.

        Args:
            X: the sequences, as a list or as a `SequenceDataset`, which supplies its `target` column and subjects.
            y: a number for each.
            groups: who is in each, so that the interval holds for new people.

        Returns:
            The regressor itself.
        """
        values, people = self._checked(X, y, groups)
        # Methods that only classify learn the number's rank, and answer with the mean of the ranks they believe in.
        ranks = _ranks(values, int(np.clip((people.max() + 1) // _PEOPLE_A_RANK, 2, _MOST_RANKS)))
        recognizer = clone(self.recognizer or ActionRecognizer())
        X = recognizer.prepared(X) if isinstance(X, SequenceDataset) else list(X)
        scores = recognizer.fit(X, ranks, people)._held_out
        self.recognizer_ = recognizer._lean()
        self.recognizer_.examples_ = self.recognizer_.open_set_ = None
        self.heads_ = _heads(recognizer)
        blocks = zip(*self.recognizer_._in_batches(self._batch_features, X), strict=True)
        held_out = []
        for head, parts in zip(self.heads_, blocks, strict=True):
            if head["kind"] == "ranks":
                head["sharpness"] = float(fusion_weights(scores[head["member"]][None], ranks)[0])
                head["coefficients"], head["intercept"] = np.bincount(ranks, values) / np.bincount(ranks), 0.0
                held_out.append(_estimates(head, scores[head["member"]]))
            else:
                held_out.append(self._fit_ridge(head, np.concatenate(parts), values, people))
        known = np.isfinite(held_out).all(axis=0)
        if not known.any():
            raise InputError("too few people could be held out to find an interval; add people, or use another method")
        self.shares_, errors = stack(np.transpose(held_out)[known], values[known], people[known])
        self.half_width_ = half_width(errors, len(np.unique(people[known])), self.coverage)
        return self

    def _checked(
        self, X: Sequence[Any], y: Iterable[float] | None, groups: Iterable[Any] | None
    ) -> tuple[Array, Array]:
        if not 0 < self.coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1, not {self.coverage}")
        people = None if groups is None else np.unique([str(group) for group in groups], return_inverse=True)[1]
        if isinstance(X, SequenceDataset):
            y = target_values(X, self.target) if y is None else y
            people = person_codes(X) if people is None else people
        values = np.array([] if y is None else list(y), dtype=float)
        if values.shape != (len(X),) or not np.isfinite(values).all() or (people is not None and len(people) != len(X)):
            raise InputError(f"got {len(X)} sequences; give one finite number, and any group, for each")
        if len(X) < _FEWEST_CLIPS or not np.ptp(values):
            raise InputError(
                f"a number is learned from at least {_FEWEST_CLIPS} recordings in which it differs; add some"
            )
        return values, people if people is not None and people.max() else np.arange(len(X))

    def _fit_ridge(self, head: dict[str, Any], features: Array, values: Array, people: Array) -> Array:
        if head["kind"] == "moments":
            spread = features.std(axis=0)
            head["centre"], head["scale"] = features.mean(axis=0), np.where(spread > 1e-4, spread, np.inf)
            head["coefficients"], head["intercept"], held_out = ridge(_standard(head, features), values, people)
            return held_out
        # Whitening by the prototypes' own similarities makes this kernel ridge regression.
        sizes, axes = np.linalg.eigh(
            features[self.recognizer_.members_[head["member"]][1].prototype_indices_].astype(float)
        )
        whitening = axes[:, sizes > 1e-3] / np.sqrt(sizes[sizes > 1e-3])
        coefficients, head["intercept"], held_out = ridge(features @ whitening, values, people)
        head["coefficients"] = whitening @ coefficients
        return held_out

    def predict(self, X: Sequence[Any]) -> Array:
        """(sequences,) estimates of the number."""
        self._require("half_width_")
        return np.concatenate([[], *self.recognizer_._in_batches(self._batch_values, X)])

    def predict_interval(self, X: Sequence[Any]) -> Array:
        """(sequences, 2) lower and upper limits, between which a share `coverage` of the true numbers lie."""
        return self.predict(X)[:, None] + [-self.half_width_, self.half_width_]

    def answers(self, X: Sequence[Any]) -> list[Estimate | InputError]:
        """An `Estimate` for each recording, or the error for one that does not fit the model or moves unlike it."""
        self._require("half_width_")
        return list(chain.from_iterable(self.recognizer_._in_batches(self._batch_answers, X)))

    def score(self, X: Sequence[Any], y: Iterable[float]) -> float:
        """The share of the numbers' variance that the estimates explain."""
        from sklearn.metrics import r2_score

        return float(r2_score(list(y), self.predict(X)))

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, which `load_model` opens."""
        self._require("half_width_")
        save_model(self, path)

    def _batch_features(self, X: Sequence[Any]) -> list[Array]:
        return self._features(views_of(self.recognizer_.views_, view_names(self.recognizer_.members_), X))

    def _batch_values(self, X: Sequence[Any]) -> Array:
        return self._values(views_of(self.recognizer_.views_, view_names(self.recognizer_.members_), X))

    def _batch_answers(self, X: Sequence[Any]) -> list[Estimate | InputError]:
        return list(try_each(partial(_answer, self), X, keep=False))

    def _features(self, clips: list[Clip]) -> list[Array]:
        blocks = []
        for head in self.heads_:
            view, member = self.recognizer_.members_[head["member"]]
            joined = JoinedViews(clips, view, self.recognizer_.levels_)
            blocks.append(moments(list(joined)) if head["kind"] == "moments" else member.transform(joined))
        return [block.astype(np.float32) for block in blocks]

    def _values(self, clips: list[Clip]) -> Array:
        views = [self.recognizer_.members_[head["member"]][0] for head in self.heads_]
        seen = np.array([[self.recognizer_._sees(view, clip) for clip in clips] for view in views])
        shares = (self.shares_[:, None] + 1e-9) * (seen | ~seen.any(axis=0))
        return np.average(list(map(_estimates, self.heads_, self._features(clips))), axis=0, weights=shares)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags, tags.target_tags.required = "regressor", RegressorTags(), True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "half_width_")


def target_values(dataset: SequenceDataset, target: str) -> Array:
    """The numbers in a column, whose name may be spelled as in the file's header. An empty cell is NaN."""
    values = []
    name = target if target in dataset.columns else "_".join(words(target))
    for row, cell in zip(dataset.rows, dataset.column(name), strict=True):
        number = np.inf
        with suppress(ValueError):
            missing = cell is None or str(cell).strip().lower() in ("", "na", "n/a")
            number = np.nan if missing else float(_DECIMAL_COMMA.sub(r"\1.\2", str(cell).strip()))
        if np.isinf(number):
            reason = (
                f"the {target} of {row['path']} is {str(cell)[:40]!r}, which is no number; mend it or leave it empty"
            )
            raise InputError(reason, dataset.name)
        values.append(number)
    return np.array(values)


def _answer(model: SequenceRegressor, sequence: Any) -> Estimate:
    recognizer, views = model.recognizer_, model.recognizer_.views_
    clip = compute_views(views, recognizer._view_names(), sequence)
    if recognizer.ranges_ and untaught_log_odds(ranges(clip, views.moving), np.concatenate(recognizer.ranges_)) > 0:
        reason = f"moves unlike every example, so its {model.target} cannot be estimated; add such recordings"
        raise InputError(reason, getattr(sequence, "source", None))
    value = float(model._values([clip])[0])
    notes = apart_from_size([*getattr(sequence, "notes", ()), *views.notes(sequence)])
    return Estimate(value, value - model.half_width_, value + model.half_width_, notes)


def _ranks(values: Array, count: int) -> Array:
    """At least two and at most `count` classes of about equal size, in the order of the values."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (counts.cumsum() - counts / 2) / len(values)
    return np.unique((middles * count).astype(int), return_inverse=True)[1][places]


def _heads(recognizer: SequenceRecognizer) -> list[dict[str, Any]]:
    """One for each member. The default members ignore much of a movement's size, so each view's moments are added."""
    heads, with_moments = [], {}
    for place, (view, member) in enumerate(recognizer.members_):
        if isinstance(member, MomentClassifier) or getattr(recognizer, "method", None) == "default":
            with_moments[view] = {"kind": "moments", "member": place}
        if not isinstance(member, MomentClassifier):
            heads.append({"kind": "kernel" if isinstance(member, PrototypeClassifier) else "ranks", "member": place})
    return [*heads, *with_moments.values()]


def _standard(head: dict[str, Any], features: Array) -> Array:
    return np.clip((features - head["centre"]) / head["scale"], -_FARTHEST, _FARTHEST).astype(float)


def _estimates(head: dict[str, Any], features: Array) -> Array:
    if head["kind"] == "moments":
        features = _standard(head, features)
    elif head["kind"] == "ranks":
        features = softmax(features * head["sharpness"])
    return features @ head["coefficients"] + head["intercept"]
