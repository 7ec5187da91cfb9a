"""Counting and scoring the repetitions in a recording."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from body4d.learning.model_file import save_model
from body4d.rehab.assessor import Assessor
from body4d.rehab.examples import Example, as_dataset, each_exercise, example_rows, stored_examples
from body4d.rehab.migration import up_to_date
from body4d.rehab.ready import READY_EXERCISES, ready_name, ready_reference
from body4d.rehab.scoring.prescription import Prescription, checked_side
from body4d.rehab.scoring.reference import Reference
from body4d.rehab.scoring.results import Assessment
from body4d.temporal.estimator import Estimator
from sensors._runtime.files import PathLike
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.dataset import OnError, SequenceDataset
from sensors.core.errors import InputError


class ExerciseScorer(Estimator):
    """Learns exercises from examples, then counts and scores their repetitions and says what to correct.

    Args:
        side: `left` or `right`, to score only the affected side. By default it is found for each repetition.
        joints: the only joints to judge, such as `["knee", "trunk"]` or `["left_shoulder"]`. By default, those that
            make the exercise, and the trunk.
        targets: for an angle, the lowest and highest degrees at which it should turn back, as in
            `{"knee_flexion": (60, 80)}`. An angle that the exercise does not move should stay between them.
        seconds: the shortest and longest time that a repetition should take.

    Attributes:
        references_: what was learned of each exercise.

    Example:
        >>> from sensors.simulation import simulate_exercise
        >>> scorer = ExerciseScorer().fit(simulate_exercise("squat", 5))
        >>> scorer.score(simulate_exercise("squat", 3, seed=1)).count
        3
    """

    def __init__(
        self,
        side: str | None = None,
        joints: Sequence[str] | None = None,
        targets: Mapping[str, tuple[float, float]] | None = None,
        seconds: tuple[float, float] | None = None,
    ) -> None:
        self.side, self.joints, self.targets, self.seconds = side, joints, targets, seconds

    @classmethod
    def ready(cls, *exercises: str) -> Self:
        """A fitted scorer of some of the `READY_EXERCISES`, or of all. It needs no recorded reference."""
        scorer = cls()
        scorer.references_ = [ready_reference(ready_name(name)) for name in exercises or READY_EXERCISES]
        return scorer

    def prescribed(self, **settings: Any) -> Self:
        """A copy with the same references, and another `side`, `joints`, `targets` or `seconds`."""
        scorer = copy.copy(self).set_params(**settings)
        Prescription.of(**scorer.get_params())
        return scorer

    def fit(
        self,
        X: Any,
        y: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
        exercises: Iterable[Any] | None = None,
        correct_only: bool = False,
        on_error: OnError | None = None,
    ) -> Self:
        """Learn from one recording, a list of them, or a `SequenceDataset`, which supplies the rest itself.

        Args:
            y: nothing if all are good; or `correct` and `incorrect` (True and False); or scores from 0 to 100.
            groups: who is in each recording, so that the limits hold for new people.
            exercises: the name of the exercise in each.
            correct_only: learn from the recordings that are labelled correct, and from no scores.
            on_error: takes the error of a recording that cannot be used, which is then left out.
        """
        Prescription.of(**self.get_params())
        dataset = as_dataset(X, y, subject=groups, exercise=exercises)
        rows = example_rows(dataset)
        if correct_only and not (rows := [replace(row, score=None) for row in rows if row.correct]):
            raise InputError("no recording is labelled correct; add a `label` column, or leave out --correct-only")
        if not (references := list(each_exercise(_learn, dataset, rows, on_error))):
            raise InputError("there is no recording to learn from; give at least one good one", dataset.name)
        self.references_ = references
        vars(self).pop("visit_", None)
        return self

    @property
    def prescription(self) -> Prescription:
        """Its settings, checked."""
        return Prescription.of(**self.get_params())

    @property
    def notes(self) -> list[str]:
        """What a user should know about the fit, such as recordings that were left out."""
        return [note for reference in self.choose() for note in reference.notes]

    def choose(self, exercise: str | None = None) -> list[Reference]:
        """The references of one exercise, or of all."""
        self._require("references_")
        if not self.references_:
            raise InputError("holds a count with no references; make a model with `body4d rehab fit`")
        self.references_ = [up_to_date(reference) for reference in self.references_]
        chosen = [each for each in self.references_ if not exercise or each.name.casefold() == exercise.casefold()]
        if not chosen:
            names = ", ".join(each.name for each in self.references_)
            raise InputError(f"the model has no exercise called {exercise!r}; choose from {names}")
        return chosen

    def examples(self) -> SequenceDataset:
        """The skeletons that it was fitted on, with their labels and scores. `fit` takes them as they are."""
        if lacking := [reference.name for reference in self.choose() if not reference.skeletons_]:
            raise InputError(f"the model keeps no skeletons of {', '.join(lacking)}; give the recordings themselves")
        return stored_examples({reference.name: reference.skeletons_ for reference in self.references_})

    def score(
        self,
        recording: SkeletonSequence,
        exercise: str | None = None,
        side: str | None = None,
        track: int | None = None,
    ) -> Assessment:
        """The count, scores and feedback of one recording.

        Of several people it is about the one who exercises, or the last if they take turns, unless `track` names one.
        """
        return assessor_of(self, exercise, side).recording(recording, track)

    def predict(self, X: Iterable[SkeletonSequence]) -> Array:
        """The score of each recording; NaN for one that cannot be scored."""
        if hasattr(X, "times"):
            raise InputError("expected a list of recordings; for a single one, use `score`")
        return np.array([self.score(recording).score for recording in X], dtype=float)

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, which `load_model` opens."""
        self._require("references_")
        save_model(self, path)


def count_repetitions(recording: SkeletonSequence, side: str | None = None, track: int | None = None) -> Assessment:
    """Find whatever movement a recording repeats, and measure it. No reference is needed.

    Args:
        recording: a skeleton.
        side: `left` or `right`, to count only that side.
        track: whom to count, of several people. By default the one who exercises, or the last if they take turns.

    Returns:
        The count, with the range in degrees, the seconds and the symmetry of each repetition. It has no score.
    """
    return assessor_of(None, None, side).recording(recording, track)


def assessor_of(scorer: ExerciseScorer | None, exercise: str | None, side: str | None) -> Assessor:
    """With no scorer, `exercise` is one of the ready ones, and with neither there is no reference."""
    if scorer is None and not exercise:
        return Assessor((), Prescription(checked_side(side)))
    references = scorer.choose(exercise) if scorer else ExerciseScorer.ready(str(exercise)).references_
    settings = (scorer or ExerciseScorer()).get_params()
    settings["side"] = side or settings["side"]
    return Assessor(references, Prescription.of(**settings))


def _learn(examples: list[Example]) -> Reference:
    return Reference(examples[0].exercise).fit(examples)
