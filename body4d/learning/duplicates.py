"""Finding copies of a recording, and keeping them from being in both training and test."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from body4d.learning.splits import Splits
from sensors._runtime.batch import try_each
from sensors._runtime.content_keys import content_key
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array
from sensors.core.dataset import SequenceDataset
from sensors.core.errors import InputError

# Named and not imported, since the encoder knows of bodies and stands on this package.
_ENCODER = "body4d.explore.encoder:vector_of"
# Vectors have a length of 1. Two takes by one person lie at least 0.1 apart.
_SAME_CLIP = 0.03
# Body heights by which the extremes of a copy may differ, as a root mean square, along so many principal axes.
_SAME_REACH, _AXES = 0.004, 24
_BLOCK = 512


def without_leaks(splits: Splits, dataset: SequenceDataset) -> Splits:
    """The splits, with no fold training on a copy of a row that it tests, unless they are official."""
    if splits.checked:
        return splits
    firsts = first_copies(dataset)
    if splits.official:
        leaked = [row for train, test in splits.folds for row in test[np.isin(firsts[test], firsts[train])].tolist()]
        return replace(splits, checked=True, leaked=tuple(leaked))
    folds = [(train[~np.isin(firsts[train], firsts[test])], test) for train, test in splits.folds]
    warnings = splits.warnings
    if len(copies := np.flatnonzero(firsts != np.arange(len(firsts)))):
        copy, first = (dataset.rows[place]["path"] for place in (copies[0], firsts[copies[0]]))
        if not (folds := [(train, test) for train, test in folds if len(train)]):
            reason = f"its recordings are copies of each other, as {copy} is of {first}, so nothing new can be tested"
            raise InputError(f"{reason}; record more takes", dataset.name)
        count = "1 recording is a duplicate" if len(copies) == 1 else f"{len(copies)} recordings are duplicates"
        warnings += (f"{count}. No fold trained on a copy of what it tests. `body4d audit` lists copies of bodies.",)
    return replace(splits, folds=folds, warnings=warnings, checked=True)


def first_copies(dataset: SequenceDataset) -> Array:
    """For each row, the first row that holds the same recording. A body may differ by rounding, format and joints."""
    firsts, vectors, seen = np.arange(len(dataset)), {}, dict[str, int]()
    suspects = _suspects(dataset)
    with one_blas_thread():
        for place, mark in zip(suspects.tolist(), try_each(_fingerprint, dataset[suspects], keep=False), strict=True):
            if isinstance(mark, np.ndarray):
                vectors[place] = mark
            elif isinstance(mark, str):
                firsts[place] = seen.setdefault(mark, place)
    if vectors:
        places = np.array(list(vectors))
        firsts[places] = places[first_alike(np.array(list(vectors.values())))]
    return firsts


def _suspects(dataset: SequenceDataset) -> Array:
    """The rows that may be copies. If `keep_views` has seen them, those whose joints reach as far as another's do."""
    from scipy.spatial import KDTree

    extremes: list[Any] = [row.get("_extremes") for row in dataset.rows]
    if any(own is None for own in extremes) or len(set(map(len, extremes))) != 1:
        return np.arange(len(dataset))
    points = np.array(extremes)
    points = (points - points.mean(axis=0)) / np.sqrt(points.shape[1])
    # A projection brings no two rows further apart, and a tree is quick only in few dimensions.
    points = points @ np.linalg.eigh(points.T @ points)[1][:, -_AXES:]
    return np.flatnonzero(np.isfinite(KDTree(points).query(points, 2, distance_upper_bound=_SAME_REACH)[0][:, 1]))


def first_alike(vectors: Array) -> Array:
    """For each of the motion encoder's vectors, the first that is of the same clip.

    Copies lie close along any axis, so each vector is compared only with its neighbours along the first.
    """
    order = np.argsort(vectors[:, 0])
    firsts, ordered = np.arange(len(vectors)), vectors[order]
    for begin in range(0, len(order), _BLOCK):
        block = ordered[begin : begin + _BLOCK]
        low, high = np.searchsorted(ordered[:, 0], [block[0, 0] - _SAME_CLIP, block[-1, 0] + _SAME_CLIP])
        same = 2 - 2 * block @ ordered[low:high].T < _SAME_CLIP**2
        firsts[order[begin : begin + _BLOCK]] = np.where(same, order[low:high], len(order)).min(axis=1)
    return firsts


def _fingerprint(sequence: Any) -> Array | str | None:
    """The encoder's vector of a body, and a digest of the frames of anything else."""
    if not hasattr(sequence, "times"):
        return content_key(sequence)
    try:
        return resolve_name(_ENCODER)(sequence)
    except InputError:
        return content_key(
            [getattr(sequence, name) for name in sequence._per_frame if name not in ("times", "colours")]
        )
