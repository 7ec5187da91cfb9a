"""Cross-validating a regressor on a data set."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from body4d.action import ActionRecognizer
from body4d.learning.duplicates import without_leaks
from body4d.learning.metrics import spearman
from body4d.learning.splits import Splits, make_splits
from body4d.regression.regressor import SequenceRegressor, target_values
from body4d.temporal.estimator import clone
from sensors.core.arrays import Array
from sensors.core.dataset import SequenceDataset
from sensors.core.reporting import Reportable


@dataclass(frozen=True)
class RegressionEvaluation(Reportable):
    """What a regressor said of each tested row, in the data set's order.

    Attributes:
        tested: the rows that were tested.
        truth, values: (rows,) the true numbers and their estimates.
        half_widths: (rows,) the distance from each estimate to the limits of its interval.
        training_means: (rows,) the mean number of the fold's training rows, which is the guess to beat.
    """

    _reporter = "body4d.reports.recognition.regression"

    target: str
    splits: Splits
    tested: SequenceDataset
    truth: Array
    values: Array
    half_widths: Array
    training_means: Array

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.values - self.truth).mean())

    @property
    def baseline_error(self) -> float:
        """The mean absolute error of always answering with the training mean."""
        return float(np.abs(self.training_means - self.truth).mean())

    @property
    def spearman(self) -> float:
        """The rank correlation of estimates and truth. NaN if either is constant."""
        return spearman(self.truth, self.values)

    @property
    def coverage(self) -> float:
        """The share of the true numbers that lie within their intervals."""
        return float(np.mean(np.abs(self.values - self.truth) <= self.half_widths))


def evaluate_regressor(
    regressor: SequenceRegressor,
    dataset: SequenceDataset,
    protocol: str | Splits | Iterable[Any] = "auto",
    after_fold: Callable[[], None] = lambda: None,
) -> RegressionEvaluation:
    """Cross-validate a regressor: train a fresh copy on each fold, and test it on the rest.

    Args:
        regressor: its `target` names the column to learn.
        dataset: recordings that each have a number in that column.
        protocol: how to split them, as for `evaluate`.
        after_fold: called after each fold, as for a progress bar.

    Returns:
        Each estimate, with the `mean_absolute_error`, the `baseline_error`, `spearman` and the intervals' `coverage`.
    """
    truth, recognizer = target_values(dataset, regressor.target), regressor.recognizer or ActionRecognizer()
    splits = protocol if isinstance(protocol, Splits) else make_splits(unlabelled(dataset), protocol)
    prepared = recognizer.with_views(recognizer.prepared(dataset))
    splits, columns = without_leaks(splits, prepared), []
    for train, test in splits.folds:
        model = clone(regressor).fit(prepared[train], truth[train])
        columns.append(np.broadcast_arrays(model.predict(prepared[test]), model.half_width_, truth[train].mean()))
        after_fold()
    places = np.concatenate([test for _, test in splits.folds])
    order = np.argsort(places, kind="stable")
    tested = places[order]
    return RegressionEvaluation(regressor.target, splits, dataset[tested], truth[tested], *np.hstack(columns)[:, order])


def unlabelled(dataset: SequenceDataset) -> SequenceDataset:
    """The rows without their labels, so that a split neither balances classes nor warns about them."""
    return replace(dataset, rows=[{**row, "label": None} for row in dataset.rows])
