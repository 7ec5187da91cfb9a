"""The figures of the exercise report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from body4d.rehab.comparison import AngleCurves
from sensors.arrays import Array
from tasks.reports.page import BLUE, GREY, RED, Block, figure, figure_text

_BAND = "#e1e6ec"


def curves_figure(curves: AngleCurves, progress: Array, turn: str) -> Block:
    """An angle through each repetition, in the band of the references."""
    data: list[dict[str, Any]] = [
        {"y": curves.low.round(1), "line": {"width": 0}, "hoverinfo": "skip"},
        {"y": curves.high.round(1), "line": {"width": 0}, "fill": "tonexty", "fillcolor": _BAND, "hoverinfo": "skip"},
        {"y": curves.mean.round(1), "line": {"color": GREY, "dash": "dot"}, "name": "reference"},
    ]
    for number, (degrees, fault) in enumerate(zip(curves.repetitions, curves.faulty, strict=True), 1):
        data.append(
            {"y": degrees.round(1), "line": {"color": RED if fault else BLUE, "width": 1.5}, "name": f"{number}"}
        )
    ticks = [0, int(np.argmin(np.abs(progress - 1))), len(progress) - 1]
    name = curves.angle.replace("_", " ").replace("hip flexion", "hip flexion (thigh from upright)")
    layout = _layout(f"{name}, degrees") | {"xaxis": {"tickvals": ticks, "ticktext": ["start", turn, "end"]}}
    return figure([{"mode": "lines", **trace} for trace in data], layout, 240)


def progress_figure(
    title: str, values: Sequence[float | None], goal: float, span: Sequence[float] | None = None
) -> Block:
    """A value at each visit, under a dotted line for the goal."""
    places = list(range(1, len(values) + 1))
    data: list[dict[str, Any]] = [
        {"x": [0.7, places[-1] + 0.3], "y": [goal] * 2, "mode": "lines", "line": {"color": GREY, "dash": "dot"}},
        {"x": places, "y": values, "mode": "lines+markers", "line": {"color": BLUE}, "connectgaps": True},
    ]
    axes = {
        "xaxis": {"tickvals": places[:: len(places) // 8 + 1], "tickprefix": "visit "},
        "yaxis": {"range": span} if span else {},
    }
    return figure([trace | {"hovertemplate": "%{y:.0f}<extra></extra>"} for trace in data], _layout(title) | axes, 240)


def _layout(title: str) -> dict[str, Any]:
    text = figure_text(title[0].upper() + title[1:])
    return {"title": {"text": text, "font": {"size": 14}, "x": 0.02}, "showlegend": False, "margin": {"t": 36, "b": 28}}
