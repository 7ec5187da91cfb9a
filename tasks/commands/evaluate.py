"""`body4d evaluate`."""

from typing import Annotated, Any

from typer import Option

from tasks.commands.options import Data, Json, Method, Reading, Task, View, reads_recordings
from tasks.terminal import Terminal


@reads_recordings
def evaluate(
    data: Data,
    reading: Reading,
    method: Method = "default",
    task: Task = None,
    view: View = None,
    protocol: Annotated[
        str, Option(help="auto, official, split, subject, loso, recording, or a column whose values are held out.")
    ] = "auto",
    report: Annotated[str | None, Option(metavar="HTML", help="Also write a report page.")] = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy on people left out of training."""
    from sensors import load_dataset
    from tasks.commands.training_data import make_recognizer, read_labelled

    with Terminal(as_json, about=data) as terminal:
        recognizer = make_recognizer(task, method, view)
        dataset = read_labelled(load_dataset(data, **reading), recognizer, terminal)
        run_evaluation(recognizer, dataset, protocol, report, terminal)


def run_evaluation(recognizer: Any, dataset: Any, protocol: str, report: str | None, terminal: Terminal) -> None:
    """Evaluate, print the result, and write the report if one is wanted."""
    from body4d.learning import evaluation
    from body4d.learning.splits import make_splits
    from tasks.reports.evaluation import headline, write_evaluation

    splits = make_splits(dataset, protocol)
    with terminal.progress("Evaluating", len(splits.folds)) as advance:
        result = evaluation.evaluate(recognizer, dataset, splits, advance)
    classes = result.accuracy_by("label").items()
    terminal.table(["Class", "Right", "Accuracy"], [(name, f"{n}/{of}", f"{n / of:.0%}") for name, (n, of) in classes])
    terminal.say()
    terminal.say(f"{dataset.name}; {splits.protocol}")
    terminal.say(headline(result))
    for warning in splits.warnings:
        (terminal.note if terminal.as_json else terminal.say)(warning)
    predictions = [
        {"path": row["path"], "truth": str(row["label"]), "label": str(label), "confidence": confidence}
        | {name: row[name] for name in ("subject", "start", "end") if row.get(name) is not None}
        for row, label, confidence in zip(result.tested.rows, result.labels, result.confidences, strict=True)
    ]
    terminal.emit(
        {
            "path": terminal.about,
            "accuracy": result.accuracy,
            "interval": result.interval,
            "protocol": splits.protocol,
            "folds": len(splits.folds),
            "warnings": splits.warnings,
            "predictions": predictions,
        }
    )
    if report:
        write_evaluation(result, dataset, report)
        terminal.say(f"Report: {report}")
