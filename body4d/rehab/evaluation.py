"""Testing a scorer on people left out, beside the trivial answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from body4d.learning.metrics import spearman
from body4d.learning.splits import Splits, make_splits
from body4d.rehab.detection import find, tracking_fault
from body4d.rehab.examples import Example, ExampleRow, as_dataset, each_exercise, example_rows
from body4d.rehab.scoring.limits import PASS_MARK
from body4d.rehab.scoring.reference import Reference, split_like
from sensors._runtime.workers import parallel_map
from sensors.core.arrays import Array
from sensors.core.dataset import Fold, OnError
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

_RESAMPLINGS = 1000


@dataclass(frozen=True)
class RehabEvaluation(Reportable):
    """The score of each tested recording, given its exercise.

    Attributes:
        splits: the folds.
        tested: the row of each tested recording.
        by_score: whether the truth is a clinician's score, and not a label.
        truth: 1 for correct and 0 for incorrect, or the clinician's score.
        scores: (recordings,) our scores, from 0 to 100.
        trivial: what the training part alone suggests: the commoner label, or the mean score.
        refused: whether `score` would have answered "cannot score". They are scored here all the same, since leaving
            out the hard ones would flatter the result.
    """

    _reporter = "body4d.reports.rehab.evaluation"

    splits: Splits
    tested: Sequence[ExampleRow]
    by_score: bool
    truth: Array
    scores: Array
    trivial: Array
    refused: Array

    @property
    def exercises(self) -> Array:
        return np.array([row.exercise for row in self.tested])

    def of(self, mask: Array) -> Self:
        """The result for some of the tested recordings, as in `result.of(result.exercises == "squat")`."""
        arrays = {name: getattr(self, name)[mask] for name in ("truth", "scores", "trivial", "refused")}
        return replace(self, tested=list(compress(self.tested, mask)), **arrays)

    def measures(self) -> dict[str, float]:
        """`accuracy` and `auc`, each a mean over exercises, or `mae` and `spearman`."""
        return self._apply(self.scores)

    def baselines(self) -> dict[str, float]:
        """The same for the trivial answer, which ranks nothing."""
        chance = {"spearman": 0.0} if self.by_score else {"auc": 0.5}
        return self._apply(self.trivial) | chance

    def by_exercise(self) -> dict[str, dict[str, float]]:
        return {str(name): self.of(self.exercises == name).measures() for name in dict.fromkeys(self.exercises)}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% limits, from resampling people. With one person, recordings are resampled."""
        people, rng = np.array([row.person for row in self.tested]), np.random.default_rng(0)
        people = people if len(set(people)) > 1 else np.arange(len(people))
        groups = [np.flatnonzero(people == person) for person in np.unique(people)]
        draws = [
            self._apply(self.scores, np.concatenate([groups[k] for k in rng.integers(len(groups), size=len(groups))]))
            for _ in range(_RESAMPLINGS)
        ]
        limits = {}
        for name in draws[0]:
            values = [draw[name] for draw in draws if np.isfinite(draw[name])] or [np.nan]
            limits[name] = (float(np.percentile(values, 2.5)), float(np.percentile(values, 97.5)))
        return limits

    def _apply(self, scores: Array, rows: Array | slice = slice(None)) -> dict[str, float]:
        truth, scores = self.truth[rows], scores[rows]
        if self.by_score:
            return {"mae": float(np.abs(truth - scores).mean()), "spearman": spearman(truth, scores)}
        parts = [self._codes[rows] == code for code in np.unique(self._codes[rows])]
        aucs = [_auc(truth[part] > 0, scores[part]) for part in parts if np.ptp(truth[part])]
        accuracy = np.mean([np.mean((scores[part] >= PASS_MARK) == truth[part]) for part in parts])
        return {"accuracy": float(accuracy), "auc": float(np.mean(aucs or np.nan))}

    @cached_property
    def _codes(self) -> Array:
        return np.unique(self.exercises, return_inverse=True)[1]


