"""The lines, the tables and the page of `body4d rehab evaluate`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from body4d.rehab import RehabEvaluation
from body4d.rehab.scoring.limits import PASS_MARK
from body4d.reports.page import BLUE, GREY, RED, Block, Page, figure, figure_text, heading, paragraph, table

_MEASURES = {
    "accuracy": ("Accuracy", "{:.1%}", "always giving the commoner label"),
    "auc": ("AUC", "{:.3f}", "chance"),
    "mae": ("Mean absolute error", "{:.1f}", "predicting the mean"),
    "spearman": ("Spearman", "{:.2f}", "chance"),
}
_LISTED_MISTAKES = 30


def headlines(result: RehabEvaluation) -> Iterator[str]:
    baselines = result.baselines()
    for key, value in result.measures().items():
        (name, _, trivial), (low, high) = _MEASURES[key], result.intervals[key]
        interval = f"95% interval {_shown(key, low)} to {_shown(key, high)}"
        yield f"{name} {_shown(key, value)} ({interval}); {trivial} gives {_shown(key, baselines[key])}"


def refusals(result: RehabEvaluation) -> list[str]:
    count = int(result.refused.sum())
    return [f'`score` would answer "cannot score" for {count} recordings; here they were scored.'] if count else []


def exercise_table(result: RehabEvaluation) -> tuple[list[str], list[list[str]]]:
    """The header and the rows; no rows if there is only one exercise."""
    measures = result.by_exercise()
    rows = [[name, *(_shown(key, value) for key, value in each.items())] for name, each in measures.items()]
    return ["Exercise", *(_MEASURES[key][0] for key in result.measures())], rows if len(rows) > 1 else []


def predictions(result: RehabEvaluation) -> list[dict[str, Any]]:
    return [
        {"path": row.path, "exercise": row.exercise, "score": score, "refused": refused}
        | ({"truth": truth} if result.by_score else {"truth": _label(truth), "label": _label(score >= PASS_MARK)})
        for row, truth, score, refused in zip(result.tested, result.truth, result.scores, result.refused, strict=True)
    ]


def evaluation_page(result: RehabEvaluation, name: str) -> Page:
    """The measures, every score against the truth, and the recordings that were judged worst."""
    header, rows = exercise_table(result)
    blocks = [
        *(paragraph(line, "lead") for line in headlines(result)),
        paragraph(f"{len(result.tested)} recordings; {result.splits.protocol}.", "quiet"),
        *(paragraph(line, "warning") for line in (*refusals(result), *result.splits.warnings)),
        *([table(header, rows)] if rows else []),
        heading("Every score"),
        _agreement(result) if result.by_score else _separation(result),
        heading("Worst mistakes"),
        _mistakes(result),
    ]
    return Page(f"Evaluation: {name}", blocks)


def _agreement(result: RehabEvaluation) -> Block:
    line = {"x": [0, 100], "y": [0, 100], "mode": "lines", "line": {"color": GREY, "dash": "dot"}, "showlegend": False}
    points = [
        {"x": own.truth, "y": own.scores.round(1), "text": _paths(own), "name": figure_text(name), "mode": "markers"}
        for name in dict.fromkeys(result.exercises)
        for own in [result.of(result.exercises == name)]
    ]
    axes = {"xaxis": {"title": {"text": "Clinician's score"}}, "yaxis": {"title": {"text": "Our score"}}}
    return figure([line, *points], axes, 460)


def _separation(result: RehabEvaluation) -> Block:
    dots = {"type": "box", "orientation": "h", "boxpoints": "all", "pointpos": 0, "jitter": 1, "hoveron": "points"}
    dots |= {"line": {"width": 0}, "fillcolor": "rgba(0,0,0,0)"}
    data = [
        {"x": own.scores.round(1), "y": list(map(figure_text, own.exercises)), "text": _paths(own), **dots}
        | {"name": _label(correct), "marker": {"color": colour, "size": 4}}
        for correct, colour in ((True, BLUE), (False, RED))
        for own in [result.of(result.truth == correct)]
    ]
    mark = {"type": "line", "x0": PASS_MARK, "x1": PASS_MARK, "y0": 0, "y1": 1, "yref": "paper"}
    layout = {
        "boxmode": "group",
        "showlegend": False,
        "xaxis": {
            "title": {"text": "Score of correct recordings (blue, above) and of incorrect ones (red, below)"},
            "range": [0, 101],
        },
        "yaxis": {"type": "category", "autorange": "reversed", "ticksuffix": " "},
        "shapes": [mark | {"line": {"color": GREY, "dash": "dot"}}],
    }
    return figure(data, layout, 140 + 44 * len(set(result.exercises)))


def _mistakes(result: RehabEvaluation) -> Block:
    if result.by_score:
        errors = np.abs(result.scores - result.truth)
    else:
        errors = np.where(result.truth, PASS_MARK - result.scores, result.scores - PASS_MARK)
    rows = [
        [row.path, row.exercise, f"{row.score:.0f}" if result.by_score else _label(row.correct), f"{score:.0f}"]
        for place in np.argsort(-errors)[: min(_LISTED_MISTAKES, np.count_nonzero(errors > 0))]
        for row, score in [(result.tested[place], result.scores[place])]
    ]
    return table(["Recording", "Exercise", "Truth", "Our score"], rows) if rows else paragraph("There were none.")


def _paths(result: RehabEvaluation) -> list[str]:
    return [figure_text(row.path) for row in result.tested]


def _label(correct: Any) -> str:
    return "correct" if correct else "incorrect"


def _shown(key: str, value: float) -> str:
    return _MEASURES[key][1].format(value) if np.isfinite(value) else "none"


def page_of(result: RehabEvaluation) -> Page:
    return evaluation_page(result, "exercises")


records_of = predictions
