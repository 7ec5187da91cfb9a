"""Many people's walks, pooled into visits and paired with earlier ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple

from body4d.gait.analysis import analyse_gait
from body4d.gait.events.fitted import has_true_scale
from body4d.gait.events.recorded import DETECTED, FILE, PLATES
from body4d.gait.results import GaitAnalysis
from body4d.gait.visits import pool
from sensors._runtime.batch import try_each
from sensors._runtime.files import PathLike
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.dataset import OnError, Row, SequenceDataset
from sensors.core.errors import InputError
from sensors.formats.options import ReadOptions
from sensors.loading import load_recordings
from sensors.tracking.choice import whom
from sensors.tracking.main_person import visits_of

# A smaller number could be inches.
_LEAST_CENTIMETRES = 90
_LEVELS = ("folder", "folder_2", "folder_3", "folder_4")
_OF_ONE_WALK = {"path", "trial", "take", "walk", "start", "end", "height", "note", "notes", "comment", "comments"}
_OF_ONE_WALK |= {"pass", "static", *(option.name for option in fields(ReadOptions))}
_SEVERAL_PASSES = "someone walks through the picture several times; pool the passes only if one person made them all"


class Entry(NamedTuple):
    """A walk or a pooled visit in a study.

    Attributes:
        facts: its columns, such as `subject` and `visit`.
        analysis: its `GaitAnalysis`.
    """

    facts: Mapping[str, Any]
    analysis: GaitAnalysis


def load_study(path: PathLike, **options: Any) -> SequenceDataset:
    """Open the walks of a study. Two levels of subfolders are read as `subject/visit`.

    Args:
        path: one recording, a manifest, or a folder.
        options: the keyword arguments of `load`.

    Returns:
        A data set with a row for each walk.
    """
    study = load_recordings(path, _LEVELS, **options)
    if [level for level in _LEVELS if level in study.columns] != list(_LEVELS[:2]):
        return study
    names = dict(zip(_LEVELS, ("subject", "visit"), strict=False))
    return replace(study, rows=[{names.get(key, key): value for key, value in row.items()} for row in study.rows])


def analyse_study(
    study: SequenceDataset,
    height: float | None = None,
    mode: str = "auto",
    on_error: OnError | None = None,
    **options: Any,
) -> Iterator[Entry]:
    """Analyse each walk of a study, on all cores.

    A recording in which someone walks through the picture several times gives an entry for each `pass`.

    Args:
        study: what `load_study` returned.
        height: in metres, for the rows that have no `height` of their own.
        mode: `auto`, `overground` or `treadmill`.
        on_error: takes the `InputError` of each recording that cannot be used, which is then left out.
        options: `static`, `events` and `reference`, as for `analyse_gait`. A row's own `static` comes first.

    Returns:
        An `Entry` for each walk, in order.
    """
    if len(study) > 1 and str(options.get("events", DETECTED)).lower() not in (DETECTED, FILE, PLATES):
        raise InputError("a table of events belongs to one walk; analyse the walks one at a time")
    alone = [study[place : place + 1] for place in range(len(study))]
    for row, outcome in zip(
        study.rows, try_each(partial(_analyse, height, mode, options), alone, keep=False), strict=True
    ):
        if not isinstance(outcome, InputError):
            facts = {name: value for name, value in row.items() if not name.startswith("_")}
            yield from _numbered(facts, outcome) if len(outcome) > 1 else [Entry(facts, outcome[0])]
        elif on_error:
            on_error(InputError(outcome.reason, outcome.path or row["path"]))
        else:
            raise outcome


def pool_visits(walks: Iterable[Entry]) -> list[Entry]:
    """Pool the walks of each visit: those whose columns agree, apart from `path`, `trial` and the like.

    Args:
        walks: what `analyse_study` gave.

    Returns:
        An entry for each visit.
    """
    groups: dict[frozenset[tuple[str, str]], list[Entry]] = {}
    for walk in walks:
        groups.setdefault(_columns(walk), []).append(walk)
    visits = []
    for group in groups.values():
        facts, pooled = _shared(group[0]), pool([walk.analysis for walk in group])
        named = replace(pooled, source=", ".join(map(str, facts.values())) or pooled.source)
        visits.append(Entry({**facts, "walks": len(group)}, named))
    return visits


def pool_people(walks: Iterable[Entry]) -> list[GaitAnalysis]:
    """One analysis for each person. A walk with no subject or folder counts as a person of its own."""
    groups: dict[tuple[str, ...], list[GaitAnalysis]] = {}
    for walk in walks:
        groups.setdefault(tuple(_person(walk)) or (str(walk.facts.get("path")),), []).append(walk.analysis)
    return [pool(group) for group in groups.values()]


def split_baseline(visits: Sequence[Entry], name: str) -> tuple[list[Entry], list[Entry]]:
    """The entries whose `visit` has this name, and the others."""
    names = [_folded(visit.facts.get("visit") or "") for visit in visits]
    if _folded(name) not in names:
        known = ", ".join(dict.fromkeys(filter(None, names)))
        remedy = f"choose from {known}" if known else "use folders of subject/visit, or a manifest with those columns"
        raise InputError(f"no walk has the visit {name!r}; {remedy}")
    marked = [(visit, own == _folded(name)) for visit, own in zip(visits, names, strict=True)]
    return [visit for visit, first in marked if first], [visit for visit, first in marked if not first]


def earlier_visit(visit: Entry, earlier: Sequence[Entry]) -> Entry | None:
    """The same person's entry that has most columns in common with a visit; None unless there is just one."""
    own = [each for each in earlier if _person(each) == _person(visit)]
    common = [len(_columns(each) & _columns(visit)) for each in own]
    return own[common.index(max(common))] if own and common.count(max(common)) == 1 else None


