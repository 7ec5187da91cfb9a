"""`body4d evaluate`."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from body4d.reports.files import check_page
from tasks.cli.options import Data, Folds, Json, Reading, Report, Scheduler, Seed, Target, Task, View, reads_recordings
from tasks.cli.terminal import Terminal, save_report
from tasks.cli.working import working


@reads_recordings
def evaluate(
    data: Data,
    reading: Reading,
    method: Annotated[
        str,
        Option(help="default, a family such as dtw or hmm, several with commas, or all: one table on the same folds."),
    ] = "default",
    task: Task = None,
    view: View = None,
    target: Target = None,
    protocol: Annotated[
        str, Option(help="auto, official, split, subject, loso, recording, or a column that holds your own folds.")
    ] = "auto",
    folds: Folds = None,
    seed: Seed = 0,
    report: Report = None,
    export: Annotated[
        str | None, Option(metavar="DIR", help="Also write tables as CSV and LaTeX, and figures as SVG.")
    ] = None,
    untrimmed: Annotated[
        bool, Option(help="Also play untrimmed recordings to the detector. It takes most of the time on such data.")
    ] = True,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy on people left out of training."""
    from body4d.learning.duplicates import without_leaks
    from body4d.learning.splits import make_splits
    from sensors import InputError
    from tasks.cli.recognition.training_data import (
        make_recognizer,
        method_names,
        open_task,
        read_labelled,
        refused_share,
    )

    with Terminal(as_json, about=data) as terminal, working(scheduler):
        check_page(report)
        if export and target:
            raise InputError("--export is for labels; with --target, take the estimates from --json")
        if export:
            from body4d.reports.recognition.export import check_export

            check_export(export)
        methods = method_names(method)
        task, dataset = open_task(data, task, reading, terminal)
        recognizers = {name: make_recognizer(task, name, view, seed) for name in methods}
        if target:
            from tasks.cli.recognition.numbers import evaluate_number

            evaluate_number(recognizers, dataset, target, (protocol, folds, seed), report, terminal)
            return
        usable = read_labelled(dataset, next(iter(recognizers.values())), terminal)
        splits = without_leaks(make_splits(usable, protocol, folds, seed), usable)
        run_evaluation(recognizers, usable, splits, terminal, report, export, untrimmed, refused_share(dataset, usable))


def run_evaluation(
    recognizers: dict[str, Any],
    dataset: Any,
    splits: Any,
    terminal: Terminal,
    report: str | None = None,
    export: str | None = None,
    events: bool = True,
    refused: float = 0.0,
) -> None:
    """Evaluate each recogniser on the same splits, print the results, and write the files that are wanted."""
    from body4d.learning import evaluation
    from body4d.reports.recognition.evaluation import evaluation_page
    from body4d.reports.recognition.timeline import timeline_blocks
    from sensors.core.errors import MissingExtraError
    from tasks.cli.recognition.untrimmed import detection_record, run_detection

    results = {}
    for name, recognizer in recognizers.items():
        try:
            with terminal.progress(f"Evaluating {name}", len(splits.folds)) as advance:
                results[name] = replace(evaluation.evaluate(recognizer, dataset, splits, advance), refused=refused)
        except MissingExtraError as error:
            if not results:
                raise
            terminal.note(f"Left out {name}: {error.reason}")
    _show(results, dataset.name, terminal)
    first = next(iter(recognizers.values()))
    detections = run_detection(first, dataset, splits, terminal, refused) if events else None
    terminal.emit({"path": terminal.about, **_record(results), **detection_record(detections)})
    if report:
        from body4d.reports.recognition.emotion import cue_blocks

        more = [*cue_blocks(first, dataset, splits), *timeline_blocks(detections)]
        save_report(report, lambda: evaluation_page(results, dataset, more), terminal)
    if export:
        from body4d.reports.recognition.export import export_evaluation

        export_evaluation(results, export)
        terminal.say(f"Tables and figures: {export}")


def _show(results: dict[str, Any], name: str, terminal: Terminal) -> None:
    from body4d.reports.recognition.evaluation import METHOD_COLUMNS, headline, method_rows, refusals

    first = next(iter(results.values()))
    if len(results) > 1:
        terminal.table(METHOD_COLUMNS, method_rows(results))
    else:
        classes = first.accuracy_by("label").items()
        terminal.table(["Class", "Right", "Accuracy"], [(c, f"{n}/{of}", f"{n / of:.0%}") for c, (n, of) in classes])
    terminal.say()
    terminal.say(f"{name}; {first.splits.protocol}{refusals(first.refused) if len(results) > 1 else ''}")
    if len(results) == 1:
        terminal.say(headline(first))
    for warning in first.splits.warnings:
        terminal.tell(warning)


def _record(results: dict[str, Any]) -> dict[str, Any]:
    """The first method's result, with every method's under `methods` if there are several."""
    from body4d.reports.recognition.evaluation import predictions

    records = [
        {
            "method": name,
            "accuracy": result.accuracy,
            "interval": result.interval,
            "fit_seconds": result.fit_seconds,
            "seconds_per_clip": result.seconds_per_clip,
            "predictions": predictions(result),
        }
        for name, result in results.items()
    ]
    splits, refused = (first := next(iter(results.values()))).splits, first.refused
    shared = {"protocol": splits.protocol, "folds": len(splits.folds), "warnings": splits.warnings}
    shared["refused_share"] = refused
    return shared | records[0] | ({"methods": records} if len(records) > 1 else {})
