"""`body4d embed`, `search`, `discover` and `audit`."""

from typing import Annotated, Any

from typer import Argument, Option

from body4d.reports.files import check_page, check_table
from tasks.cli.options import Csv, Force, Json, Reading, Report, Top, reads_recordings
from tasks.cli.terminal import Terminal, save_report, save_table
from tasks.cli.working import working

Recordings = Annotated[str, Argument(metavar="DATA", help="A recording, a folder of them, or a manifest.")]


@reads_recordings
def embed(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Clips, folders of them, or a manifest.")],
    reading: Reading,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Turn each clip into a vector, with no training. The report is a map of the clips."""
    import numpy as np

    from body4d import explore
    from sensors import SequenceDataset

    with Terminal(as_json) as terminal, working():
        check_page(report)
        check_table(csv, ("path", "v0"))
        parts = []
        for path in paths:
            with terminal.attempt(path), terminal.progress("Embedding"):
                dataset = _clips(path, reading, terminal)
                parts.append(explore.embed(dataset, terminal.fail if len(dataset) > 1 else None))
                for record in parts[-1].to_records():
                    terminal.emit(record)
        records = [record for part in parts for record in part.to_records()]
        terminal.say(
            f"Embedded {len(records)} clips."
            + ("" if csv or report else " Add --csv, --json or --report to keep them.")
        )
        save_table(
            csv, (row | {f"v{n}": value for n, value in enumerate(row.pop("vector"))} for row in records), terminal
        )
        if report and parts:
            rows = [
                {**row, "_from": (part.clips, place)} for part in parts for place, row in enumerate(part.clips.rows)
            ]
            clips = SequenceDataset(rows, lambda row: row["_from"][0][row["_from"][1]], ", ".join(paths[:3]))
            save_report(report, explore.Embedding(clips, np.concatenate([part.vectors for part in parts])), terminal)


@reads_recordings
def search(
    query: Annotated[str, Argument(metavar="QUERY", help="A clip of the movement to look for.")],
    data: Recordings,
    reading: Reading,
    joints: Annotated[str | None, Option(help="Only these joints count, as in left_elbow,left_wrist.")] = None,
    top: Top = 10,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Find a movement in long recordings, from one example."""
    from body4d.explore import MotionIndex, Occurrence
    from sensors import load

    with Terminal(as_json, about=data) as terminal, working():
        check_table(csv, Occurrence._fields)
        wanted = load(query, **reading)
        terminal.say_whom(query, wanted)
        with terminal.progress("Searching"):
            index = MotionIndex(_whole_recordings(data, reading, terminal), terminal.fail)
            found = index.search(wanted, joints.split(",") if joints else None, top or None)
        for each in found:
            terminal.emit(each._asdict())
        rows = [(each.path, f"{each.start:.1f}", f"{each.end:.1f}", f"{each.distance:.2f}") for each in found]
        terminal.table(("Recording", "From, s", "To", "Distance"), rows)
        if not found:
            terminal.tell("No recording is at least half as long as the query.")
        save_table(csv, (each._asdict() for each in found), terminal, Occurrence._fields)


@reads_recordings
def discover(
    data: Recordings,
    reading: Reading,
    motifs: Annotated[
        int | None, Option(min=1, help="How many movements to tell apart. By default, worked out.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="CSV", help="Write a manifest, whose labels you can then rename.")
    ] = None,
    report: Report = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Cut unlabelled recordings into recurring movements."""
    from pathlib import Path

    from body4d import explore
    from body4d.reports.explore.discovery import HEADER, rows
    from sensors.core.errors import AlreadyExistsError

    with Terminal(as_json, about=data) as terminal, working():
        check_page(report)
        if output and Path(output).exists() and not force:
            raise AlreadyExistsError(output)
        with terminal.progress("Discovering"):
            found = explore.discover(_whole_recordings(data, reading, terminal), motifs, terminal.fail)
        for record in found.to_records():
            terminal.emit(record)
        terminal.table(HEADER, rows(found))
        if output:
            found.save(output, force)
            terminal.say(f"Manifest: {output}")
        save_report(report, found, terminal)


@reads_recordings
def audit(data: Recordings, reading: Reading, report: Report = None, csv: Csv = None, as_json: Json = False) -> None:
    """Check a data set for wrong labels, duplicates, bad tracking and people on both sides of a split."""
    from body4d import explore
    from body4d.reports.explore.audit import HEADER

    with Terminal(as_json, about=data) as terminal, working():
        check_page(report)
        check_table(csv, explore.Finding._fields)
        with terminal.progress("Checking"):
            found = explore.audit(_clips(data, reading, terminal))
        for record in found.to_records():
            terminal.emit(record)
        terminal.table(HEADER, found.findings)
        if not found.findings:
            terminal.say("Nothing was found.")
        save_table(csv, found.to_records(), terminal, explore.Finding._fields)
        save_report(report, found, terminal)


def _clips(path: str, reading: Reading, terminal: Terminal) -> Any:
    from sensors import load_recordings

    dataset = load_recordings(path, ("label",), **reading)
    if len(dataset) == 1:
        dataset = dataset.loaded()
        terminal.say_whom(path, dataset[0])
    return dataset


def _whole_recordings(path: str, reading: Reading, terminal: Terminal) -> Any:
    """Each recording once, whatever intervals a manifest marks in it."""
    from dataclasses import replace

    dataset = _clips(path, reading, terminal)
    rows = {row["path"]: {name: row[name] for name in row if name not in ("start", "end")} for row in dataset.rows}
    return replace(dataset, rows=list(rows.values()))
