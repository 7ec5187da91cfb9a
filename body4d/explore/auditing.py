"""Checking a data set for faults that spoil training or flatter a score."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from body4d.explore.encoder import as_dataset, each_usable, vector_of
from body4d.learning.duplicates import first_alike
from body4d.learning.splits import person_codes
from body4d.skeleton.body import RATE
from body4d.summaries import skeleton_quality
from sensors.anatomy.proportions import middle, stature
from sensors.core.arrays import Array, lengths
from sensors.core.dataset import SequenceDataset
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

# A measure of tracking is out of line above this floor, and at this many times the data set's median.
_BAD_TRACKING = {
    "missing": (0.25, "of the joints are missing"),
    "bone_variation": (0.15, "of variation in its bones' lengths"),
}
_OUT_OF_LINE = 2.5
# Body heights a second.
_FASTEST = 15
_PENALTY = 0.3


class Finding(NamedTuple):
    """One fault of a data set.

    Attributes:
        path: the recording.
        kind: `label`, `duplicate`, `split`, `tracking` or `unreadable`.
        reason: what was found, in plain words.
    """

    path: str
    kind: str
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Reportable):
    """What is wrong with a data set. Its page plays the first of the clips concerned.

    Attributes:
        clips: the rows that could be read.
        findings: the doubtful labels, the most doubtful first, and then the other faults.
        rows: the row of `clips` that each finding is about. The unreadable ones come last, and have none.
    """

    _reporter = "body4d.reports.explore.audit"

    clips: SequenceDataset
    findings: list[Finding]
    rows: list[int]


def audit(clips: Any) -> Audit:
    """Look for likely wrong labels, duplicates, people on both sides of a split, and badly tracked clips.

    Args:
        clips: skeletons, as a data set or a list. Its `label`, `subject` and `split` columns are checked.

    Returns:
        The findings. A doubtful label is one that a classifier fitted to the other clips disagrees with.
    """
    everything, errors = as_dataset(clips), list[InputError]()
    found = dict(each_usable(_measured, everything, errors.append))
    dataset, vectors = everything[list(found)], np.array([vector for vector, _ in found.values()])
    findings = [
        *_doubtful_labels(dataset, vectors),
        *_duplicates(dataset, vectors),
        *_people_on_both_sides(dataset),
        *_bad_tracking(dataset, [quality for _, quality in found.values()]),
    ]
    named = [
        Finding(str(dataset.rows[place]["path"]), kind, _when(dataset.rows[place]) + why)
        for place, kind, why in findings
    ]
    unreadable = [Finding(error.path or "", "unreadable", error.reason) for error in errors]
    return Audit(dataset, named + unreadable, [place for place, _, _ in findings])


_Found = Iterator[tuple[int, str, str]]


def _measured(sequence: Any) -> tuple[Array, dict[str, Any]]:
    vector = vector_of(sequence)
    return vector, skeleton_quality(sequence) | {"missing": 1 - sequence.seen.mean(), "leap": _leap(sequence)}


def _leap(sequence: Any) -> float | None:
    """The first time at which the hips move faster than anyone's can."""
    hips, height = middle(sequence.positions, sequence.layout, "hip"), stature(sequence.positions, sequence.layout)
    if hips is None or not height:
        return None
    steps = lengths(np.diff(hips, axis=0)) / np.maximum(np.diff(sequence.times), 1 / RATE)
    return next(iter(sequence.times[1:][steps > _FASTEST * height]), None)


def _when(row: Any) -> str:
    return "" if row.get("start") is None else f"from {row['start']:g} s, "


def _doubtful_labels(dataset: SequenceDataset, vectors: Array) -> _Found:
    """By the leave-one-out predictions of a ridge regression, which have a closed form."""
    labelled = np.flatnonzero([row.get("label") is not None for row in dataset.rows])
    labels = np.array([str(dataset.rows[place]["label"]) for place in labelled.tolist()])
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        return
    features, targets = np.c_[vectors[labelled], np.ones(len(labelled))], np.eye(len(classes))[codes]
    solved = np.linalg.solve(features.T @ features + _PENALTY * np.eye(features.shape[1]), features.T)
    leverage = np.einsum("nf,fn->n", features, solved)[:, None]
    scores = (features @ (solved @ targets) - leverage * targets) / (1 - leverage)
    own = scores[np.arange(len(codes)), codes]
    doubt = scores.max(axis=1) - 2 * np.maximum(own, 0)
    for place in np.argsort(-doubt)[: np.count_nonzero(doubt > 0)]:
        if counts[codes[place]] > 2:
            other = classes[scores[place].argmax()]
            yield int(labelled[place]), "label", f"is labelled {classes[codes[place]]}, but moves more like {other}"


def _duplicates(dataset: SequenceDataset, vectors: Array) -> _Found:
    firsts = first_alike(vectors)
    for place in np.flatnonzero(firsts < np.arange(len(firsts))).tolist():
        row, first = dataset.rows[place], dataset.rows[firsts[place]]
        differing = [name for name in ("label", "subject", "split") if row.get(name) != first.get(name)]
        but = f", but has another {' and '.join(differing)}" if differing else ""
        yield place, "duplicate", f"is a copy of {first['path']}{but}"


def _people_on_both_sides(dataset: SequenceDataset) -> _Found:
    if (people := person_codes(dataset)) is None or "split" not in dataset.columns:
        return
    tested = dataset.column("split") == "test"
    for person in np.intersect1d(people[tested], people[~tested]):
        place = int(np.argmax(tested & (people == person)))
        if (subject := dataset.rows[place].get("subject")) is not None:
            yield place, "split", f"{subject} is in both training and test, so the score can be too high for new people"


def _bad_tracking(dataset: SequenceDataset, qualities: list[dict[str, Any]]) -> _Found:
    for name, (floor, words) in _BAD_TRACKING.items():
        values = np.array([quality.get(name) or 0 for quality in qualities])
        for place in np.flatnonzero(values > max(floor, _OUT_OF_LINE * np.median(values))).tolist():
            yield place, "tracking", f"is badly tracked: {values[place]:.0%} {words}"
    for place, quality in enumerate(qualities):
        if quality["leap"] is not None:
            yield place, "tracking", f"leaps at {quality['leap']:.1f} s, as when a tracker loses the person"
