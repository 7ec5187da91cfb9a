"""`body4d predict`."""

from typing import Annotated, Any

from typer import Option

from body4d.reports.files import MOST_SCENES, check_page, check_table
from tasks.cli.options import Csv, Json, Model, Neutral, Paths, Reading, Report, Scheduler, reads_recordings
from tasks.cli.recognition.unfinished import before_writing
from tasks.cli.terminal import Terminal, save_report, save_table
from tasks.cli.working import working

_COLUMNS = ("path", "track", "label", "confidence", "notes")


@reads_recordings
def predict(
    model: Model,
    paths: Paths,
    reading: Reading,
    explain: Annotated[
        bool, Option("--explain", help="Name the nearest training example and the joints that differ most.")
    ] = False,
    report: Report = None,
    csv: Csv = None,
    neutral: Neutral = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Label recordings with a trained model. The report plays each beside the nearest training example."""
    from sensors import InputError
    from tasks.cli.recognition.labelling import label_files
    from tasks.cli.recognition.models import as_recognizer, open_model

    with Terminal(as_json, about=model) as terminal, working(scheduler):
        check_page(report)
        opened = open_model(model)
        if hasattr(opened, "predict_interval"):
            from tasks.cli.recognition.numbers import predict_number

            if explain or report or neutral:
                raise InputError(
                    "estimates a number; leave out --explain, --report and --neutral, which are for labels"
                )
            predict_number(opened, paths, reading, csv, terminal)
            return
        check_table(csv, _COLUMNS)
        recognizer, records = as_recognizer(opened, model, neutral, reading), []
        shown: list[Any] = []
        outcomes = label_files(recognizer, paths, reading, bool(explain or report))
        with before_writing(terminal, csv, report), terminal.progress("Labelling", len(paths)) as advance:
            for path, outcome in zip(paths, outcomes, strict=True):
                with terminal.attempt(path):
                    if isinstance(outcome, InputError):
                        raise outcome
                    for line in outcome.unlabelled:
                        terminal.note(f"{path}: {line}")
                    terminal.emit({"path": path, **outcome.answers[0], "tracks": outcome.answers[1:]})
                    several = len(outcome.answers) + len(outcome.unlabelled) > 1
                    records += [{"path": path, "several": several, **answer} for answer in outcome.answers]
                    shown = sorted([*shown, *outcome.shown], key=lambda scene: scene[1])[:MOST_SCENES]
                advance()
        _show(records, terminal)
        save_table(csv, records, terminal, _COLUMNS)
        if report and shown:
            from body4d.reports.recognition.explanation import explanation_page

            remark = f"{len(shown)} of {len(paths)} recordings, the least certain first"
            save_report(report, lambda: explanation_page(shown), terminal, remark)
        elif report and records:
            raise InputError("was not written, since only skeletons can be explained; leave out --report", report)


def _show(records: list[dict[str, Any]], terminal: Terminal) -> None:
    """Notes that every row has are said once."""
    first = records[0]["notes"] if len(records) > 1 else []
    shared = [note for note in first if all(note in record["notes"] for record in records)]
    rows = [
        [
            f"{record['path']} (track {record['track']})" if record["several"] else record["path"],
            record["label"],
            f"{record['confidence']:.0%}",
            "; ".join(note for note in record["notes"] if note not in shared),
        ]
        for record in records
    ]
    width = 4 if any(row[3] for row in rows) else 3
    terminal.table(["Recording", "Label", "Confidence", "Notes"][:width], [row[:width] for row in rows])
    for note in shared:
        terminal.say(f"Each recording: {note}")
