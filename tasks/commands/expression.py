"""`body4d expression`."""

from typing import Annotated, Any

from typer import Option

from tasks.commands.options import Json, Neutral, Paths, Reading, reads_recordings
from tasks.terminal import Terminal

_COLUMNS = ("Recording", "Onset, s", "Apex", "Offset", "Intensity, mm", "Label")
# A browser draws only so many 3D scenes on one page.
_MOST_ON_A_PAGE = 12


@reads_recordings
def expression(
    paths: Paths,
    reading: Reading,
    model: Annotated[str | None, Option(help="A model from `body4d train`, to label each episode.")] = None,
    neutral: Neutral = None,
    output: Annotated[
        str | None, Option("--output", "-o", "--csv", metavar="CSV", help="Write the intensity and action units.")
    ] = None,
    report: Annotated[str | None, Option(metavar="HTML", help="Write a page that plays the face.")] = None,
    force: Annotated[bool, Option("--force", help="Replace a table that exists.")] = False,
    as_json: Json = False,
) -> None:
    """Measure a face's movement: onset, apex and offset, intensity, and action units."""
    from face4d import analyse_expression
    from tasks.commands.models import load_recognizer

    with Terminal(as_json, about=model) as terminal:
        recognizer = load_recognizer(model) if model else None
        kind = recognizer.views_.kind if recognizer else None
        rest, results = neutral and _load_face(neutral, kind, reading), []
        with terminal.progress("Measuring", len(paths)) as advance:
            for path in paths:
                with terminal.attempt(path):
                    curves = analyse_expression(_load_face(path, kind, reading), rest)
                    labels = recognizer.predict(curves.episode_clips()).tolist() if recognizer else []
                    results.append((path, curves, list(map(str, labels))))
                    _emit(*results[-1], terminal)
                advance()
        width = len(_COLUMNS) - (not recognizer)
        terminal.table(_COLUMNS[:width], [row[:width] for result in results for row in _rows(*result)])
        if results and report:
            from tasks.reports.expression import write_expressions

            write_expressions(results[:_MOST_ON_A_PAGE], report)
            terminal.say(f"Report: {report} ({min(len(results), _MOST_ON_A_PAGE)} of {len(results)} recordings)")
        if results and output:
            _write_curves(results, output, force)
            terminal.say(f"Curves: {output}")


def _load_face(path: str, kind: str | None, reading: Reading) -> Any:
    from face4d.expression.telling import is_colour_video
    from sensors import load
    from sensors.errors import blaming
    from tasks.commands.models import reading_for

    with blaming(path):
        return load(path, **reading_for(kind or ("face" if is_colour_video(path) else None), path, reading))


def _emit(path: str, curves: Any, labels: list[str], terminal: Terminal) -> None:
    for note in curves.notes:
        terminal.note(f"note: {path}: {note}")
    episodes = [each._asdict() | ({"label": labels[n]} if labels else {}) for n, each in enumerate(curves.episodes)]
    over_time = {"times": curves.times, "intensity": curves.intensity.round(3)}
    units = {name: values.round(3) for name, values in curves.units.items()}
    terminal.emit({"path": path, "episodes": episodes, **over_time, "units": units, "notes": curves.notes})


def _rows(path: str, curves: Any, labels: list[str]) -> list[list[str]]:
    rows = [
        [path, *(f"{value:.2f}" for value in episode), *labels[place : place + 1]]
        for place, episode in enumerate(curves.episodes)
    ]
    return rows or [[path, "none", "", "", "", ""]]


def _write_curves(results: list[Any], path: str, force: bool) -> None:
    import numpy as np

    from sensors.formats.table import write_table

    units = list(dict.fromkeys(name for _, curves, _ in results for name in curves.units))
    rows = []
    for name, curves, _ in results:
        strengths = [curves.units.get(unit, curves.times * np.nan).round(3) for unit in units]
        table = np.column_stack([curves.times.round(6), curves.intensity.round(3), *strengths])
        rows += [[name, *(None if np.isnan(value) else value for value in row)] for row in table.tolist()]
    write_table(path, ["path", "time", "intensity", *units], rows, force)
