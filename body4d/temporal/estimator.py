"""scikit-learn's estimator protocol, without the second and a half that importing scikit-learn takes."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from body4d.temporal.calibration import softmax
from sensors.arrays import Array
from sensors.content import lasting_state
from sensors.dataset import SequenceDataset
from sensors.errors import InputError

Value = TypeVar("Value")


class Estimator:
    """Parameters are the constructor's arguments. What `fit` learns ends in `_`, and is what a model file keeps."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params |= {f"{name}__{inner}": setting for inner, setting in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        for key, value in sorted(params.items()):
            name, _, inner = key.partition("__")
            if name not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({settings})"

    def __getstate__(self) -> dict[str, Any]:
        return lasting_state(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(two_d_array=False, three_d_array=True))

    def _require(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} has not been fitted; call fit first")


def clone(value: Value) -> Value:
    """An unfitted estimator with the same parameters."""
    if not isinstance(value, Estimator):
        return value
    return type(value)(**{name: clone(setting) for name, setting in value.get_params(deep=False).items()})


class Classifier(Estimator, ABC):
    """A classifier of lists of sequences, with calibrated probabilities."""

    classes_: Array

    def fit(self, X: Sequence[Any], y: Iterable[Any] | None = None, groups: Iterable[Any] | None = None) -> Self:
        """Learn from sequences and their labels.

        `groups` says who is in each, so that confidences hold for new people. A `SequenceDataset` supplies
        its own labels and subjects.
        """
        if isinstance(X, SequenceDataset):
            y, groups = X.labels if y is None else y, X.subjects if groups is None else groups
        labels = [] if y is None else list(y)
        people = None if groups is None else np.array([str(group) for group in groups])
        if not len(X) or len(labels) != len(X) or (people is not None and len(people) != len(X)):
            raise InputError(
                f"got {len(X)} sequences and {len(labels)} labels; give one label, and any group, for each"
            )
        if any(label is None or label != label for label in labels):
            raise InputError("some sequences have no label; label them or leave them out")
        self.classes_, codes = np.unique(np.array(labels).reshape(len(X)), return_inverse=True)
        self._fit(X if isinstance(X, Sequence) else list(X), codes, people)
        return self

    @abstractmethod
    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None) -> None:
        """Learn from labels coded as indices into `classes_`."""

    @abstractmethod
    def _logits(self, X: Sequence[Any]) -> Array:
        """(sequences, classes) calibrated log-probabilities, up to a constant. One more column stands for no class."""

    def confidences(self, X: Sequence[Any]) -> Array:
        """(sequences, classes): the chance of each of `classes_`. What a row lacks of 1 is the chance of none."""
        self._require("classes_")
        if not len(X):
            return np.empty((0, len(self.classes_)))
        return softmax(self._logits(X if isinstance(X, Sequence | np.ndarray) else list(X)))[:, : len(self.classes_)]

    def predict_proba(self, X: Sequence[Any]) -> Array:
        """The `confidences` made to sum to 1, with the chance of no class shared evenly."""
        chances = self.confidences(X)
        return chances + np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) / chances.shape[1]

    def predict(self, X: Sequence[Any]) -> Array:
        """The likeliest label of each sequence."""
        best = self.confidences(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Sequence[Any], y: Iterable[Any]) -> float:
        """The share of sequences labelled rightly."""
        return float(np.mean(self.predict(X) == np.array(list(y))))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags
