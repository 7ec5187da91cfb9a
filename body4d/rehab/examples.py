"""The examples that a scorer learns from: what their table says, and reading them one exercise at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from body4d.learning.splits import person_codes
from body4d.rehab.kinematics import Motion
from body4d.rehab.repetitions.main_swing import main_swing
from body4d.rehab.repetitions.template import moves
from sensors._runtime.batch import outcome_of, try_each
from sensors._runtime.files import PathLike
from sensors._runtime.threads import Result, one_blas_thread
from sensors._runtime.workers import parallel_map
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.dataset import OnError, Row, SequenceDataset
from sensors.core.errors import InputError
from sensors.loading import load_recordings

DEFAULT_EXERCISE = "exercise"
_CORRECT = {"correct", "good", "ok", "reference", "references", "true", "yes", "1", "1.0", "pass"}
_INCORRECT = {"incorrect", "bad", "wrong", "faulty", "poor", "false", "no", "0", "0.0", "fail"}
_EXERCISE_AND_VERDICT = re.compile(
    r"(?:(?P<before>.+?)[ _-]+)?(?P<verdict>(?:in)?correct|wrong)(?:[ _-].*)?", re.IGNORECASE
)
# Radians that a segment must swing for a person to be exercising and not watching.
_LEAST_PERFORMANCE = 0.25
# The least that reading and measuring takes, by which a large data set goes to several processes at once.
_SECONDS_A_RECORDING = 0.004


@dataclass(frozen=True)
class ExampleRow:
    """Row number `place`. Where people are unknown, each recording is its own `person`."""

    place: int
    path: str
    exercise: str
    person: int
    correct: bool | None
    score: float | None


def load_examples(path: PathLike, **options: Any) -> SequenceDataset:
    """What `load_recordings` opens. A folder is a `label`, or an exercise if it has `correct` and the like below."""
    dataset = load_recordings(path, folders=("label", "_below"), **options)
    rows = [
        {**row, "exercise": row["label"], "label": row["_below"]} if _is_verdict(row.get("_below", "")) else row
        for row in dataset.rows
    ]
    return replace(dataset, rows=rows)


def _is_verdict(folder: str) -> bool:
    """Numbered folders are takes or people."""
    return folder.isalpha() and folder.casefold() in _CORRECT | _INCORRECT


def as_dataset(X: Any, y: Iterable[Any] | None = None, **columns: Iterable[Any] | None) -> SequenceDataset:
    """One recording, a list or a data set as a data set, with `y` as its `label` or `score` and any other columns."""
    if not isinstance(X, SequenceDataset):
        X = SequenceDataset.from_sequences([X] if hasattr(X, "times") else X)
    given = {name: list(values) for name, values in columns.items() if values is not None}
    if y is not None:
        y = list(y)
        scores = all(isinstance(value, Real) for value in y) and not set(y) <= {0, 1}
        given |= {"score": y, "label": [None] * len(y)} if scores else {"label": y, "score": [None] * len(y)}
    if any(len(values) != len(X) for values in given.values()):
        raise InputError(f"got {len(X)} recordings; give one label or score, and any subject or exercise, for each")
    rows = [{**row, **{name: values[place] for name, values in given.items()}} for place, row in enumerate(X.rows)]
    return replace(X, rows=rows)


def example_rows(dataset: SequenceDataset) -> list[ExampleRow]:
    """A `label` says whether the exercise is done correctly, or names the exercise, or both (`squat_incorrect`)."""
    verdicts, names = _verdicts(dataset.rows)
    paths, people = [str(row.get("path")) for row in dataset.rows], person_codes(dataset)
    people = np.unique(paths, return_inverse=True)[1] if people is None else people
    return [
        ExampleRow(place, paths[place], names[place], int(people[place]), verdicts[place], _score(row))
        for place, row in enumerate(dataset.rows)
    ]


def _verdicts(rows: Sequence[Row]) -> tuple[list[bool | None], list[str]]:
    labels = [None if row.get("label") is None else str(row["label"]).strip() for row in rows]
    words = [label and label.casefold() for label in labels]
    names = [row.get("exercise") for row in rows]
    for place, label in enumerate(labels):
        if label and (both := _EXERCISE_AND_VERDICT.fullmatch(label)):
            words[place], names[place] = both["verdict"].lower(), names[place] or both["before"]
    if {*words} & (_CORRECT | _INCORRECT) and not _numbered(words):
        # Beside `correct`, a label such as `too_shallow` names a fault.
        verdicts = [word in _CORRECT if word else None for word in words]
    elif len({*zip(names, words, strict=True)}) > len({*names}) and any(names):
        found = ", ".join(sorted({str(label) for label in labels})[:6])
        raise InputError(f"the labels ({found}) do not say which recordings are good; label those `correct`")
    else:
        verdicts, names = [None] * len(rows), [name or label for name, label in zip(names, labels, strict=True)]
    spellings: dict[str, str] = {}
    texts = (DEFAULT_EXERCISE if name is None else str(name) for name in names)
    return verdicts, [spellings.setdefault(text.casefold(), text) for text in texts]


def _numbered(words: Sequence[str | None]) -> bool:
    """Whether these are exercises 1, 2, 3 and so on, and not 1 for correct and 0 for incorrect."""
    return any(word and word.isdigit() and int(word) > 1 for word in words)


def _score(row: Row) -> float | None:
    score = row.get("score")
    if score is None or np.isnan(score):
        return None
    if not 0 <= score <= 100:
        raise InputError(f"has the score {score:g}; give scores from 0 to 100, higher for better", row.get("path"))
    return float(score)


@dataclass(frozen=True)
class Example(ExampleRow):
    motion: Motion

    @cached_property
    def main_swing(self) -> Array:
        return main_swing(self.motion)

    def stored(self) -> dict[str, Any]:
        """The skeleton and its verdict as plain values, with nothing that names the file or the person."""
        skeleton = self.motion.sequence
        per_joint = {name: getattr(skeleton, name) for name in ("positions", "confidence", "uncertainty")}
        return {
            **{name: values.astype(np.float32) for name, values in per_joint.items() if values is not None},
            **{name: getattr(skeleton, name) for name in ("times", "joints", "timed", "metric")},
            **{name: getattr(self, name) for name in ("person", "correct", "score")},
        }


def stored_examples(exercises: Mapping[str, Sequence[Mapping[str, Any]]]) -> SequenceDataset:
    """The data set of each exercise's `Example.stored` values."""
    stored = [(name, each) for name, examples in exercises.items() for each in examples]
    skeletons = [
        SkeletonSequence(
            each["positions"],
            each["joints"],
            times=each["times"],
            confidence=each.get("confidence"),
            units="m" if each["metric"] else "none",
            up="y",
            handed="right",
            timed=each["timed"],
        ).replace(uncertainty=each.get("uncertainty"))
        for _, each in stored
    ]
    return SequenceDataset.from_sequences(
        skeletons,
        exercise=[name for name, _ in stored],
        subject=[each["person"] for _, each in stored],
        label=[{True: "correct", False: "incorrect"}.get(each["correct"]) for _, each in stored],
        score=[each["score"] for _, each in stored],
    )


