"""`body4d embed`, `search`, `discover` and `audit`."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

from body4d.reports.files import check_page, check_table
from body4d.reports.words import quantity
from tasks.cli.options import Csv, Force, Json, Reading, Report, Top, reads_recordings
from tasks.cli.terminal import Terminal, save_report, save_table
from tasks.cli.working import working

Recordings = Annotated[list[str], Argument(metavar="DATA...", help="Recordings, folders of them, or a manifest.")]


@reads_recordings
def embed(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Clips, folders of them, or a manifest.")],
    reading: Reading,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Turn each clip into a vector, with no training. The report is a map of the clips."""
    from body4d import explore

    with Terminal(as_json) as terminal, working():
        check_page(report)
        check_table(csv, ("path", "v0"))
        with terminal.progress("Embedding"):
            clips = _recordings(paths, reading, terminal)
            found = explore.embed(clips, _on_error(clips, terminal))
        for record in (records := found.to_records()):
            terminal.emit(record)
        advice = "" if csv or report else " Add --csv, --json or --report to keep the vectors."
        terminal.say(f"Embedded {quantity(len(records), 'clip')}.{advice}")
        save_table(
            csv, (row | {f"v{n}": value for n, value in enumerate(row.pop("vector"))} for row in records), terminal
        )
        save_report(report, found, terminal)


@reads_recordings
def search(
    query: Annotated[str, Argument(metavar="QUERY", help="A clip of the movement to look for.")],
    data: Recordings,
    reading: Reading,
    joints: Annotated[str | None, Option(help="Only these joints count, as in left_elbow,left_wrist.")] = None,
    top: Top = 10,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Find a movement in long recordings, from one example."""
    from body4d.explore import MotionIndex, Occurrence
    from body4d.reports.explore.search import HEADER, rows
    from sensors import load

    with Terminal(as_json, about=data[0]) as terminal, working():
        check_page(report)
        check_table(csv, Occurrence._fields)
        wanted = load(query, **reading)
        terminal.say_whom(query, wanted)
        with terminal.progress("Searching"):
            recordings = _recordings(data, reading, terminal, whole=True)
            index = MotionIndex(recordings, _on_error(recordings, terminal))
            found = index.search(wanted, joints.split(",") if joints else None, top or None)
        for record in found.to_records():
            terminal.emit(record)
        terminal.table(HEADER, rows(found))
        if not found:
            terminal.tell("No recording is at least half as long as the query.")
        save_table(csv, found.to_records(), terminal, Occurrence._fields)
        save_report(report, found, terminal)


@reads_recordings
def discover(
    data: Recordings,
    reading: Reading,
    motifs: Annotated[
        int | None, Option(min=1, help="How many movements to tell apart. By default, worked out.")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="Write the segments as .csv, .eaf or .boris, to name them."),
    ] = None,
    report: Report = None,
    csv: Csv = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Cut unlabelled recordings into recurring movements."""
    from pathlib import Path

    from body4d import explore
    from body4d.reports.explore.discovery import HEADER, rows
    from sensors.core.errors import AlreadyExistsError, InputError
    from sensors.formats.labels import LABEL_FILES

    with Terminal(as_json, about=data[0]) as terminal, working():
        check_page(report)
        check_table(csv, explore.Segment._fields)
        if output and Path(output).suffix.lower() not in (".csv", *LABEL_FILES):
            raise InputError(f"cannot hold labels; end the name in .csv, {' or '.join(LABEL_FILES)}", output)
        if output and Path(output).exists() and not force:
            raise AlreadyExistsError(output)
        with terminal.progress("Discovering"):
            recordings = _recordings(data, reading, terminal, whole=True)
            found = explore.discover(recordings, motifs, _on_error(recordings, terminal))
        for record in found.to_records():
            terminal.emit(record)
        terminal.table(HEADER, rows(found))
        if output:
            found.save(output, force)
            terminal.say(f"Manifest: {output}")
        save_table(csv, found.to_records(), terminal)
        save_report(report, found, terminal)


@reads_recordings
def audit(data: Recordings, reading: Reading, report: Report = None, csv: Csv = None, as_json: Json = False) -> None:
    """Check a data set for wrong labels, duplicates, bad tracking and people on both sides of a split."""
    from body4d import explore
    from body4d.reports.explore.audit import HEADER, checked

    with Terminal(as_json, about=data[0]) as terminal, working():
        check_page(report)
        check_table(csv, explore.Finding._fields)
        with terminal.progress("Checking"):
            found = explore.audit(_recordings(data, reading, terminal))
        for record in found.to_records():
            terminal.emit(record)
        terminal.table(HEADER, found.findings)
        terminal.say(checked(found))
        save_table(csv, found.to_records(), terminal, explore.Finding._fields)
        save_report(report, found, terminal)


def _recordings(paths: list[str], reading: Reading, terminal: Terminal, whole: bool = False) -> Any:
    """One data set of what the paths hold. If `whole`, each recording comes once, without its marked intervals."""
    from sensors import SequenceDataset, load_recordings
    from sensors.formats.options import MANIFEST_COLUMNS

    # In the rows, these options go on into a manifest that is made of them.
    given = {name: reading[name] for name in ("track", *MANIFEST_COLUMNS) if whole and reading[name] is not None}
    rows: list[dict[str, Any]] = []
    for path in paths:
        with terminal.attempt(path):
            dataset = load_recordings(path, ("label",), **reading)
            own = [{"_read": dataset.read, **given, **row} for row in dataset.rows]
            if whole:
                own = list({row["path"]: {n: row[n] for n in row if n not in ("start", "end")} for row in own}.values())
            if len(own) == 1:
                own[0]["_sequence"] = SequenceDataset(own, _read)[0]
                terminal.say_whom(path, own[0]["_sequence"])
            rows += own
    if not rows:
        raise Exit(1)
    return SequenceDataset(rows, _read, ", ".join(paths[:3]))


def _read(row: Any) -> Any:
    return row["_read"](row)


def _on_error(dataset: Any, terminal: Terminal) -> Any:
    """The error of a lone recording ends the command, and needs no second line to say that none was usable."""
    return terminal.fail if len(dataset) > 1 else None