def evaluate_scorer(
    data: Any,
    protocol: str | Iterable[Fold] = "auto",
    folds: int | None = None,
    seed: int = 0,
    correct_only: bool = False,
    on_error: OnError | None = None,
) -> RehabEvaluation:
    """Cross-validate exercise scores: fit on each fold, and score the rest.

    Args:
        data: a `SequenceDataset` with a `score` column, or a `label` of correct or incorrect.
        protocol: how to split the recordings, as for `evaluate`.
        folds: how many folds to deal people into.
        seed: seeds the dealing.
        correct_only: fit on the correct examples alone.
        on_error: takes the `InputError` of each recording that cannot be used, which is then left out.

    Returns:
        The score of each recording, with its agreement with the labels or the clinicians.
    """
    dataset = as_dataset(data)
    rows = example_rows(dataset)
    by_score = len({row.score for row in rows} - {None}) > 1 and not correct_only
    truth = np.array([row.score if by_score else row.correct for row in rows], dtype=float)
    if len(set(truth[np.isfinite(truth)])) < 2:
        wanted = "a `label` column with correct and incorrect" + (", or a `score` column" if not correct_only else "")
        raise InputError(f"there is nothing to compare the scores with; give {wanted}", dataset.name)
    splits, warnings, untested = make_splits(dataset, protocol, folds, seed), [], 0
    known = [e if by_score else replace(e, score=None) for e in compress(rows, np.isfinite(truth))]
    answers: dict[int, tuple[float, bool, float]] = {}
    for outcomes in each_exercise(partial(_test_folds, splits.folds, truth, correct_only), dataset, known, on_error):
        answers |= {place: answer for outcome in outcomes for place, answer in outcome.answers.items()}
        warnings += [outcome.warning for outcome in outcomes if outcome.warning][:1]
        untested += sum(outcome.untested for outcome in outcomes)
    if not answers:
        raise InputError("no exercise has good examples from people other than those tested; add some", dataset.name)
    if untested:
        warnings.append(f"{untested} recordings were not tested: no one else has a good example of their exercise.")
    splits, places = replace(splits, warnings=(*splits.warnings, *warnings)), sorted(answers)
    scores, refused, trivial = np.array([answers[place] for place in places]).T
    return RehabEvaluation(splits, [rows[p] for p in places], by_score, truth[places], scores, trivial, refused > 0)


class _Outcome(NamedTuple):
    """Of one fold of one exercise. `answers` has each row's score, whether it is refused, and the trivial score."""

    answers: dict[int, tuple[float, bool, float]]
    untested: int = 0
    warning: str | None = None


def _test_folds(folds: Sequence[Fold], truth: Array, correct_only: bool, examples: list[Example]) -> list[_Outcome]:
    return list(parallel_map(partial(_test_fold, examples, truth, correct_only), folds, len(folds)))


def _test_fold(examples: list[Example], truth: Array, correct_only: bool, fold: Fold) -> _Outcome:
    places, by_score = [example.place for example in examples], examples[0].score is not None
    known, tested = (list(compress(examples, np.isin(places, part))) for part in fold)
    taught, name, warning = [e for e in known if e.correct or not correct_only], examples[0].exercise, None
    if not tested or not any(by_score or example.correct for example in taught):
        return _Outcome({}, len(tested))
    try:
        reference = Reference(name).fit(taught)
    except InputError as error:
        reference = Reference(name).fit(taught, strict=False)
        warning = f"`fit` would refuse some folds of {name}: {error.reason}."
    mean = float(truth[[example.place for example in known]].mean())
    trivial = mean if by_score else 100.0 * (mean >= 0.5)
    motions = [example.motion for example in tested]
    trusted = [
        [
            each
            for _, each in findings.finished
            if not tracking_fault(reference.template_, each.motion, each.peak.frames)
        ]
        for findings in find([reference], motions, None)
    ]
    scored = [own or reference.best_candidates(motion) for own, motion in zip(trusted, motions, strict=True)]
    scores = split_like(reference.scores([each for own in scored for each in own]), scored)
    answers = zip(tested, scores, trusted, strict=True)
    return _Outcome({example.place: (own.mean(), not found, trivial) for example, own, found in answers}, 0, warning)


def _auc(good: Array, scores: Array) -> float:
    bad = np.sort(scores[~good])
    below = np.searchsorted(bad, scores[good], "left") + np.searchsorted(bad, scores[good], "right")
    return float(below.mean() / (2 * len(bad)))
