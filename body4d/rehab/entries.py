"""What a data set's table says of each recording: the exercise, the person, and how well it is done."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from body4d.learning.splits import person_codes
from sensors.dataset import Row, SequenceDataset
from sensors.errors import InputError
from sensors.files import PathLike
from sensors.loading import load_recordings

DEFAULT_EXERCISE = "exercise"
_CORRECT = {"correct", "good", "ok", "reference", "references", "true", "yes", "1", "1.0", "pass"}
_INCORRECT = {"incorrect", "bad", "wrong", "faulty", "poor", "false", "no", "0", "0.0", "fail"}
_EXERCISE_AND_VERDICT = re.compile(
    r"(?:(?P<before>.+?)[ _-]+)?(?P<verdict>(?:in)?correct|wrong)(?:[ _-].*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Entry:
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


def entries_of(dataset: SequenceDataset) -> list[Entry]:
    """A `label` says whether the exercise is done correctly, or names the exercise, or both (`squat_incorrect`)."""
    verdicts, names = _verdicts(dataset.rows)
    paths, people = [str(row.get("path")) for row in dataset.rows], person_codes(dataset)
    people = np.unique(paths, return_inverse=True)[1] if people is None else people
    return [
        Entry(place, paths[place], names[place], int(people[place]), verdicts[place], _score(row))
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
