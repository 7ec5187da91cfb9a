"""What is known of each recording that a scorer learns from."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from body4d.learning.splits import person_codes
from body4d.rehab.motion import Motion
from body4d.rehab.pattern import moves
from sensors.dataset import Row, SequenceDataset
from sensors.datasets import find_public
from sensors.errors import InputError, blaming
from sensors.files import PathLike, visible_entries
from sensors.formats import MANIFEST, is_recording
from sensors.formats.manifest import read_manifest
from sensors.loading import load, load_dataset

DEFAULT_EXERCISE = "exercise"
_LEAST_PERFORMANCE = 0.25
_CORRECT = {"correct", "good", "ok", "reference", "references", "true", "yes", "1", "1.0", "pass"}
_INCORRECT = {"incorrect", "bad", "wrong", "faulty", "poor", "false", "no", "0", "0.0", "fail"}
_EXERCISE_AND_VERDICT = re.compile(
    r"(?:(?P<before>.+?)[ _-]+)?(?P<verdict>(?:in)?correct|wrong)(?:[ _-].*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Example:
    """A recording. Where people are unknown, each recording is its own `person`."""

    motion: Motion
    path: str
    exercise: str
    person: int
    correct: bool | None
    score: float | None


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
    return SequenceDataset(rows, X.read, X.name, X.protocol)


def read_examples(
    dataset: SequenceDataset, on_error: Callable[[InputError], None] | None = None
) -> tuple[list[Example], list[int]]:
    """The examples and their rows. With `on_error`, recordings that cannot be used go there and are left out.

    A `label` says whether the exercise is done correctly, or names the exercise, or both (`squat_incorrect`).
    """
    verdicts, names = _verdicts(dataset.rows)
    people = person_codes(dataset)
    if people is None:
        people = np.unique([str(row.get("path")) for row in dataset.rows], return_inverse=True)[1]
    examples, places = [], []
    for place, row in enumerate(dataset.rows):
        try:
            with blaming(row.get("path")):
                score, motion = _score(row), _performer(dataset[place])
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        examples.append(Example(motion, str(row.get("path")), names[place], int(people[place]), verdicts[place], score))
        places.append(place)
    if not examples:
        raise InputError("there is no recording to learn from; give at least one good one", dataset.name)
    return examples, places


def _performer(recording: Any) -> Motion:
    """The main person, unless they only watch someone else."""
    main = Motion.of(recording)
    for motion in chain([main], map(Motion.of, recording.others)) if recording.others else ():
        if moves(np.ptp(np.percentile(motion.whole_pose, [10, 90], axis=0), axis=0), _LEAST_PERFORMANCE):
            return motion
    return main


def only_correct(examples: Sequence[Example]) -> list[Example]:
    """The examples that are labelled correct, without any scores."""
    if not (correct := [replace(example, score=None) for example in examples if example.correct]):
        raise InputError("no recording is labelled correct; add a `label` column, or leave out --correct-only")
    return correct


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
        raise InputError(f"has the score {score:g}; give scores from 0 to 100, higher for better")
    return float(score)


def load_examples(path: PathLike, **options: Any) -> SequenceDataset:
    """What `load_dataset` opens, and also one recording or a plain folder of them."""
    location = Path(path)
    with blaming(path):
        if location.is_dir() and not is_recording(location):
            entries = visible_entries(location)
            sorted_out = any(e.name.lower() == MANIFEST or (e.is_dir() and not is_recording(e)) for e in entries)
            listed = sorted_out or options.get("pattern") or find_public(location)
            files = [] if listed else [str(entry) for entry in entries if is_recording(entry)]
        else:
            is_table = location.suffix.lower() in (".csv", ".tsv", ".txt")
            files = [] if is_table and read_manifest(location) is not None else [os.fspath(path)]
    if not files:
        return load_dataset(path, **options)
    return SequenceDataset([{"path": f} for f in files], lambda row: load(row["path"], **options), os.fspath(path))
