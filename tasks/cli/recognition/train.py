"""`body4d train`."""

from typing import Annotated

from typer import Option

from tasks.cli.options import Data, Json, Method, NewModel, Reading, Scheduler, Target, Task, View, reads_recordings
from tasks.cli.terminal import Terminal, counted
from tasks.cli.working import without_test_rows, working


@reads_recordings
def train(
    data: Data,
    output: NewModel,
    reading: Reading,
    method: Method = "default",
    task: Task = None,
    view: View = None,
    target: Target = None,
    examples: Annotated[
        bool, Option(help="Keep the poses of training clips in the model. Only `predict --explain` needs them.")
    ] = True,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Learn from labelled recordings and save a model."""
    from body4d.learning.model_file import check_model_path
    from tasks.cli.recognition.training_data import make_recognizer, open_task, read_labelled, refused_share

    with Terminal(as_json, about=data) as terminal, working(scheduler):
        check_model_path(output)
        task, everything = open_task(data, task, reading, terminal)
        recognizer = make_recognizer(task, method, view)
        given = without_test_rows(everything, terminal)
        if target:
            from tasks.cli.recognition.numbers import train_number

            record = train_number(recognizer, given, target, output, terminal)
            terminal.emit({"path": data, "model": output, "task": task, **record})
            return
        dataset = read_labelled(given, recognizer, terminal)
        with terminal.progress("Training"):
            recognizer.fit(dataset).save(output, examples)
        clips, classes = counted(len(dataset), "clip"), counted(len(recognizer.classes_), "class", "classes")
        terminal.say(f"Trained on {clips} of {classes}. Saved {output}")
        if refused := refused_share(given, dataset):
            terminal.note(f"{refused:.1%} of the files were refused, and the model did not learn from them.")
        terminal.emit(
            {
                "path": data,
                "model": output,
                "task": task,
                "clips": len(dataset),
                "classes": recognizer.classes_,
                "refused_share": refused,
            }
        )
