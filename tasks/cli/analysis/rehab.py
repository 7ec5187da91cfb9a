"""`body4d rehab`."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from body4d.reports.files import check_page, check_table
from tasks.cli.options import (
    Csv,
    Folds,
    Height,
    Json,
    NewModel,
    Reading,
    Realtime,
    Report,
    Scheduler,
    Seed,
    reads_recordings,
)
from tasks.cli.terminal import Terminal, save_report, save_table
from tasks.cli.working import without_test_rows, working

app = typer.Typer(help="Count and score exercises, and measure mobility.", no_args_is_help=True)

Examples = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="One good recording, a folder of them, a folder of correct/ and incorrect/ or of exercise/recording, "
        "a manifest with any of exercise, label, score and subject, or a model to fit again.",
    ),
]
Side = Annotated[str | None, Option(help="left or right, to score only the affected side. By default, either.")]
Joints = Annotated[
    list[str] | None, Option("--joint", help="Judge only this joint, such as knee or left_shoulder. Repeatable.")
]
Targets = Annotated[
    list[str] | None,
    Option("--target", help="The degrees at which an angle should turn back, as in knee_flexion=60:80. Repeatable."),
]
Tempo = Annotated[str | None, Option(metavar="LOW:HIGH", help="The seconds that a repetition should take.")]
CorrectOnly = Annotated[bool, Option("--correct-only", help="Learn from the correct examples alone.")]


@app.command()
@reads_recordings
def fit(
    data: Examples,
    output: NewModel,
    reading: Reading,
    side: Side = None,
    joints: Joints = None,
    targets: Targets = None,
    tempo: Tempo = None,
    correct_only: CorrectOnly = False,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Learn exercises from good examples, from correct and incorrect ones, or from clinicians' scores."""
    from body4d.learning.model_file import check_model_path
    from body4d.rehab.examples import load_examples
    from body4d.rehab.scorer import ExerciseScorer

    with Terminal(as_json, about=data) as terminal, working(scheduler):
        check_model_path(output)
        earlier = _scorer_in(data) if _is_model(data) else ExerciseScorer()
        scorer = earlier.prescribed(**_settings(side, joints, targets, tempo))
        dataset = earlier.examples() if _is_model(data) else without_test_rows(load_examples(data, **reading), terminal)
        with terminal.progress("Learning"):
            on_error = terminal.fail if len(dataset) > 1 else None
            scorer.fit(dataset, correct_only=correct_only, on_error=on_error)
        scorer.save(output)
        for note in scorer.notes:
            terminal.note(note)
        learned = [
            {"exercise": r.name, "learned_from": r.mode_, "references": r.count_, "side": r.template_.side(False)}
            for r in scorer.references_
        ]
        terminal.table(
            ["Exercise", "Learned from", "Reference repetitions", "Working side"],
            [[*list(each.values())[:3], "either" if each["side"] else "both"] for each in learned],
        )
        terminal.say(f"Saved {output}")
        terminal.emit({"path": data, "model": output, "exercises": learned})


