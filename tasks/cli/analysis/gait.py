"""`body4d gait`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from body4d.reports.files import check_page, check_table
from tasks.cli.analysis.angles import Static
from tasks.cli.options import Csv, Height, Json, Reading, Report, Scheduler, reads_recordings
from tasks.cli.terminal import Terminal, save_report, save_table
from tasks.cli.working import working

if TYPE_CHECKING:
    from body4d.gait import Entry, GaitReference

# A walk or a visit, and the earlier visit that it is compared with.
Pair = tuple["Entry", "Entry | None"]
# What some system forbids in a name, dots and spaces at its ends, and the first letter of a device such as CON.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*%]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$)).', re.IGNORECASE
)


@reads_recordings
def gait(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Recordings of walks, a folder of subject/visit, or a manifest.")
    ],
    reading: Reading,
    height: Height = None,
    mode: Annotated[str, Option(help="overground or treadmill. By default, worked out from the feet.")] = "auto",
    pool: Annotated[bool, Option("--pool", help="Summarise the walks of each visit together.")] = False,
    compare: Annotated[
        list[str] | None, Option(metavar="PATH", help="Walks of an earlier visit, to compare with. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="VISIT", help="In a study, the visit that each person's others are compared with.")
    ] = None,
    static: Static = None,
    events: Annotated[
        str, Option(metavar="SOURCE", help="Events: detected, or those of the file, its plates or a CSV table.")
    ] = "detected",
    reference: Annotated[
        str | None, Option(metavar="PATH", help="Your own controls' walks, or a saved reference, as what is typical.")
    ] = None,
    save_reference: Annotated[
        str | None, Option(metavar="JSON", help="Take these walks as healthy controls, and save their ranges.")
    ] = None,
    subject: Annotated[str | None, Option(metavar="NAME", help="Who walked, for the head of the report.")] = None,
    report: Report = None,
    csv: Csv = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure walks: foot strikes, speed, cadence, symmetry and joint curves.

    With {subject} or another column in the name of the report, each gets a page of its own.
    """
    from body4d.gait import Entry, study
    from body4d.gait.analysis import check_settings
    from body4d.gait.events.recorded import DETECTED, FILE, PLATES
    from body4d.reports.gait import tables
    from sensors import InputError, load

    with Terminal(as_json) as terminal, working(scheduler):
        check_settings(height, mode)
        check_page(report)
        check_table(csv, [tables.LAST_COLUMN])
        common = {"mode": mode, "reference": _reference(reference, reading, mode, terminal)}
        # A static trial and a table of events belong to one session, and so not to the earlier visit.
        own = common | {"static": load(static) if static else None, "events": events}
        listed = events.lower() not in (DETECTED, FILE, PLATES)
        if listed and len(paths) > 1:
            raise InputError("a table of events belongs to one walk; analyse the walks one at a time")
        visits = _analyse(paths, reading, terminal, height=height, **own)
        earlier = _analyse(
            compare or [], reading, terminal, height=height, events=DETECTED if listed else events, **common
        )
        if subject:
            visits, earlier = ([Entry(f, replace(a, person=subject)) for f, a in each] for each in (visits, earlier))
        if save_reference:
            _from_controls(visits).save(save_reference)
            terminal.say(f"Reference: {save_reference}")
        if pool or compare or baseline:
            visits, earlier = study.pool_visits(visits), study.pool_visits(earlier)
        records = tables.study_records([*earlier, *visits]) if csv else []
        if baseline and visits:
            first, visits = study.split_baseline(visits, baseline)
            earlier += first
        pairs = [(visit, study.earlier_visit(visit, earlier)) for visit in visits]
        compared = {id(before) for _, before in pairs}
        pairs += [(visit, None) for visit in earlier if id(visit) not in compared]
        for visit, before in pairs:
            if earlier and not before:
                terminal.note(f"{visit.analysis.source}: no visit of the same subject to compare with.")
        _show(pairs, terminal)
        save_table(csv, records, terminal)
        if report:
            _report(pairs, report, terminal)


def _reference(path: str | None, reading: Reading, mode: str, terminal: Terminal) -> "GaitReference | None":
    from body4d.gait import GaitReference, analyse_study, load_study
    from body4d.gait.norms.reference import is_reference
    from sensors.core.errors import error_context

    if path is None or is_reference(path):
        return GaitReference.load(path) if path else None
    with error_context(path), terminal.progress("Analysing the controls"):
        return _from_controls(list(analyse_study(load_study(path, **reading), None, mode, terminal.fail)))


def _from_controls(walks: list["Entry"]) -> "GaitReference":
    from body4d.gait import build_reference
    from body4d.gait.study import pool_people

    return build_reference(pool_people(walks))


def _analyse(paths: list[str], reading: Reading, terminal: Terminal, **options: Any) -> list["Entry"]:
    from body4d.gait import analyse_study, load_study

    walks = []
    for path in paths:
        with terminal.attempt(path), terminal.progress("Analysing"):
            for walk in analyse_study(load_study(path, **reading), on_error=terminal.fail, **options):
                if terminal.as_json:
                    which = {name: walk.facts[name] for name in ("path", "pass") if name in walk.facts}
                    terminal.emit(which | walk.analysis.to_dict())
                walks.append(walk)
    return walks


def _show(pairs: Sequence[Pair], terminal: Terminal) -> None:
    from body4d.reports.gait import tables
    from body4d.reports.gait.findings import findings

    if len(pairs) > 1:
        shown = {id(entry): entry.analysis for pair in pairs for entry in pair[::-1] if entry}
        terminal.table(*tables.overview(list(shown.values())))
        for line in dict.fromkeys(line for each in shown.values() for line in tables.estimate_lines(each)):
            terminal.say(line)
        return
    for (_, visit), before in pairs:
        terminal.say(f"{visit.source}: {tables.headline(visit)}")
        if before:
            terminal.say(f"Before, {before.analysis.source}: {tables.headline(before.analysis)}")
        terminal.say()
        if before:
            terminal.table(*tables.changes(before.analysis, visit))
            terminal.say()
            terminal.table(*tables.side_changes(before.analysis, visit))
            lines = tables.comparison_warnings(before.analysis, visit)
        else:
            terminal.table(*tables.measures(visit))
            lines = [*findings(visit), *tables.score_lines(visit), *tables.event_lines(visit)]
        for line in ["", *lines, *tables.remarks(visit), *tables.absent_curve_lines(visit)]:
            terminal.say(line)


def _report(pairs: Sequence[Pair], template: str, terminal: Terminal) -> None:
    from body4d.reports.gait.page import gait_page

    pages: dict[str, list[Pair]] = {}
    for pair in pairs:
        # Some file systems take names that differ in case for one.
        pages.setdefault(_page_name(template, pair[0]).casefold(), []).append(pair)
    for own in pages.values():
        with terminal.attempt(path := _page_name(template, own[0][0])):
            visits, earlier = [visit.analysis for visit, _ in own], [before and before.analysis for _, before in own]
            save_report(path, partial(gait_page, visits, earlier), terminal)


def _page_name(template: str, entry: "Entry") -> str:
    """Each {column} filled in, so that no value leaves its folder, hides its page or names a device of Windows."""
    from sensors import InputError

    def filled(field: re.Match[str]) -> str:
        if (fact := entry.facts.get(field[1].lower())) is None:
            raise InputError(f"has no {field[1]} to name its report by; add that column", entry.analysis.source)
        return _UNSAFE.sub(lambda odd: f"%{ord(odd[0]):02X}", str(fact))

    return re.sub(r"{(\w+)}", filled, template)