def each_exercise(
    work: Callable[[list[Example]], Result],
    dataset: SequenceDataset,
    rows: Sequence[ExampleRow],
    on_error: OnError | None = None,
) -> Iterator[Result]:
    """`work` of the examples of each exercise. Only those are in memory, and exercises may run side by side.

    With `on_error`, recordings that cannot be used go there and are left out.
    """
    groups = defaultdict(list)
    for row in rows:
        groups[row.exercise].append(row)
    jobs = [(group, dataset[[row.place for row in group]]) for group in groups.values()]
    seconds = _SECONDS_A_RECORDING * min(map(len, groups.values()), default=0)
    done = parallel_map(partial(_read_and_work, work), jobs, len(jobs), lambda outcome: bool(outcome[1]), seconds)
    for name, (result, unread) in zip(groups, done, strict=True):
        for error in unread:
            if on_error is None:
                raise error
            on_error(error)
        if isinstance(result, InputError):
            raise InputError(f"{name}: {result.reason}", result.path) if len(jobs) > 1 else result
        if result is not None:
            yield result


@one_blas_thread()
def _read_and_work(
    work: Callable[[list[Example]], Result], job: tuple[list[ExampleRow], SequenceDataset]
) -> tuple[Result | InputError | None, list[InputError]]:
    rows, recordings = job
    motions = list(try_each(_performer, recordings, keep=False))
    examples = [Example(**vars(e), motion=m) for e, m in zip(rows, motions, strict=True) if isinstance(m, Motion)]
    unread = [error for error in motions if isinstance(error, InputError)]
    return outcome_of(work, examples) if examples else None, unread


def _performer(recording: Any) -> Motion:
    """The main person, unless they only watch someone else."""
    main = Motion.of(recording)
    for motion in chain([main], map(Motion.of, recording.others)) if recording.others else ():
        if moves(np.ptp(np.percentile(motion.whole_pose, [10, 90], axis=0), axis=0), _LEAST_PERFORMANCE):
            return motion
    return main
