"""Measuring how well a modality tells people apart, and keeps strangers out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from body4d.learning.identity.matcher import UNCALIBRATED, Matcher, subset
from body4d.learning.identity.metrics import Trials
from body4d.learning.identity.modality import Comparison, Modality, ReusedTemplate, Template, person_key
from body4d.learning.identity.splits import gallery_splits, recording_codes
from body4d.learning.identity.templates import Refusal, make_templates
from body4d.learning.metrics import share_interval
from body4d.learning.splits import Splits
from body4d.temporal.estimator import clone
from sensors._runtime.workers import parallel_map
from sensors.core.arrays import Array
from sensors.core.dataset import Fold, OnError, SequenceDataset
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

_STRANGER_GROUPS, _MANY_PROBES = 5, 100


@dataclass(frozen=True)
class OpenSet:
    """Searches in galleries from which a fifth of the people were left out. Margins are scores less the threshold.

    Attributes:
        known: the margin of each search for someone enrolled; minus infinity if another person came first.
        strangers: the margin of the best candidate in each search for someone who is not.
    """

    known: Array
    strangers: Array
    calibrated: bool

    @property
    def true_accepts(self) -> float:
        return float(np.mean(self.known > 0))

    @property
    def false_accepts(self) -> float:
        return float(np.mean(self.strangers > 0))


@dataclass(frozen=True)
class IdentityEvaluation(Reportable):
    """The searches of every fold.

    Attributes:
        probes: the rows that were searched for, in the order of the trials.
        answers: who came first in each search; None for a probe that could not be compared.
        cues: the same searches by each cue alone.
    """

    _reporter = "body4d.reports.identity"

    splits: Splits
    people: int
    probes: SequenceDataset
    answers: list[str | None]
    trials: Trials
    cues: dict[str, Trials]
    open_set: OpenSet | None
    warnings: tuple[str, ...]

    @property
    def interval(self) -> tuple[float, float]:
        """95% limits of rank-1, with people as the unit of sampling."""
        return share_interval(self.trials.ranks == 1, self.probes.column("subject").astype(str))

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, with every share from 0 to 1."""
        searches = self.open_set
        return self.trials.summary() | {
            "interval": self.interval,
            "cmc": self.trials.cmc(self.people).tolist(),
            "protocol": self.splits.protocol,
            "folds": len(self.splits.folds),
            "people": self.people,
            "probes": len(self.probes),
            "cues": {name: trials.summary() for name, trials in self.cues.items()},
            "true_accepts": searches and searches.true_accepts,
            "false_accepts": searches and searches.false_accepts,
            "warnings": self.warnings,
        }


def evaluate_identity(
    modality: Modality,
    dataset: SequenceDataset,
    protocol: str = "recording",
    method: str = "default",
    *,
    templates: Sequence[Template] | None = None,
    open_set: bool = True,
    on_error: OnError | None = None,
) -> IdentityEvaluation:
    """Enrol part of a data set and search for the rest. See `gallery_splits` for protocols.

    A recording that the modality refuses counts as a miss. One that cannot be read goes to `on_error`, if that is
    given, and is left out. `templates`, one for each row, saves making them again.
    """
    alone = modality.cues(method)
    notes: list[str] = []
    if templates is None:
        dataset, templates, notes = _read(modality, dataset, on_error)
    templates, subjects = list(map(ReusedTemplate, templates)), dataset.column("subject").astype(str)
    _, firsts, people = np.unique(list(map(person_key, subjects)), return_index=True, return_inverse=True)
    splits = gallery_splits(dataset, people, recording_codes(dataset, templates), protocol)
    usable = np.array([bool(template) for template in templates])
    folds = [(gallery[usable[gallery]], probes) for gallery, probes in splits.folds]

    if any(len(np.unique(people[gallery])) < 2 for gallery, _ in folds):
        raise InputError("too few of its recordings could be used; " + " ".join(notes), dataset.name)

    scored = list(parallel_map(partial(_score_fold, modality, method, templates, people), folds, len(folds)))
    together, *apart = np.concatenate(scored, axis=1)
    probes = np.concatenate([rows for _, rows in folds])
    cues = {name: Trials.of(scores, people[probes]) for name, scores in zip(alone, apart, strict=True)}
    strangers = _open_set(modality, method, templates, people, folds) if open_set else None
    notes += [UNCALIBRATED] if strangers and not strangers.calibrated else []
    return IdentityEvaluation(
        splits,
        len(firsts),
        dataset[probes],
        [str(subjects[firsts[row.argmax()]]) if np.isfinite(row.max()) else None for row in together],
        Trials.of(together, people[probes]),
        {name: cue for name, cue in cues.items() if np.isfinite(cue.ranks).any()},
        strangers,
        (*splits.warnings, *notes),
    )


