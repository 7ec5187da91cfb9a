"""Reading the recordings that a scorer learns from, one exercise at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from body4d.learning.resuming import attempts
from body4d.rehab.entries import Entry
from body4d.rehab.motion import Motion
from body4d.rehab.pattern import moves
from body4d.temporal.parallel import Result
from body4d.temporal.workers import on_cluster, spread
from sensors.dataset import OnError, SequenceDataset
from sensors.errors import InputError

_LEAST_PERFORMANCE = 0.25


@dataclass(frozen=True)
class Example(Entry):
    motion: Motion


def each_exercise(
    work: Callable[[list[Example]], Result],
    dataset: SequenceDataset,
    entries: Sequence[Entry],
    on_error: OnError | None = None,
) -> Iterator[Result]:
    """`work` of the examples of each exercise. Only those are in memory, and exercises may run side by side.

    With `on_error`, recordings that cannot be used go there and are left out.
    """
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.exercise].append(entry)
    jobs = [(group, dataset[[entry.place for entry in group]]) for group in groups.values()]
    done = spread(partial(_read_and_work, work), jobs, len(jobs))
    for name, job, (result, unread) in zip(groups, jobs, done, strict=True):
        # A file that another machine cannot read may be there on this one.
        if unread and len(jobs) > 1 and on_cluster():
            result, unread = _read_and_work(work, job)
        for error in unread:
            if on_error is None:
                raise error
            on_error(error)
        if isinstance(result, InputError):
            raise InputError(f"{name}: {result.reason}", result.path) if len(jobs) > 1 else result
        if result is not None:
            yield result


def _read_and_work(
    work: Callable[[list[Example]], Result], job: tuple[list[Entry], SequenceDataset]
) -> tuple[Result | InputError | None, list[InputError]]:
    entries, recordings = job
    motions = list(attempts(_performer, recordings, keep=False))
    examples = [Example(**vars(e), motion=m) for e, m in zip(entries, motions, strict=True) if isinstance(m, Motion)]
    unread = [error for error in motions if isinstance(error, InputError)]
    try:
        return work(examples) if examples else None, unread
    except InputError as error:
        return error, unread


def _performer(recording: Any) -> Motion:
    """The main person, unless they only watch someone else."""
    main = Motion.of(recording)
    for motion in chain([main], map(Motion.of, recording.others)) if recording.others else ():
        if moves(np.ptp(np.percentile(motion.whole_pose, [10, 90], axis=0), axis=0), _LEAST_PERFORMANCE):
            return motion
    return main
