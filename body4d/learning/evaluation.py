"""Cross-validating a classifier on a data set."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from body4d.learning.measures import share_interval
from body4d.learning.splits import Splits, make_splits, person_codes
from body4d.temporal.estimator import Classifier, clone
from sensors.arrays import Array
from sensors.dataset import Fold, SequenceDataset


@dataclass(frozen=True)
class Evaluation:
    """What a classifier said of each tested row, in the data set's order.

    Attributes:
        tested: the rows that were tested.
        fit_seconds: the mean time to train a fold.
        seconds_per_clip: the mean time to predict, in batches.
    """

    splits: Splits
    tested: SequenceDataset
    labels: Array
    confidences: Array
    fit_seconds: float
    seconds_per_clip: float

    @property
    def truth(self) -> Array:
        return np.array(self.tested.labels.tolist())

    @property
    def hits(self) -> Array:
        return self.labels == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.hits.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """95% limits of the accuracy, with people as the unit of sampling where they are known."""
        people = person_codes(self.tested)
        return share_interval(self.hits, self.tested.column("path").astype(str) if people is None else people)

    def confusion(self) -> tuple[Array, Array]:
        """The classes, and the counts with the truth in rows and the prediction in columns."""
        classes, codes = np.unique([self.truth, self.labels], return_inverse=True)
        counts = np.zeros((len(classes), len(classes)), dtype=int)
        np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
        return classes, counts

    def accuracy_by(self, column: str) -> dict[str, tuple[int, int]]:
        """(right, tested) for each value of a column, such as `label` or `subject`."""
        values, hits = self.tested.column(column).astype(str), self.hits
        return {
            str(value): (int(hits[values == value].sum()), int((values == value).sum())) for value in np.unique(values)
        }

    def mistakes(self) -> Array:
        """The places in `tested` of the wrong answers, the most confident first."""
        wrong = np.flatnonzero(~self.hits)
        return wrong[np.argsort(-self.confidences[wrong], kind="stable")]


def evaluate(
    classifier: Classifier,
    dataset: SequenceDataset,
    protocol: str | Splits | Iterable[Fold] = "auto",
    after_fold: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Train a fresh copy of the classifier on each fold and test it on the rest.

    `protocol` is a name that `make_splits` knows, what it returned, or your own (training, test) row indices,
    such as those of a scikit-learn splitter.
    """
    splits = protocol if isinstance(protocol, Splits) else make_splits(dataset, protocol)
    labels, confidences, fitting, predicting = [], [], 0.0, 0.0
    for train, test in splits.folds:
        start = perf_counter()
        model = clone(classifier).fit(dataset[train])
        fitted = perf_counter()
        probabilities = model.predict_proba(dataset[test])
        fitting, predicting = fitting + fitted - start, predicting + perf_counter() - fitted
        labels.append(model.classes_[probabilities.argmax(axis=1)])
        confidences.append(probabilities.max(axis=1))
        after_fold()
    places = np.concatenate([test for _, test in splits.folds])
    order = np.argsort(places, kind="stable")
    return Evaluation(
        splits,
        dataset[places[order]],
        np.concatenate(labels)[order],
        np.concatenate(confidences)[order],
        fitting / len(splits.folds),
        predicting / len(places),
    )
