"""The page and the table of `body4d symmetry`: left against right in each task, and across visits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from body4d.reports.page import BLUE, GREY, ORANGE, Block, Page, figure, figure_text, heading, paragraph, table
from body4d.reports.words import absences
from face4d.expression.symmetry import TASKS, FacialSymmetry, SideMovement

COLUMNS = ("Task", "Left, mm", "Right, mm", "Symmetry", "95% interval", "Repetitions", "Since the first visit")
_CHANGES = {True: "better", False: "worse", None: "no clear change"}
Visits = Sequence[tuple[str, FacialSymmetry]]


def verdict(result: FacialSymmetry) -> str:
    if result.weak_side:
        return f"The person's {result.weak_side} side moves less than the other, by more than in most healthy faces."
    return "No clear difference between the sides."


def changes(visits: Visits) -> Iterator[dict[str, str]]:
    """For each visit, how each task has changed since the first visit at which it was measured."""
    first: dict[str, SideMovement] = {}
    for _, result in visits:
        yield {name: _CHANGES[task.improved(first[name])] for name, task in result.tasks.items() if name in first}
        first = {**result.tasks, **first}


def rows_of(result: FacialSymmetry, change: dict[str, str]) -> list[list[str]]:
    return [
        [
            name,
            f"{task.left:.1f}",
            f"{task.right:.1f}",
            f"{task.symmetry:.0%}",
            "{:.0%} to {:.0%}".format(*task.interval),
            str(task.repetitions),
            change.get(name, ""),
        ]
        for name, task in result.tasks.items()
    ]


def symmetry_page(visits: Visits) -> Page:
    """A page for one person's visits, each with its name, from the earliest to the latest."""
    caveat = "Symmetry is the weaker side's movement as a share of the stronger's. It is no diagnosis."
    blocks, width = [paragraph(caveat, "quiet")], len(COLUMNS) - (1 if len(visits) == 1 else 0)
    if len(visits) > 1:
        blocks += [heading("Progress"), _progress(visits)]
    for (name, result), change in zip(visits, changes(visits), strict=True):
        blocks += [heading(name), paragraph(verdict(result), "lead"), _sides(result)]
        blocks += [table(COLUMNS[:width], (row[:width] for row in rows_of(result, change)))]
        blocks += [paragraph(line, "quiet") for line in (*absences(result.absent, "No value for"), *result.notes)]
    return Page("Facial symmetry", blocks)


def _sides(result: FacialSymmetry) -> Block:
    bars = [
        {"type": "bar", "name": side.title(), "x": [*result.tasks], "marker": {"color": colour}}
        | {"y": [round(getattr(task, side), 2) for task in result.tasks.values()]}
        for side, colour in (("left", BLUE), ("right", ORANGE))
    ]
    return figure(bars, {"yaxis": {"title": {"text": "Movement, mm"}}, "bargap": 0.5}, 220)


def _progress(visits: Visits) -> Block:
    lines = []
    for name, colour in zip(TASKS, (BLUE, GREY, ORANGE), strict=True):
        own = {place: result.tasks[name] for place, (_, result) in enumerate(visits) if name in result.tasks}
        below, above = ([abs(task.interval[end] - task.symmetry) for task in own.values()] for end in (0, 1))
        line = {"type": "scatter", "mode": "lines+markers", "name": name, "line": {"color": colour}, "x": [*own]}
        errors = {"array": above, "arrayminus": below, "thickness": 1}
        lines += [line | {"y": [task.symmetry for task in own.values()], "error_y": errors}] if own else []
    names = {
        "tickvals": [*range(len(visits))],
        "ticktext": [figure_text(name) for name, _ in visits],
        "zeroline": False,
    }
    return figure(
        lines, {"xaxis": names, "yaxis": {"title": {"text": "Symmetry"}, "tickformat": ".0%", "range": [0, 1.05]}}, 300
    )


def page_of(result: FacialSymmetry) -> Page:
    return symmetry_page([(result.source or "Recording", result)])


def records_of(result: FacialSymmetry) -> Iterable[dict[str, Any]]:
    for name, task in result.tasks.items():
        low, high = task.interval
        numbers = {"left_mm": task.left, "right_mm": task.right, "symmetry": task.symmetry, "low": low, "high": high}
        facts = {"repetitions": task.repetitions, "weak_side": task.weak_side}
        yield {"task": name} | {key: round(value, 3) for key, value in numbers.items()} | facts
