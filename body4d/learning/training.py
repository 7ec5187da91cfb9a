"""Fitting a recogniser's members to more recordings than fit in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from body4d.learning.memory_cache import HELD_BYTES
from body4d.learning.scaling import JoinedViews
from body4d.learning.views import Views
from body4d.temporal.representation import PrototypeClassifier, Representation, balanced_sample
from sensors._runtime.batch import map_each, map_parts, try_each
from sensors._runtime.threads import one_blas_thread, thread_map
from sensors.core.arrays import Array, batches, or_zero
from sensors.core.dataset import OnError, SequenceDataset, part_of
from sensors.core.errors import InputError, error_context

Clip = dict[str, Array]
Levels = dict[str, tuple[Array, float]]
Members = Sequence[tuple[str, Representation]]

# Up to this many clips, the views of all are held. Of more, only those that the usual members take as prototypes.
FEW_CLIPS = 2048


def compute_views(views: Views, names: Sequence[str], sequence: Any) -> Clip:
    with error_context(getattr(sequence, "source", None)):
        return {name: view.astype(np.float32) for name, view in views.compute(sequence, names).items()}


def keep_views(
    views: Views, names: Sequence[str], dataset: SequenceDataset, on_error: OnError | None = None
) -> SequenceDataset:
    """The data set after one pass, which leaves in each row what later passes would have to compute again.

    That is the views of a small data set, as far as a bounded share of memory allows, and the `_extremes` of the
    shown view, by which copies are sought. With `on_error`, rows that cannot be viewed go there and are left out.
    """
    signature, rows, room = views.signature(names), list(dataset.rows), HELD_BYTES
    if signature is None or not is_small(dataset):
        names = []
    places = np.flatnonzero([not _has_views(row, signature, names) for row in rows])
    keep, outcomes = np.ones(len(rows), bool), try_each(partial(_viewed, views, names), dataset[places])
    for place, outcome in zip(places.tolist(), outcomes, strict=True):
        if not isinstance(outcome, InputError):
            clip, extremes = outcome
            room -= sum(view.nbytes for view in clip.values())
            held = {"_views": (signature, clip)} if clip and room >= 0 else {}
            rows[place] = {**rows[place], "_extremes": extremes, **held}
        elif on_error:
            keep[place] = False
            on_error(outcome)
    return replace(dataset, rows=rows)[keep]


def is_small(dataset: SequenceDataset) -> bool:
    return len(dataset) <= FEW_CLIPS and all("_sequence" in row for row in dataset.rows)


def _viewed(views: Views, names: Sequence[str], sequence: Any) -> tuple[Clip, Array | None]:
    clip: Clip = {}
    # A view that is wrongly named is no fault of the recording, and training will say so once.
    with suppress(InputError):
        clip = compute_views(views, names, sequence) if names else {}
    shown = (clip or compute_views(views, [views.shown] if views.shown else [], sequence)).get(views.shown or "")
    return clip, None if shown is None else or_zero(np.concatenate([shown.min(axis=0), shown.max(axis=0)]))


def _has_views(row: Mapping[str, Any], signature: Any, names: Sequence[str]) -> bool:
    return "_views" in row and row["_views"][0] == signature and row["_views"][1].keys() >= set(names)


def views_of(views: Views, names: Sequence[str], X: Sequence[Any]) -> list[Clip]:
    """The views of each recording. Those from `keep_views` serve if they were made as these would be."""
    signature, rows = views.signature(names), X.rows if isinstance(X, SequenceDataset) else ()
    clips = {place: row["_views"][1] for place, row in enumerate(rows) if _has_views(row, signature, names)}
    missing = np.array([place for place in range(len(X)) if place not in clips], dtype=int)
    computed = map_each(partial(compute_views, views, names), part_of(X, missing)) if len(missing) else []
    clips.update(zip(missing.tolist(), computed, strict=True))
    return [clips[place] for place in range(len(X))]


def view_names(members: Members) -> list[str]:
    return list(dict.fromkeys(name for view, _ in members for name in view.split("+")))


@dataclass(frozen=True)
class Clips(Sequence[Clip]):
    """The views of training recordings. A bounded number are held, and the others are computed when asked for."""

    recordings: Sequence[Any]
    compute: Callable[[Any], Clip]
    held: dict[int, Clip]

    @classmethod
    def of(cls, X: Sequence[Any], views: Views, names: Sequence[str], codes: Array) -> "Clips":
        places = np.arange(len(X)) if len(X) <= FEW_CLIPS else balanced_sample(codes, FEW_CLIPS // 2)
        held = dict(zip(places.tolist(), views_of(views, names, part_of(X, places)), strict=True))
        return cls(X, partial(compute_views, views, names), held)

    def __len__(self) -> int:
        return len(self.recordings)

    def __getitem__(self, place: Any) -> Any:
        return self.held.get(place) or self.compute(self.recordings[place])

    def __iter__(self) -> Iterator[Clip]:
        if len(self.held) == len(self):
            return iter(self.held.values())
        parts = [[places] for places in batches(len(self))]
        return (
            clip
            for part in map_parts(partial(map_each, self.compute, keep=False), self.recordings, parts, False)
            for clip in part
        )


def learn(
    members: Members,
    views: Views,
    clips: Clips,
    levels: Levels,
    codes: Array,
    groups: Array | None,
    weights: Array | None = None,
) -> Array:
    """Fit the members, and return their (members, clips, classes) held-out scores."""
    if len(clips.held) == len(clips):
        return np.array(
            thread_map(lambda m: m[1].learn(JoinedViews(clips, m[0], levels), codes, groups, weights), members)
        )
    bounded = [(view, method) for view, method in members if isinstance(method, PrototypeClassifier)]
    scores = iter(_learn_together(bounded, views, clips, levels, codes, groups, weights))
    held_out = np.empty((len(members), len(codes), codes.max() + 1), dtype=np.float32)
    for place, (view, method) in enumerate(members):
        if isinstance(method, PrototypeClassifier):
            held_out[place] = next(scores)
        else:
            own = replace(clips, compute=partial(compute_views, views, view.split("+")))
            held_out[place] = method.learn(JoinedViews(own, view, levels), codes, groups, weights)
    return held_out


def _learn_together(
    members: Sequence[tuple[str, PrototypeClassifier]],
    views: Views,
    clips: Clips,
    levels: Levels,
    codes: Array,
    groups: Array | None,
    weights: Array | None,
) -> Iterator[Array]:
    """One pass over the recordings serves all members, and workers send back only similarities."""
    ridges = thread_map(lambda m: m[1].begin(JoinedViews(clips, m[0], levels), codes, groups, weights), members)
    missing = np.flatnonzero(np.any([ridge.missing for ridge in ridges], axis=0))
    # A batch from one fold adds to the sums of only that fold.
    missing = missing[np.argsort(ridges[0].folds[missing], kind="stable")]
    parts = [[missing[places]] for places in batches(len(missing))]
    results = map_parts(partial(_features, members, views, levels), clips.recordings, parts)
    with one_blas_thread():
        for (places,), features in zip(parts, results, strict=True):
            for ridge, own in zip(ridges, features, strict=True):
                ridge.add(places, own)
    for _, method in members:
        yield method.finish(ridges.pop(0))


def _features(
    members: Sequence[tuple[str, PrototypeClassifier]], views: Views, levels: Levels, part: Sequence[Any]
) -> list[Array]:
    clips = [compute_views(views, view_names(members), sequence) for sequence in part]
    return thread_map(lambda m: m[1].features(JoinedViews(clips, m[0], levels)), members)
