"""Cross-validating a classifier on a data set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median_low
from time import perf_counter
from typing import Any

import numpy as np

from body4d.learning.duplicates import without_leaks
from body4d.learning.metrics import share_interval
from body4d.learning.recognizer import SequenceRecognizer
from body4d.learning.splits import Splits, make_splits, person_codes
from body4d.learning.training import FEW_CLIPS
from body4d.temporal.estimator import Classifier, clone
from sensors._runtime.batch import checkpointing, map_parts
from sensors._runtime.threads import Result
from sensors.core.arrays import Array
from sensors.core.dataset import Fold, SequenceDataset
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable


@dataclass(frozen=True)
class Evaluation(Reportable):
    """What a classifier said of each tested row, in the data set's order.

    Attributes:
        tested: the rows that were tested.
        fit_seconds: the time to train a fold. It is the median, since the first fold also waits for imports.
        seconds_per_clip: likewise, the time to predict in batches. Views that the folds share are in neither time.
        refused: the share of the files that could not be used, and so are missing from the score.
    """

    _reporter = "body4d.reports.recognition.evaluation"

    splits: Splits
    tested: SequenceDataset
    labels: Array
    confidences: Array
    fit_seconds: float
    seconds_per_clip: float
    refused: float = 0.0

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
    dataset: SequenceDataset | Sequence[Any],
    protocol: str | Splits | Iterable[Any] = "auto",
    after_fold: Callable[[], None] = lambda: None,
    *,
    labels: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
) -> Evaluation:
    """Cross-validate a classifier: train a fresh copy on each fold, and test it on the rest.

    No fold trains on a copy of a recording that it tests. Only an official split stays as it was published, and a
    warning then gives the accuracy without its copies.

    Args:
        classifier: a recogniser, or a classifier of `body4d.temporal`.
        dataset: a labelled data set, or a plain list of sequences.
        protocol: `auto`, `official`, `split`, `subject`, `loso`, `recording` or the name of a column; or your own
            (training, test) indices, such as those of a scikit-learn splitter. After a plain list, it may be the
            labels.
        after_fold: called after each fold, as for a progress bar.
        labels: for a plain list, the label of each sequence.
        groups: for a plain list, who is in each sequence, so that no person is on both sides of a fold.

    Returns:
        Each prediction, with the `accuracy` and its 95% `interval`.

    Example:
        >>> from body4d import ActionRecognizer
        >>> from sensors.simulation import simulate_actions
        >>> clips = simulate_actions(people=3, takes=1).filter(label=["bow", "kick"])
        >>> evaluate(ActionRecognizer(), clips).accuracy
        1.0
    """
    if not isinstance(dataset, SequenceDataset):
        if labels is None and not isinstance(protocol, str | Splits):
            labels, protocol = protocol, "auto"
        dataset = _labelled(dataset, labels, groups)
    splits = protocol if isinstance(protocol, Splits) else make_splits(dataset, protocol)
    with checkpointing():
        prepared = dataset
        if isinstance(classifier, SequenceRecognizer):
            prepared = classifier.with_views(classifier.prepared(dataset))
        splits = without_leaks(splits, prepared)
        outcomes = over_folds(_test_fold, classifier, prepared, splits.folds, after_fold)
    predicted, confidences, fitting, predicting = zip(*outcomes, strict=True)
    places = np.concatenate([test for _, test in splits.folds])
    order = np.argsort(places, kind="stable")
    result = Evaluation(
        splits,
        dataset[places[order]],
        np.concatenate(predicted)[order],
        np.concatenate(confidences)[order],
        median_low(fitting),
        median_low(predicting),
    )
    if not splits.leaked:
        return result
    others = result.hits[~np.isin(places[order], splits.leaked)]
    warning = f"The official split tests {len(splits.leaked)} copies of its training recordings."
    if len(others):
        warning += f" Accuracy on the other {len(others)} is {others.mean():.1%}."
    return replace(result, splits=replace(splits, warnings=(*splits.warnings, warning)))


def _labelled(sequences: Sequence[Any], labels: Iterable[Any] | None, groups: Iterable[Any] | None) -> SequenceDataset:
    columns = {"label": [] if labels is None else list(labels)} | ({} if groups is None else {"subject": list(groups)})
    if any(len(column) != len(sequences) for column in columns.values()):
        raise InputError(f"got {len(sequences)} sequences; give one label, and any group, for each")
    return SequenceDataset.from_sequences(sequences, "data set", **columns)


def over_folds(
    function: Callable[[Any, Any, Any], Result],
    classifier: Classifier,
    dataset: SequenceDataset,
    folds: Sequence[Fold],
    after_fold: Callable[[], None],
    keep: bool = True,
) -> list[Result]:
    """`function` of an unfitted classifier and of the training and test rows, for each fold.

    Small folds run side by side. Large ones run in turn, each on all workers, which bounds the memory.
    `keep` must be false if the function reads more than the rows' own sequences, such as their whole recordings.
    """
    results = []
    with checkpointing():
        if isinstance(classifier, SequenceRecognizer) and len(folds) > 1:
            dataset = classifier.with_views(classifier.prepared(dataset))
        task = partial(function, clone(classifier))
        for result in map_parts(task, dataset, folds, keep, in_turn=max(len(train) for train, _ in folds) > FEW_CLIPS):
            results.append(result)
            after_fold()
    return results


def _test_fold(
    classifier: Classifier, train: SequenceDataset, test: SequenceDataset
) -> tuple[Array, Array, float, float]:
    start = perf_counter()
    model = clone(classifier).fit(train)
    fitted = perf_counter()
    chances = model.confidences(test)
    return (
        model.classes_[chances.argmax(axis=1)],
        chances.max(axis=1),
        fitted - start,
        (perf_counter() - fitted) / len(test),
    )
