"""`body4d gait`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tasks.commands.options import Csv, Height, Json, Reading, Report, reads_recordings
from tasks.outputs import check_page, check_table, save_table
from tasks.terminal import Terminal

if TYPE_CHECKING:
    from body4d.gait import GaitAnalysis

Walked = tuple[dict[str, Any], "GaitAnalysis"]


@reads_recordings
def gait(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Recordings of walks, or a study's folder or manifest.")
    ],
    reading: Reading,
    height: Height = None,
    mode: Annotated[str, Option(help="overground or treadmill. By default, worked out from the feet.")] = "auto",
    pool: Annotated[bool, Option("--pool", help="Summarise the walks together, as one visit of one person.")] = False,
    compare: Annotated[
        list[str] | None, Option(metavar="PATH", help="Walks of an earlier visit, to compare with. Repeatable.")
    ] = None,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Measure walks: foot strikes, speed, cadence, symmetry and joint curves."""
    from body4d import gait as library
    from body4d.gait.analysis import check_settings
    from sensors.cache import caching
    from tasks.reports import gait_tables as tables

    with Terminal(as_json) as terminal, caching():
        check_settings(height, mode)
        check_page(report)
        check_table(csv, [tables.LAST_COLUMN])
        analyse = partial(_analyse, reading=reading, height=height, mode=mode, terminal=terminal)
        walks, earlier = analyse(paths), analyse(compare or [])
        visits = [analysis for _, analysis in walks]
        if visits and (pool or compare):
            visits = [library.pool(visits)]
        before = library.pool([analysis for _, analysis in earlier]) if earlier and visits else None
        _show(visits, before, terminal)
        save_table(csv, tables.study_records([*walks, *earlier]), terminal)
        if report and visits:
            from tasks.reports.gait import write_gait

            write_gait(visits, report, before)
            terminal.say(f"Report: {report}")


def _analyse(paths: list[str], reading: Reading, height: float | None, mode: str, terminal: Terminal) -> list[Walked]:
    from body4d.gait import analyse_gait

    walks = []
    for path in paths:
        with terminal.attempt(path), terminal.progress(f"Analysing {Path(path).name}"):
            for row, read in _recordings(path, reading):
                with terminal.attempt(row["path"]):
                    analysis = analyse_gait(read(), stated_height(row) or height, mode)
                    terminal.emit({"path": row["path"], **analysis.to_dict()})
                    walks.append((row, analysis))
    return walks


def _recordings(path: str, reading: Reading) -> Iterator[tuple[dict[str, Any], Callable[[], Any]]]:
    """The metadata and the reader of one recording, or of each in a study."""
    from sensors import InputError, load, load_dataset
    from sensors.files import visible_entries
    from sensors.formats import is_recording
    from sensors.formats.manifest import read_manifest

    location = Path(path)
    try:
        sequence = load(path, **reading)
    except InputError:
        if not (
            location.is_dir() or (location.is_file() and location.suffix.lower() == ".csv" and read_manifest(location))
        ):
            raise
    else:
        yield {"path": path}, lambda: sequence
        return
    try:
        study = load_dataset(path, folders="folder", **reading)
    except InputError:
        loose = list(filter(is_recording, visible_entries(location))) if location.is_dir() else []
        if not loose or any(entry.name.lower() == "manifest.csv" for entry in location.iterdir()):
            raise
        yield from (({"path": str(entry)}, partial(load, entry, **reading)) for entry in loose)
    else:
        yield from ((dict(row), partial(study.__getitem__, place)) for place, row in enumerate(study.rows))


def stated_height(row: dict[str, Any]) -> float | None:
    from sensors import InputError

    try:
        return float(str(row["height"]).replace(",", ".")) if row.get("height") else None
    except ValueError:
        raise InputError(f"its height {row['height']!r} is no number; give metres, such as 1.72") from None


def _show(visits: list["GaitAnalysis"], before: "GaitAnalysis | None", terminal: Terminal) -> None:
    from tasks.reports import gait_tables as tables

    if len(visits) > 1:
        terminal.table(*tables.overview(visits))
        return
    for visit in visits:
        terminal.say(f"{visit.source}: {tables.headline(visit)}")
        if before:
            terminal.say(f"Before, {before.source}: {tables.headline(before)}")
        terminal.say()
        terminal.table(*(tables.changes(before, visit) if before else tables.measures(visit)))
        for line in tables.remarks(visit):
            terminal.say(line)
