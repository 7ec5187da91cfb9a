"""`body4d demo`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tasks.cli.recognition.evaluate import run_evaluation
from tasks.cli.terminal import Terminal, save_report

_MARKER = "SIMULATED.txt"
_OUTPUTS = ("recordings", "actions.model", "report.html", "face.b4d", "expressions.model", "face.html", "gait.html")
_EXPRESSIONS = ("happiness", "surprise", "disgust")


def demo(
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to fill.")] = "body4d-demo",
) -> None:
    """Simulate a filmed walk, actions and faces, analyse them and write reports."""
    from sensors import InputError
    from sensors._runtime.workers import in_background
    from sensors.core.errors import error_context

    data, model, report, face, face_model, face_report, gait = paths = [Path(output, name) for name in _OUTPUTS]
    with Terminal(about=output) as terminal, error_context(output):
        if not (data / _MARKER).exists() and any(path.exists() for path in paths):
            raise InputError("holds files that the demo would overwrite; choose another folder with -o")
        data.mkdir(parents=True, exist_ok=True)
        (data / _MARKER).write_text("These recordings are simulated. `body4d demo` overwrites them.\n")
        with in_background(partial(_train_on_faces, face_model.absolute())) as trained:
            _phone(gait, terminal)
            terminal.say()
            example = _actions(data, model, report, terminal)
            terminal.say()
            _expressions(face, trained, face_model, face_report, terminal)
        terminal.say()
        terminal.say("Simulated people are easier than real ones. To try the models:")
        terminal.say(f'  body4d predict "{model}" "{example}"')
        terminal.say(f'  body4d detect "{face_model}" "{face}"')


def _phone(report: Path, terminal: Terminal) -> None:
    from body4d import analyse_gait, reconstruct
    from sensors.motion.size import height_of
    from sensors.simulation import simulate_walk
    from sensors.simulation.filming import camera_facing, filmed

    walk = simulate_walk(seconds=5, noise=0, heels=True)
    keypoints = filmed(walk, camera_facing(walk.positions.mean(axis=(0, 1)), 90, 6))
    with terminal.progress("Fitting a body to a walk"):
        analysis = analyse_gait(reconstruct(keypoints, height_of(walk)))
    terminal.say("Fitted a body to the simulated keypoints of a walk, with the faults of a phone video.")
    save_report(str(report), analysis, terminal)


def _actions(data: Path, model: Path, report: Path, terminal: Terminal) -> Path:
    from body4d import ActionRecognizer
    from body4d.learning.splits import make_splits
    from sensors.formats.tables import plain_csv
    from sensors.formats.tables.table import write_table
    from sensors.simulation import simulate_actions

    dataset = simulate_actions(people=6, takes=3, noise=0.02)
    for row, sequence in zip(dataset.rows, dataset, strict=True):
        plain_csv.write(sequence, data / row["path"], overwrite=True)
    write_table(data / "manifest.csv", dataset.columns, zip(*map(dataset.column, dataset.columns), strict=True))
    terminal.say(f"Simulated {len(dataset)} recordings of 6 people in {data}")

    with terminal.progress("Training"):
        ActionRecognizer().fit(dataset).save(model)
    terminal.say(f"Trained {model}")
    terminal.say()
    run_evaluation({"default": ActionRecognizer()}, dataset, make_splits(dataset), terminal, str(report))
    return data / dataset.rows[0]["path"]


def _train_on_faces(model: Path) -> Any:
    from face4d import ExpressionRecognizer
    from sensors.simulation.expressions import simulate_expressions

    recognizer = ExpressionRecognizer().fit(simulate_expressions(people=3, labels=_EXPRESSIONS))
    recognizer.save(model)
    return recognizer


def _expressions(recording: Path, trained: Callable[[], Any], model: Path, report: Path, terminal: Terminal) -> None:
    from face4d import analyse_expression
    from face4d.reports.expression import expression_page
    from sensors import load, save
    from sensors.models import free_face
    from sensors.simulation.expressions import perform

    with terminal.progress("Filming and tracking faces"):
        newcomer = perform(free_face().random_person(3), _EXPRESSIONS, manner=3, pause=(0.5, 0.8))
        save(newcomer.depth, recording, True)
        curves = analyse_expression(load(recording))
        recognizer = trained()
    terminal.say(f"Trained {model} on simulated depth video of 3 faces")
    labels = recognizer.predict(curves.episode_clips()).tolist()
    terminal.say(f"A fourth shows {', '.join(_EXPRESSIONS)} in {recording}. Found:")
    rows = [
        (f"{each.onset:.1f}", f"{each.offset:.1f}", label) for each, label in zip(curves.episodes, labels, strict=True)
    ]
    terminal.table(["From, s", "To", "Expression"], rows)
    save_report(str(report), lambda: expression_page([(f"{recording.name} (simulated)", curves, labels)]), terminal)