@app.command()
@reads_recordings
def score(
    reading: Reading,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[MODEL] PATH...",
            help="A file written by `body4d rehab fit`, if you have one. Then recordings or folders of them, oldest "
            "first, or a camera (webcam).",
        ),
    ] = None,
    exercise: Annotated[
        str | None, Option(help="Which of the model's exercises or, with no model, a ready one such as squat.")
    ] = None,
    side: Side = None,
    joints: Joints = None,
    targets: Targets = None,
    tempo: Tempo = None,
    live: Annotated[bool, Option("--live", help="Tell of each repetition as it ends, as for a camera.")] = False,
    realtime: Realtime = False,
    history: Annotated[
        str | None, Option(metavar="FOLDER", help="Keep this patient's results here, and report on all of them.")
    ] = None,
    rescore: Annotated[bool, Option("--rescore", help="Score recordings again that the history already has.")] = False,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Count, measure and score repetitions, and say what to correct. Ctrl-C ends a live session.

    With neither a model nor --exercise, it finds any repeated movement and gives its count, range, tempo and symmetry.
    """
    from body4d.rehab import ExerciseScorer, History, LiveScorer, Visit
    from body4d.rehab.scorer import assessor_of
    from body4d.rehab.visits import date_of
    from body4d.reports.rehab.page import exercise_page
    from body4d.reports.rehab.tables import REPETITION_COLUMNS, progress_words, repetition_records
    from sensors import InputError
    from sensors.devices import is_camera, open_source
    from tasks.cli.analysis.rehab_output import follow, show_assessment

    sources = list(paths or [])
    model = sources.pop(0) if sources and not is_camera(sources[0]) and _is_model(sources[0]) else None
    with Terminal(as_json, about=model) as terminal, working():
        if not sources and not (history and report):
            raise InputError("there is no recording to score; give one, or a camera such as webcam")
        check_page(report)
        check_table(csv, REPETITION_COLUMNS)
        scorer = _scorer_in(model) if model else ExerciseScorer.ready(exercise) if exercise else None
        if scorer:
            scorer = scorer.prescribed(**_settings(side, joints, targets, tempo))
        elif joints or targets or tempo:
            raise InputError("--joint, --target and --tempo need something to score by; give a model or --exercise")
        exercise, stored, visits = exercise if model else None, History(history) if history else None, list[Visit]()
        assess, keep = assessor_of(scorer, exercise, side).recording, bool(report or history)

        def followed(some: list[str]) -> Iterator[tuple[str, Any]]:
            for path in some:
                with terminal.attempt(path):
                    session = LiveScorer(scorer, exercise, side, keep)
                    options: Reading = reading | {"kind": "skeleton"}
                    with open_source(path, realtime=realtime, **options) as source:
                        follow(session, source, terminal)
                    yield path, (session.assessment(), session.recording())

        scored = partial(_each_recording, partial(_score, assess, keep), reading, terminal)
        for is_live, some in groupby(sources, lambda path: live or realtime or is_camera(path)):
            for path, (result, recording) in (followed if is_live else scored)(list(some)):
                with terminal.attempt(path):
                    visit = stored.find(recording) if stored and recording is not None and not rescore else None
                    if visit:
                        terminal.note(f"{path} keeps its stored result; --rescore scores it again.")
                    else:
                        file, after = (recording and recording.source) or path, visits[-1].date if visits else None
                        date = datetime.now() if is_camera(path) else date_of(file, after if stored else None)
                        visit = Visit(path, result, recording, date, scorer)
                        if stored and recording is not None:
                            stored.add(visit)
                    show_assessment(path, visit.assessment, terminal)
                    visits.append(visit)
        save_table(csv, (row for each in visits for row in repetition_records(each.name, each.assessment)), terminal)
        if stored:
            recordings = {(visit.name, visit.date): visit.recording for visit in visits}
            visits = [replace(each, recording=recordings.get((each.name, each.date))) for each in stored.visits()]
            if not visits and not sources:
                raise InputError("holds no stored visit", history)
        if visits and (words := progress_words(visits)):
            terminal.say(words)
        if visits:
            save_report(report, lambda: exercise_page(None, visits), terminal)


def _score(assess: Callable[[Any], Any], keep: bool, recording: Any) -> tuple[Any, Any]:
    return assess(recording), recording if keep else None


def _is_model(path: str) -> bool:
    """By its name too, so that a model that is missing or damaged is reported as one."""
    if Path(path).is_file() and zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    return Path(path).suffix == ".model" or Path(path).name == "model"


def _scorer_in(path: str) -> Any:
    from body4d import ExerciseScorer, load_model
    from sensors import InputError

    if not isinstance(scorer := load_model(path), ExerciseScorer):
        raise InputError("is not a model of exercises; make one with `body4d rehab fit`", path)
    return scorer


def _settings(side: str | None, joints: list[str] | None, targets: list[str] | None, tempo: str | None) -> Any:
    """The arguments of `ExerciseScorer` that the user gave. It checks them."""
    settings = {
        "side": side,
        "joints": [name for each in joints or () for name in each.split(",")],
        "targets": {name: span.split(":") for name, _, span in (each.partition("=") for each in targets or ())},
        "seconds": tempo and tempo.split(":"),
    }
    return {name: value for name, value in settings.items() if value}


def _each_recording(
    function: Callable[[Any], Any], reading: Reading, terminal: Terminal, paths: list[str]
) -> Iterator[tuple[str, Any]]:
    """The path and `function` of each recording in `paths`, in order. Bad ones are reported."""
    from sensors import InputError
    from sensors._runtime.batch import try_each
    from sensors.formats import DataSetError

    for given, outcomes in zip(paths, try_each(partial(_outcomes, function, reading), paths, keep=False), strict=True):
        for path, outcome in [(given, outcomes)] if isinstance(outcomes, InputError) else outcomes:
            with terminal.attempt(path):
                # The table of an earlier run is often kept among the recordings.
                if isinstance(outcome, DataSetError) and path != given:
                    terminal.note(f"Left out {path}, which is no recording.")
                elif isinstance(outcome, InputError):
                    raise outcome
                else:
                    yield path, outcome


def _outcomes(function: Callable[[Any], Any], reading: Reading, path: str) -> list[tuple[str, Any]]:
    from sensors._runtime.batch import try_each
    from sensors.loading import load_recordings

    recordings = load_recordings(path, **reading)
    return list(zip(recordings.column("path"), try_each(function, recordings, keep=False), strict=True))


@app.command()
@reads_recordings
def measure(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    reading: Reading,
    test: Annotated[
        str | None,
        Option(help="sit_to_stand, chair_stand_30s, timed_up_and_go, gait_speed or balance. By default, any."),
    ] = None,
    height: Height = None,
    sppb: Annotated[
        bool, Option("--sppb", help="Also score the Short Physical Performance Battery from one person's recordings.")
    ] = False,
    report: Report = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Measure range of motion, and time chair stands, Timed Up and Go, gait speed and balance. No model is needed."""
    from body4d.rehab import measure_mobility, physical_performance
    from body4d.reports.rehab.mobility import MEASURE_COLUMNS, battery_words, measure_records, mobility_page
    from tasks.cli.analysis.rehab_output import show_mobility

    with Terminal(as_json) as terminal, working():
        check_page(report)
        check_table(csv, MEASURE_COLUMNS)
        results = []
        for path, result in _each_recording(
            partial(measure_mobility, test=test, height=height), reading, terminal, paths
        ):
            show_mobility(path, result, terminal)
            results.append((path, result))
        battery = physical_performance(result for _, result in results)
        if sppb:
            terminal.emit({"path": paths[0], "sppb": battery.to_dict()})
        # Several recordings may be several patients'.
        if sppb or (len(results) == 1 and not battery.absent):
            terminal.say(battery_words(battery))
        save_table(csv, (row for each in results for row in measure_records(*each)), terminal, MEASURE_COLUMNS)
        if results:
            save_report(report, lambda: mobility_page(results, sppb or len(results) == 1), terminal)


@app.command()
@reads_recordings
def evaluate(
    data: Annotated[str, Argument(metavar="DATA", help="Recordings labelled correct or incorrect, or with scores.")],
    reading: Reading,
    correct_only: CorrectOnly = False,
    protocol: Annotated[str, Option(help="auto, subject, loso, split, or a column to hold out.")] = "auto",
    folds: Folds = None,
    seed: Seed = 0,
    report: Report = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure how well scores agree with labels or with clinicians, on people left out."""
    from body4d.rehab.evaluation import evaluate_scorer
    from body4d.rehab.examples import load_examples
    from body4d.reports.rehab.evaluation import evaluation_page
    from tasks.cli.analysis.rehab_output import show_evaluation

    with Terminal(as_json, about=data) as terminal, working(scheduler):
        check_page(report)
        with terminal.progress("Evaluating"):
            result = evaluate_scorer(load_examples(data, **reading), protocol, folds, seed, correct_only, terminal.fail)
        show_evaluation(result, terminal)
        save_report(report, lambda: evaluation_page(result, data), terminal)
