"""Honest ways to split a data set into training and test."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sensors.core.arrays import Array
from sensors.core.dataset import Fold, SequenceDataset
from sensors.core.errors import InputError

PROTOCOLS = ("auto", "official", "split", "subject", "loso", "recording")
_FOLDS = 5
_MOST_LEFT_OUT_SINGLY = 10
_MOST_NAMED = 5


@dataclass(frozen=True)
class Splits:
    """(training, test) row indices for each fold, what they are in words, and anything that limits their worth.

    They are `checked` once `without_leaks` has taken the copies of test rows out of training. An `official` split
    stays as it was published, so that scores can be compared, and `leaked` lists its test rows that have such a copy.
    """

    protocol: str
    folds: list[Fold]
    warnings: tuple[str, ...] = ()
    checked: bool = False
    official: bool = False
    leaked: tuple[int, ...] = ()


def person_codes(dataset: SequenceDataset) -> Array | None:
    """A number for each row's person; `P01` and `p01` are one. Rows with no subject count as one more person."""
    if (subjects := dataset.subjects) is None:
        return None
    names = ["" if subject is None else str(subject).casefold().lstrip("0") or "0" for subject in subjects]
    return np.unique(names, return_inverse=True)[1]


def make_splits(
    dataset: SequenceDataset, protocol: str | Iterable[Fold] = "auto", folds: int | None = None, seed: int = 0
) -> Splits:
    """Split by one of `PROTOCOLS`, hold out each value of the column that `protocol` names, or take given folds.

    `auto` takes the first that applies: the data set's official protocol; a `split` column that keeps people
    apart; folds of people; folds of recordings.
    """
    people, name = person_codes(dataset), protocol.lower() if isinstance(protocol, str) else "given"
    several = people is not None and people.max() > 0
    notes: list[str] = []
    if name == "auto":
        name = "subject" if several else "recording"
        if dataset.protocol and not folds:
            name = "official"
        elif _has_split(dataset) and not folds:
            if several and _shares_people(people, _by_split(dataset)[1]):
                notes.append("The split column has people on both sides, so it was not used; --protocol split uses it.")
            else:
                name = "split"
    if name in ("subject", "loso") and not several:
        raise InputError(f"the {name} protocol needs a subject column with at least two people", dataset.name)
    if folds and name not in ("subject", "recording"):
        raise InputError(f"the {name} protocol has its own folds; leave out the number of folds", dataset.name)
    description, pairs = _split(dataset, name, folds, seed) if isinstance(protocol, str) else _given(dataset, protocol)
    pairs = [(train, test) for train, test in pairs if len(train) and len(test)]
    if not pairs:
        raise InputError(
            f"the {name} protocol leaves nothing to train or test on; add data or choose another", dataset.name
        )

    if people is None:
        notes.append(
            "There are no subjects to go by, so one person may be in both training and test, and the score can be "
            "too high for new people. Add a subject column to a manifest, or give a --pattern such as '{subject}_*'."
        )
    elif not several:
        notes.append("All recordings are of one subject, so the score says nothing about other people.")
    elif name != "official" and _shares_people(people, pairs):
        notes.append("Some people are in both training and test, so the score can be too high for new people.")
    elif unknown := sum(row.get("subject") is None for row in dataset.rows):
        notes.append(f"{unknown} rows have no subject, and were kept together as one more person.")
    return Splits(description, pairs, (*notes, *_class_warnings(dataset, pairs)), official=name == "official")


def _class_warnings(dataset: SequenceDataset, folds: list[Fold]) -> list[str]:
    if "label" not in dataset.columns:
        return []
    labels = dataset.labels.astype(str)
    unseen = sorted({label for train, test in folds for label in set(labels[test]) - set(labels[train])})
    if unseen:
        named = ", ".join(unseen[:_MOST_NAMED]) + (" and more" if len(unseen) > _MOST_NAMED else "")
        return [f"Some folds test a class that they have no example of ({named}); record it with more people."]
    one_class = len(set(labels)) == 1 and "start" not in dataset.columns
    return ["There is only one class, so no answer can be wrong."] if one_class else []


def _split(dataset: SequenceDataset, name: str, folds: int | None, seed: int) -> tuple[str, list[Fold]]:
    if name == "official":
        if dataset.protocol is None:
            raise InputError("has no official protocol; leave out --protocol", dataset.name)
        values = dataset.column(dataset.protocol.column)
        return dataset.protocol.description, _holding_out([np.isin(values, tests) for tests in dataset.protocol.tests])
    if name == "split":
        return _by_split(dataset)
    if name in ("subject", "loso") and (people := person_codes(dataset)) is not None:
        count = int(people.max()) + 1
        wanted = count if name == "loso" else min(count, folds or (count if count <= _MOST_LEFT_OUT_SINGLY else _FOLDS))
        text = f"leave one subject out ({count} people)" if wanted == count else f"{wanted} folds of {count} people"
        return text, _deal(dataset, people, wanted, seed)
    if name == "recording":
        recordings = np.unique(dataset.column("path").astype(str), return_inverse=True)[1]
        wanted = min(folds or _FOLDS, int(recordings.max()) + 1)
        return f"{wanted} folds of recordings, not of people", _deal(dataset, recordings, wanted, seed)
    if name := next((column for column in dataset.columns if _letters(column) == _letters(name)), ""):
        values = dataset.column(name).astype(str)
        held = sorted({str(row[name]) for row in dataset.rows if row.get(name) is not None})
        if held == ["test", "train"]:
            return f"the {name} column: test rows against the rest", _holding_out([values == "test"])
        return f"leave one {name} out", _holding_out([values == value for value in held])
    raise InputError(
        f"unknown protocol; choose from {', '.join(PROTOCOLS)}, or name one of the columns {', '.join(dataset.columns)}"
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _given(dataset: SequenceDataset, folds: Iterable[Fold]) -> tuple[str, list[Fold]]:
    places = np.arange(len(dataset))
    pairs = [(places[train], places[test]) for train, test in folds]
    if any(np.isin(test, train).any() for train, test in pairs):
        raise InputError("a fold tests rows that it also trains on; keep them apart", dataset.name)
    return f"{len(pairs)} given folds", pairs


def _has_split(dataset: SequenceDataset) -> bool:
    return 0 < sum(row.get("split") == "test" for row in dataset.rows) < len(dataset)


def _by_split(dataset: SequenceDataset) -> tuple[str, list[Fold]]:
    return "the split column: test rows against the rest", _holding_out([dataset.column("split") == "test"])


def _holding_out(masks: list[Array]) -> list[Fold]:
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def _deal(dataset: SequenceDataset, groups: Array, folds: int, seed: int) -> list[Fold]:
    """Deal whole groups out in turn. They are sorted by label first, so that each class is spread over the folds."""
    labels = dataset.labels.astype(str) if "label" in dataset.columns else np.zeros(len(dataset))
    order = np.random.default_rng(seed).permutation(groups.max() + 1)
    least_label = np.full(len(order), len(dataset))
    np.minimum.at(least_label, groups, np.unique(labels, return_inverse=True)[1])
    fold_of = np.empty_like(order)
    fold_of[order[np.argsort(least_label[order], kind="stable")]] = np.arange(len(order)) % folds
    return _holding_out([fold_of[groups] == fold for fold in range(folds)])


def _shares_people(people: Array | None, folds: list[Fold]) -> bool:
    return people is not None and any(np.isin(people[test], people[train]).any() for train, test in folds)
