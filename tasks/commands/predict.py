"""`body4d predict`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tasks.commands.options import Csv, Json, Model, Neutral, Paths, Reading, Report, Scheduler, reads_recordings
from tasks.commands.working import working
from tasks.outputs import check_page, check_table, save_table
from tasks.terminal import Terminal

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
    from body4d.learning.resuming import attempts
    from sensors import InputError
    from tasks.commands.models import load_recognizer

    with Terminal(as_json, about=model) as terminal, working(scheduler):
        check_page(report)
        check_table(csv, _COLUMNS)
        recognizer, rows, records, explained = load_recognizer(model, neutral, reading), [], [], []
        label = partial(_label, recognizer, reading, bool(explain or report), Path.cwd())
        with terminal.progress("Labelling", len(paths)) as advance:
            for path, outcome in zip(paths, attempts(label, paths, keep=False), strict=True):
                with terminal.attempt(path):
                    if isinstance(outcome, InputError):
                        raise outcome
                    answers, unlabelled, shown = outcome
                    explained += shown
                    for line in unlabelled:
                        terminal.note(f"{path}: {line}")
                    several = len(answers) + len(unlabelled) > 1
                    terminal.emit({"path": path, **answers[0], "tracks": answers[1:]})
                    rows += [_row(f"{path} (track {a['track']})" if several else path, a) for a in answers]
                    records += [{name: {"path": path, **a}[name] for name in _COLUMNS} for a in answers]
                advance()
        width = 4 if any(row[3] for row in rows) else 3
        terminal.table(["Recording", "Label", "Confidence", "Notes"][:width], [row[:width] for row in rows])
        save_table(csv, records, terminal)
        if report and explained:
            from tasks.reports.explanation import write_explanations
            from tasks.reports.page import MOST_SCENES

            write_explanations(sorted(explained, key=lambda item: item[1])[:MOST_SCENES], report)
            count = min(len(explained), MOST_SCENES)
            terminal.say(f"Report: {report} ({count} of {len(explained)} recordings, the least certain first)")


def _label(
    recognizer: Any, reading: Reading, explain: bool, folder: Path, path: str
) -> tuple[list[Any], list[str], list[Any]]:
    """Each track's answer, why any has none, and what a report would show. It may run in another process."""
    from sensors import InputError, load_tracks
    from tasks.commands.models import reading_for

    # A worker has a working folder of its own.
    whole = str(folder / path)
    try:
        tracks = load_tracks(whole, **reading_for(recognizer.views_.kind, whole, reading))
    except InputError as error:
        error.path = path if error.path == whole else error.path
        raise
    main, *others = (track.replace(source=path) for track in tracks)
    answers, unlabelled, shown = [_answer(recognizer, main)], [], []
    if explain:
        shown.append((main, answers[0]["confidence"], why := recognizer.explain(main)))
        answers[0] |= _explanation(why, answers[0]["notes"])
    for track in others:
        try:
            answers.append(_answer(recognizer, track))
        except InputError as error:
            unlabelled.append(f"track {track.track} was not labelled: {error.reason}")
    return answers, unlabelled, shown


def _answer(recognizer: Any, sequence: Any) -> dict[str, Any]:
    probabilities = recognizer.predict_proba([sequence])[0]
    return {
        "label": str(recognizer.classes_[probabilities.argmax()]),
        "confidence": float(probabilities.max()),
        "track": sequence.track,
        "notes": [*sequence.notes, *recognizer.views_.notes(sequence)],
    }


def _explanation(why: Any, notes: list[str]) -> dict[str, Any]:
    from tasks.reports.explanation import in_words

    nearest = {"path": why.example, "start": why.interval[0], "end": why.interval[1]}
    return {"nearest": nearest, "differences": why.differences, "notes": [*notes, in_words(why)]}


def _row(name: str, answer: dict[str, Any]) -> list[str]:
    return [name, answer["label"], f"{answer['confidence']:.0%}", "; ".join(answer["notes"])]