def _read(
    modality: Modality, dataset: SequenceDataset, on_error: OnError | None
) -> tuple[SequenceDataset, list[Template], list[str]]:
    """The rows that can be read, their templates, which are empty where refused, and a note of the refusals."""
    named = dataset[np.array([subject is not None for subject in dataset.column("subject")], dtype=bool)]
    kept, refusals = [], []
    templates: list[Template] = []
    for place, outcome in enumerate(make_templates(modality.template, named)):
        if isinstance(outcome, InputError):
            if on_error is None:
                raise outcome
            on_error(outcome)
            continue
        kept.append(place)
        templates.append({} if isinstance(outcome, Refusal) else outcome)
        refusals += [outcome.error] if isinstance(outcome, Refusal) else []
    if not any(templates):
        raise refusals[0] if refusals else InputError("none of its recordings could be read", dataset.name)
    notes = [f"{len(refusals)} recordings gave no template and count as misses, such as {e}." for e in refusals[:1]]
    if nameless := len(dataset) - len(named):
        notes.append(f"Left out {nameless} rows that have no subject.")
    return named[kept], templates, notes


def _score_fold(modality: Modality, method: str, templates: Sequence[Template], people: Array, fold: Fold) -> Array:
    """(1 + cues, probes, people): the scores of all cues together, and of each alone."""
    enrolled, codes, known = subset(templates, people, fold[0])
    judges: list[Matcher | Comparison] = [Matcher.of(modality, method).fit(enrolled, codes)]
    judges += [clone(comparison).fit(enrolled, codes) for comparison in modality.cues(method).values()]
    scores = np.full((len(judges), len(fold[1]), people.max() + 1), -np.inf)
    scores[..., known] = [judge.scores([templates[place] for place in fold[1]]) for judge in judges]
    return scores


def _open_set(
    modality: Modality, method: str, templates: Sequence[Template], people: Array, folds: list[Fold]
) -> OpenSet | None:
    groups = (np.random.default_rng(0).permutation(people.max() + 1) % _STRANGER_GROUPS)[people]
    every_probe = np.concatenate([probes for _, probes in folds])
    turns = [
        [*(rows[groups[rows] != turn] for rows in folds[turn % len(folds)]), every_probe[groups[every_probe] == turn]]
        for turn in range(_STRANGER_GROUPS)
    ]
    if len(folds) == 1 and len(every_probe) >= _MANY_PROBES:
        # Each is searched for in one of the galleries that hold their person, since the others would answer alike.
        for turn, rows in enumerate(turns):
            rows[1] = rows[1][(groups[rows[1]] + 1 + rows[1] % (_STRANGER_GROUPS - 1)) % _STRANGER_GROUPS == turn]
    if not (turns := [rows for rows in turns if all(map(len, rows))]):
        return None
    searches = parallel_map(partial(_search, modality, method, templates, people), turns, len(turns))
    known, strangers = zip(*searches, strict=True)
    return OpenSet(np.concatenate(known), np.concatenate(strangers), modality.calibration(method) is not None)


def _search(
    modality: Modality, method: str, templates: Sequence[Template], people: Array, rows: list[Array]
) -> tuple[Array, Array]:
    """The margins of `OpenSet` for the rows of one gallery, of its people's probes and of strangers."""
    gallery, probes, outsiders = rows
    enrolled, codes, names = subset(templates, people, gallery)
    matcher = Matcher.of(modality, method).fit(enrolled, codes)
    scores = matcher.scores([templates[place] for place in (*probes, *outsiders)])
    margins = scores.max(axis=1)
    right = names[scores[: len(probes)].argmax(axis=1)] == people[probes]
    return np.where(right, margins[: len(probes)], -np.inf), margins[len(probes) :]