def stated_height(row: Row) -> float | None:
    """The metres in a row's `height`, which may be in centimetres."""
    try:
        height = float(str(row["height"]).replace(",", ".")) if row.get("height") else None
    except ValueError:
        raise InputError(f"its height {row['height']!r} is no number; give metres, such as 1.72") from None
    return height / 100 if height and height >= _LEAST_CENTIMETRES else height


def _analyse(height: float | None, mode: str, options: Mapping[str, Any], walk: SequenceDataset) -> list[GaitAnalysis]:
    """The passes that show steady walking, or else the main track."""
    # A study lists heights also for walks that need none.
    needed = isinstance(sequence := walk[0], SkeletonSequence) and not has_true_scale(sequence)
    row = walk.rows[0]
    height, options = (stated_height(row) if needed else None) or height, {**options, **_own_static(walk)}
    facts: dict[str, Any] = {
        name: str(row[column]) for name, column in (("person", "subject"), ("date", "date")) if row.get(column)
    }

    def analyse(track: SkeletonSequence, *notes: str | None) -> GaitAnalysis:
        found = analyse_gait(track, height, mode, **options)
        return replace(found, notes=(*found.notes, *filter(None, notes)), **facts)

    def walker() -> GaitAnalysis:
        """The main person, unless they take no stride and someone else does."""
        main = analyse(sequence, whom(sequence))
        for other in () if main.strides else sequence.others:
            note = f"the main person, track {sequence.track}, does not walk, so this is track {other.track}"
            with suppress(InputError):
                if (found := analyse(other, note)).used:
                    return found
        return main

    if row.get("start") is not None or len(visits := visits_of(sequence)) == 1:
        return [walker()]
    passes = []
    for visit in visits:
        with suppress(InputError):
            passes += [found] if (found := analyse(visit)).used else []
    idle = [f"of {len(visits)} tracks in turn, {len(passes)} had a steady stride"] if len(passes) < len(visits) else []
    return [replace(each, notes=(*each.notes, *idle)) for each in passes or [walker()]]


def _own_static(walk: SequenceDataset) -> dict[str, SkeletonSequence]:
    """The static trial that a manifest names beside a walk. A column of that name may hold something else."""
    name = str(walk.rows[0].get("static") or "")
    return {"static": walk.read({"path": name})} if name.lower().endswith((".c3d", ".trc")) else {}


def _numbered(facts: Mapping[str, Any], passes: list[GaitAnalysis]) -> Iterator[Entry]:
    for number, each in enumerate(passes, 1):
        named = replace(each, source=f"{each.source}, pass {number}", notes=(*each.notes, _SEVERAL_PASSES))
        yield Entry({**facts, "pass": number}, named)


def _shared(entry: Entry) -> dict[str, Any]:
    return {
        name: fact for name, fact in entry.facts.items() if fact is not None and name not in {*_OF_ONE_WALK, "walks"}
    }


def _columns(entry: Entry) -> frozenset[tuple[str, str]]:
    return frozenset((name, _folded(fact)) for name, fact in _shared(entry).items())


def _person(entry: Entry) -> list[str]:
    """Where no subject is named, any level of folders may be the person."""
    names = ["subject"] if entry.facts.get("subject") else _LEVELS
    return [_folded(entry.facts[name]) for name in names if entry.facts.get(name)]


def _folded(fact: Any) -> str:
    return str(fact).strip().casefold()
