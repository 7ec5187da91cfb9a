"""`body4d rehab`."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from tasks.commands.options import Csv, Json, NewModel, Paths, Reading, Realtime, Report, reads_recordings
from tasks.commands.rows import without_test_rows
from tasks.outputs import check_page, check_table, save_table
from tasks.terminal import Terminal

app = typer.Typer(help="Count and score exercises, and measure mobility.", no_args_is_help=True)

Examples = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="One good recording, a folder of them, a folder of correct/ and incorrect/ or of exercise/recording, "
        "or a manifest with any of exercise, label, score and subject.",
    ),
]
Side = Annotated[str | None, Option(help="left or right, to score only the affected side. By default, either.")]
CorrectOnly = Annotated[bool, Option("--correct-only", help="Learn from the correct examples alone.")]


@app.command()
@reads_recordings
def fit(
    data: Examples,
    output: NewModel,
    reading: Reading,
    side: Side = None,
    correct_only: CorrectOnly = False,
    as_json: Json = False,
) -> None:
    """Learn exercises from good examples, from correct and incorrect ones, or from clinicians' scores."""
    from body4d.rehab.examples import load_examples, only_correct, read_examples
    from body4d.rehab.scorer import ExerciseScorer
    from sensors.cache import caching

    with Terminal(as_json, about=data) as terminal, caching():
        dataset = without_test_rows(load_examples(data, **reading), terminal)
        with terminal.progress("Learning"):
            examples, _ = read_examples(dataset, terminal.fail if len(dataset) > 1 else None)
            scorer = ExerciseScorer(side).fit_examples(only_correct(examples) if correct_only else examples)
        scorer.save(output)
        for note in scorer.notes:
            terminal.note(note)
        learned = [
            {"exercise": r.name, "learned_from": r.mode_, "references": r.count_, "side": r.pattern_.side(False)}
            for r in scorer.references_
        ]
        terminal.table(
            ["Exercise", "Learned from", "Reference repetitions", "Working side"],
            [[*list(each.values())[:3], "either" if each["side"] else "both"] for each in learned],
        )
        terminal.say(f"Saved {output}")
        terminal.emit({"path": data, "model": output, "recordings": len(examples), "exercises": learned})


@app.command()
@reads_recordings
def score(
    model: Annotated[str, Argument(metavar="MODEL", help="A file written by `body4d rehab fit`.")],
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Recordings, oldest first, or a camera (webcam).")],
    reading: Reading,
    exercise: Annotated[str | None, Option(help="Which of the model's exercises. By default, worked out.")] = None,
    side: Side = None,
    live: Annotated[bool, Option("--live", help="Tell of each repetition as it ends, as for a camera.")] = False,
    realtime: Realtime = False,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Count and score repetitions, and say what to correct. Ctrl-C ends a live session."""
    from body4d import load_model
    from body4d.rehab.live import LiveScorer
    from body4d.rehab.scorer import ExerciseScorer, checked_side
    from sensors import InputError, load_tracks
    from sensors.cache import caching
    from sensors.devices import is_camera, open_source
    from tasks.commands.rehab_output import follow, show_assessment
    from tasks.reports.rehab import REPETITION_COLUMNS, Visit, repetition_records, write_report

    with Terminal(as_json, about=model) as terminal, caching():
        check_page(report)
        check_table(csv, REPETITION_COLUMNS)
        scorer, visits = load_model(model), []
        if not isinstance(scorer, ExerciseScorer):
            raise InputError("is not a model of exercises; make one with `body4d rehab fit`")
        scorer.choose(exercise), checked_side(side)
        for path in paths:
            with terminal.attempt(path):
                if live or realtime or is_camera(path):
                    session = LiveScorer(scorer, exercise, side, keep=bool(report))
                    with open_source(path, realtime=realtime, **reading | {"kind": "skeleton"}) as source:
                        follow(session, source, terminal)
                    result, recording = session.assessment(), session.recording()
                else:
                    tracks = load_tracks(path, **reading)
                    result = scorer.score(tracks[0], exercise, side)
                    recording = next(track for track in tracks if track.track == result.track)
                show_assessment(path, result, terminal)
                visits.append(Visit(path, result, recording if report else None))
        save_table(csv, repetition_records(visits), terminal)
        if report and visits:
            write_report(scorer, visits, report)
            terminal.say(f"Report: {report}")


@app.command()
@reads_recordings
def measure(paths: Paths, reading: Reading, csv: Csv = None, as_json: Json = False) -> None:
    """Measure range of motion, five-times sit-to-stand and Timed Up and Go. No model is needed."""
    from body4d.rehab import mobility
    from sensors import load
    from sensors.cache import caching
    from tasks.commands.rehab_output import show_mobility
    from tasks.reports.rehab import MEASURE_COLUMNS, measure_records

    with Terminal(as_json) as terminal, caching():
        check_table(csv, MEASURE_COLUMNS)
        results: list[tuple[str, Any]] = []
        for path in paths:
            with terminal.attempt(path):
                results.append((path, mobility.measure(load(path, **reading))))
                show_mobility(*results[-1], terminal)
        save_table(csv, measure_records(results), terminal)


@app.command()
@reads_recordings
def evaluate(
    data: Annotated[str, Argument(metavar="DATA", help="Recordings labelled correct or incorrect, or with scores.")],
    reading: Reading,
    correct_only: CorrectOnly = False,
    protocol: Annotated[str, Option(help="auto, subject, loso, split, or a column to hold out.")] = "auto",
    as_json: Json = False,
) -> None:
    """Measure how well scores agree with labels or with clinicians, on people left out."""
    from body4d.rehab.evaluation import evaluate_scorer
    from sensors import load_dataset
    from sensors.cache import caching
    from tasks.commands.rehab_output import show_evaluation

    with Terminal(as_json, about=data) as terminal, caching():
        with terminal.progress("Evaluating") as advance:
            result = evaluate_scorer(load_dataset(data, **reading), protocol, correct_only, terminal.fail, advance)
        show_evaluation(result, terminal)
