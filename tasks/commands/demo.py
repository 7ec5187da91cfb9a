"""`body4d demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tasks.commands.evaluate import run_evaluation
from tasks.terminal import Terminal

_MARKER = "SIMULATED.txt"


def demo(
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to fill.")] = "body4d-demo",
) -> None:
    """Simulate people, train, evaluate and write a report."""
    from body4d import ActionRecognizer
    from body4d.learning.splits import make_splits
    from sensors import InputError
    from sensors.errors import blaming
    from sensors.formats import plain_csv
    from sensors.formats.table import write_table
    from sensors.simulation import simulate_actions

    folder = Path(output)
    data, model, report = folder / "recordings", folder / "actions.model", folder / "report.html"
    with Terminal(about=output) as terminal, blaming(output):
        if not (data / _MARKER).exists() and any(path.exists() for path in (data, model, report)):
            raise InputError("holds files that the demo would overwrite; choose another folder with -o")
        data.mkdir(parents=True, exist_ok=True)
        (data / _MARKER).write_text("These recordings are simulated. `body4d demo` overwrites them.\n")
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
        terminal.say()
        terminal.say("Simulated people are easier than real ones. To try the model:")
        terminal.say(f'  body4d predict "{model}" "{data / dataset.rows[0]["path"]}"')
