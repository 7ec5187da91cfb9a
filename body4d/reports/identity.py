"""The page of an evaluation of identity, by gait or by any other modality."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from body4d.learning.identity import IdentityEvaluation
from body4d.learning.identity.evaluation import OpenSet
from body4d.learning.identity.metrics import Trials, accept_rates
from body4d.reports.page import BLUE, GREY, ORANGE, RED, Block, Page, columns, figure, heading, paragraph, table
from sensors.core.arrays import Array

CUE_HEADER = ("Cue", "Rank-1", "Rank-5", "mAP", "EER")
_CUE_COLOURS = (ORANGE, "#2f8f5b", "#8e5bb5", GREY, RED, "#1597a5", "#a08a1e", "#d16ba5")
_PLOTTED_RANKS = 20
_LISTED_MISSES = 100
_LEGEND = {"x": 0.98, "y": 0.04, "xanchor": "right", "yanchor": "bottom"}


def headlines(result: IdentityEvaluation) -> list[str]:
    trials, (low, high) = result.trials, result.interval
    count = f"{(trials.ranks == 1).sum()} of {len(trials.ranks)} searches among {result.people} people"
    lines = [f"Rank-1 {trials.rank1:.1%} (95% interval {low:.1%} to {high:.1%}; {count})"]
    if searches := result.open_set:
        strangers = f"{(searches.strangers > 0).sum()} of {len(searches.strangers)}"
        lines.append(
            f"At the default threshold, {searches.true_accepts:.1%} of enrolled people are named and "
            f"{searches.false_accepts:.1%} of strangers are accepted ({strangers})."
        )
    return lines


def cue_rows(result: IdentityEvaluation) -> list[list[str]]:
    return [
        [name, *(f"{share:.1%}" for share in (t.rank1, t.cmc(5)[-1], t.mean_average_precision, t.equal_error_rate))]
        for name, t in _curves(result).items()
    ]


def identity_page(result: IdentityEvaluation, more: tuple[Block, ...] = ()) -> Page:
    """The measures of each cue, CMC and ROC, strangers against the threshold, the misses, and `more` blocks."""
    first, *others = headlines(result)
    blocks = [
        paragraph(first, "lead"),
        *map(paragraph, others),
        paragraph(f"Protocol: {result.splits.protocol}.", "quiet"),
        *(paragraph(warning, "warning") for warning in result.warnings),
        heading("Each cue"),
        table(CUE_HEADER, cue_rows(result)),
        columns(_cmc(result), _roc(result)),
    ]
    if result.open_set:
        blocks += [
            heading("Strangers"),
            paragraph("Each of up to five groups of people was left out of the gallery and searched for.", "quiet"),
            columns(_margins(result.open_set), _open_set_curve(result.open_set)),
        ]
    return Page(
        f"Identification: {result.probes.name}",
        [*blocks, heading("Searches in which another person came first"), _misses(result), *more],
    )


def _curves(result: IdentityEvaluation) -> dict[str, Trials]:
    return {"all cues": result.trials, **result.cues}


def _lines(curves: dict[str, tuple[Array, Array]]) -> list[dict[str, Any]]:
    colours = [BLUE, *_CUE_COLOURS * len(curves)]
    return [
        {
            "x": x,
            "y": y,
            "name": name,
            "mode": "lines",
            "line": {"color": colour, "width": 3 if colour == BLUE else 1.5},
        }
        for (name, (x, y)), colour in zip(curves.items(), colours, strict=False)
    ]


def _shares(title: str) -> dict[str, Any]:
    return {"title": {"text": title}, "tickformat": ".0%", "range": [0, 1.02]}


def _rare_shares(title: str, least: float) -> dict[str, Any]:
    ticks = {"tickvals": [1e-4, 1e-3, 0.01, 0.1, 1], "ticktext": ["0.01%", "0.1%", "1%", "10%", "100%"]}
    return {"title": {"text": title}, "type": "log", "range": [float(np.log10(least)), 0], **ticks}


def _from(least: float, false: Array, true: Array) -> tuple[Array, Array]:
    """A curve of accept rates that starts at the edge of a logarithmic axis."""
    first = np.searchsorted(false, least, side="right") - 1
    return np.maximum(false[first:], least), true[first:]


def _cmc(result: IdentityEvaluation) -> Block:
    count = min(result.people, _PLOTTED_RANKS)
    curves = {name: (np.arange(1, count + 1), trials.cmc(count)) for name, trials in _curves(result).items()}
    rank = {
        "title": {"text": "Rank (CMC)"},
        "tickvals": [1, *range(5, count + 1, 5)] if count > 10 else curves["all cues"][0],
    }
    return figure(_lines(curves), {"xaxis": rank, "yaxis": _shares("Found by this rank"), "legend": _LEGEND})


def _roc(result: IdentityEvaluation) -> Block:
    least = float(np.clip(1 / len(result.trials.impostor), 1e-4, 0.01))
    curves = {name: _from(least, *t.roc) for name, t in _curves(result).items()}
    axes = {"xaxis": _rare_shares("False accepts of one comparison (ROC)", least), "yaxis": _shares("True accepts")}
    return figure(_lines(curves), axes | {"showlegend": False})


def _margins(searches: OpenSet) -> Block:
    groups = (("enrolled, and first", searches.known, BLUE), ("strangers", searches.strangers, ORANGE))
    bars = [
        {"type": "histogram", "x": x[np.isfinite(x)], "name": name, "marker": {"color": colour}, "bingroup": 1}
        | {"opacity": 0.65, "nbinsx": 50}
        for name, x, colour in groups
    ]
    threshold = {"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper", "line": {"dash": "dash"}}
    layout = {
        "barmode": "overlay",
        "xaxis": {"title": {"text": "Best score, less the threshold"}},
        "yaxis": {"title": {"text": "Searches"}},
        "shapes": [threshold],
        "legend": {"orientation": "h", "y": 1.12},
    }
    return figure(bars, layout)


def _open_set_curve(searches: OpenSet) -> Block:
    false, true = accept_rates(searches.strangers, searches.known)
    least = min(0.5 / len(searches.strangers), 0.005)
    default = {"x": [max(searches.false_accepts, least)], "y": [searches.true_accepts], "name": "default threshold"}
    dot = {"mode": "markers", "marker": {"color": RED, "size": 10}, "cliponaxis": False}
    layout = {"xaxis": _rare_shares("Strangers accepted", least), "yaxis": _shares("Enrolled people named")}
    lines = _lines({"any threshold": _from(least, false, true)})
    return figure([*lines, {**default, **dot}], layout | {"legend": _LEGEND})


def _misses(result: IdentityEvaluation) -> Block:
    ranks = result.trials.ranks
    missed = [place for place in np.argsort(-ranks, kind="stable")[:_LISTED_MISSES] if ranks[place] > 1]
    rows = [
        (row["path"], row["subject"], result.answers[p] or "nobody", f"{ranks[p]:.0f}" if ranks[p] < np.inf else "none")
        for p in missed
        for row in [result.probes.rows[p]]
    ]
    return table(["Recording", "Subject", "Came first", "Rank of the subject"], rows) if rows else paragraph("None.")


page_of = identity_page


def records_of(result: IdentityEvaluation) -> Iterable[dict[str, Any]]:
    return (
        {"path": row["path"], "subject": row["subject"], "answer": answer, "rank": float(rank)}
        for row, answer, rank in zip(result.probes.rows, result.answers, result.trials.ranks, strict=True)
    )
