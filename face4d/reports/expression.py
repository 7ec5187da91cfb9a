"""The page and the table of `body4d expression`: the video, or the face's deformation, beside its curves."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from body4d.reports.page import BLUE, ORANGE, RED, Block, Page, figure, figure_text, heading, paragraph, table
from body4d.reports.players.scenes import MAX_SURFACES, surface_player
from body4d.reports.words import absences
from face4d.expression.analysis import ExpressionCurves, analyse_expression
from face4d.expression.coding.units import ACTION_UNITS, OPENFACE_TOP
from face4d.expression.measurement.schemes import DENSE
from face4d.reports.face_pictures import face_pictures
from sensors import Surface, SurfaceSequence
from sensors.core.arrays import Array
from sensors.formats.tables.openface import pose_columns

_COLOURS = [[0, "#c9ced6"], [0.35, "#f3d37a"], [0.7, ORANGE], [1, RED]]
_SHOWN_UNITS, _MOST_EVENTS = 6, 200
_OPENFACE_UNITS = [f"AU{unit:02}" for unit in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)]
_LEGEND = {"orientation": "h", "y": 1, "yanchor": "bottom"}


def expression_page(results: Sequence[tuple[str, ExpressionCurves, list[str]]], rate: float | None = None) -> Page:
    """For each face's name, curves and labels of episodes: the face, its action units, its head and its events.

    Args:
        rate: the frame rate that replaced the videos' own, if any.
    """
    blocks = [paragraph("These are movements of the face. An expression is not a feeling.", "quiet")]
    for name, curves, labels in results:
        blocks += [heading(name), *(paragraph(note, "warning") for note in curves.notes)]
        times, pictures = face_pictures(curves, rate)
        if len(curves.times) == 1:
            blocks += _still(curves, pictures)
        else:
            blocks += [_video(curves, times, pictures)] if pictures else [_player(curves, 460), *_units(curves)]
            blocks += [_timeline(curves, labels), *_head(curves), *_events(curves)]
        blocks += [paragraph(line, "quiet") for line in absence_lines(curves)]
    return Page("Facial expressions", blocks)


def absence_lines(curves: ExpressionCurves) -> list[str]:
    return absences(curves.absent, "No value for")


def deformation_player(recording: Any, height: int = 380) -> Block:
    """A face playing, held still and coloured by how far each point is from rest."""
    return _player(analyse_expression(recording), height)


def _player(curves: ExpressionCurves, height: int) -> Block:
    clip = curves.clip
    shown = slice(None, None, -(-len(clip.times) // MAX_SURFACES))
    points, triangles, moved = clip.geometry.drawn(curves.change[shown], clip.neutral)
    frames = SurfaceSequence([Surface(each, triangles) for each in points], times=clip.times[shown], metric=False)
    block = surface_player(frames)
    content = block.get("motion") or block["figure"]
    trace = content.get("traces", content.get("data"))[0]
    scale = {"colorscale": _COLOURS, "cmin": 0, "cmax": max(float(np.percentile(moved, 99.5)), 2), "showscale": True}
    scale["colorbar"] = {"title": {"text": "mm from rest"}, "thickness": 12, "len": 0.6}
    if len(triangles):
        trace |= scale | {
            "intensity": moved[0].round(1),
            "lighting": {"ambient": 0.6, "diffuse": 0.55, "specular": 0.05},
        }
    else:
        trace["marker"] = scale | {"size": 5, "color": moved[0].round(1)}
    for update, colours in zip(content.get("updates", ()), moved.round(1), strict=False):
        update["intensity" if len(triangles) else "marker.color"] = [colours]
        for corner in "ijk":
            update.pop(corner, None)
    content["layout"]["height"] = height
    return block


def _timeline(curves: ExpressionCurves, labels: list[str]) -> Block:
    line = {"type": "scatter", "mode": "lines", "x": curves.times.round(3), "y": curves.intensity.round(2)}
    apexes = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [episode.apex for episode in curves.episodes],
        "y": [episode.intensity for episode in curves.episodes],
        "text": list(map(figure_text, labels)) or "apex",
        "textposition": "top center",
        "cliponaxis": False,
        "marker": {"color": RED, "size": 8},
        "hoverinfo": "x+y",
    }
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": BLUE, "opacity": 0.1, "line": {"width": 0}}
    layout = {
        "showlegend": False,
        "shapes": [band | {"x0": episode.onset, "x1": episode.offset} for episode in curves.episodes],
        "xaxis": {"title": {"text": "Seconds. Shaded from onset to offset."}, "range": curves.times[[0, -1]]},
        "margin": {"r": 40},
        "yaxis": {"title": {"text": "Intensity, mm"}, "rangemode": "tozero"},
    }
    return figure([line | {"line": {"color": BLUE}, "hoverinfo": "x+y"}, apexes], layout, 220)


def _unit_lines(curves: ExpressionCurves) -> list[dict[str, Any]]:
    shown = [name for name in curves.units if name not in curves.absent and name != "AU45"]
    strongest = sorted(shown, key=lambda name: -np.nanmean(curves.units[name] ** 2))[:_SHOWN_UNITS]
    return [_line(curves, _unit_name(name), curves.units[name].round(2)) for name in sorted(strongest)]


def _unit_name(unit: str) -> str:
    return f"{unit} {ACTION_UNITS[unit][0]}" if unit in ACTION_UNITS else unit


def _line(curves: ExpressionCurves, name: str, values: Array) -> dict[str, Any]:
    return {"type": "scatter", "mode": "lines", "x": curves.times.round(3), "y": values, "name": figure_text(name)}


def _axes(curves: ExpressionCurves, title: str) -> dict[str, Any]:
    seconds = {"title": {"text": "Seconds"}, "range": curves.times[[0, -1]]}
    return {"legend": _LEGEND, "margin": {"r": 40}, "xaxis": seconds, "yaxis": {"title": {"text": title}}}


def _units(curves: ExpressionCurves) -> list[Block]:
    lines = _unit_lines(curves)
    return [figure(lines, _axes(curves, "Action units"), 240)] if lines else []


def _beside(picture: str, layout: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The trace of a picture, and a layout that leaves the left third to it."""
    trace = {"type": "image", "source": picture, "xaxis": "x2", "yaxis": "y2", "hoverinfo": "skip"}
    room = {"xaxis": layout["xaxis"] | {"domain": [0.42, 1]}, "height": 380}
    return trace, layout | room | {
        "xaxis2": {"domain": [0, 0.33], "visible": False},
        "yaxis2": {"anchor": "x2", "visible": False},
    }


def _video(curves: ExpressionCurves, times: list[float], pictures: list[str]) -> Block:
    layout = _axes(curves, "Action units")
    layout["yaxis"]["range"] = [0, 1.02]
    picture, layout = _beside(pictures[0], layout)
    cursor = {"type": "scatter", "mode": "lines", "y": [0, 1.02], "dx": 1e-6, "showlegend": False, "hoverinfo": "skip"}
    lines = _unit_lines(curves)
    # An update reaches every trace. The curves have an `x` of their own, so that `x0` moves the cursor alone.
    updates = [{"source": [each], "x0": [0, time]} for time, each in zip(times, pictures, strict=True)]
    traces = [picture, cursor | {"line": {"color": "#1f2933", "width": 1}}, *lines]
    motion = {"times": times, "traces": traces, "updates": updates, "layout": layout}
    return {"kind": "player", "caption": "", "motion": motion}


def _still(curves: ExpressionCurves, pictures: list[str]) -> list[Block]:
    label, confidence = curves.named(0)
    shown = [name for name in curves.units if name not in curves.absent]
    bars = {
        "type": "bar",
        "x": shown,
        "y": [round(curves.units[name][0], 2) for name in shown],
        "marker": {"color": BLUE},
    }
    traces = [bars | {"hovertext": list(map(_unit_name, shown))}]
    layout = {"xaxis": {}, "yaxis": {"title": {"text": "Action units"}, "range": [0, 1]}}
    if pictures:
        picture, layout = _beside(pictures[0], layout)
        traces.append(picture)
    blocks = [paragraph(f"{label.capitalize()}, {confidence:.0%}", "lead")] if label else []
    if "head" not in curves.absent:
        blocks.append(
            paragraph(
                "The head has a yaw of {:.0f}, a pitch of {:.0f} and a roll of {:.0f} degrees.".format(*curves.head[0])
            )
        )
    return [*blocks, *([] if pictures else [_player(curves, 460)]), figure(traces, layout, 380)]


def _head(curves: ExpressionCurves) -> list[Block]:
    names = ("Yaw, to their left", "Pitch, upwards", "Roll, to their right")
    lines = [_line(curves, name, angles.round(1)) for name, angles in zip(names, curves.head.T, strict=True)]
    return [] if "head" in curves.absent else [figure(lines, _axes(curves, "Head, degrees"), 220)]


def _events(curves: ExpressionCurves) -> list[Block]:
    events = [event for event in curves.events if event.label != "blink"]
    rows = [(one.label, f"{one.start:.2f}", f"{one.end:.2f}", f"{one.confidence:.0%}") for one in events[:_MOST_EVENTS]]
    blocks = [table(("Event", "From, s", "To, s", "Confidence"), rows)] if rows else []
    if len(events) > len(rows):
        blocks.append(paragraph(f"These are the first {len(rows)} of {len(events)} events.", "quiet"))
    return blocks if "blinks" in curves.absent else [*blocks, paragraph(f"Blinks: {len(curves.events) - len(events)}")]


def page_of(curves: ExpressionCurves) -> Page:
    labels = [label or "" for label, _ in curves.episode_labels()]
    return expression_page([(curves.clip.motion.source or "Recording", curves, labels)])


def records_of(curves: ExpressionCurves) -> Iterable[dict[str, Any]]:
    """A row for each frame: OpenFace's columns in its units and axes, and then our own."""
    times, missing = curves.times, np.full(len(curves.times), np.nan)
    units = {name: curves.units.get(name, missing) for name in sorted({*ACTION_UNITS, *curves.units})}
    gaze_x, gaze_y = np.radians(curves.gaze * [1, -1]).T
    labels, confidences = curves.frame_labels()
    columns = {
        "frame": _first_frame(curves) + np.arange(len(times)),
        "face_id": np.full(len(times), curves.track),
        "timestamp": times,
        "success": curves.clip.seen.astype(int),
        "gaze_angle_x": gaze_x.round(3),
        "gaze_angle_y": gaze_y.round(3),
        **{name: values.round(3) for name, values in pose_columns(curves.pose).items()},
        **{f"{name}_r": (OPENFACE_TOP * units[name]).round(2) for name in _OPENFACE_UNITS},
        "time": times,
        "intensity": curves.intensity.round(3),
        "expression": np.array(labels),
        "expression_confidence": confidences.round(3),
        **dict(zip(("yaw", "pitch", "roll"), curves.head.round(2).T, strict=True)),
        "blink": _during(curves, "blink", units["AU45"]),
        **{label: _during(curves, label, curves.pose[:, 0, 0]) for label in ("nod", "shake")},
        **{name: values.round(3) for name, values in (units | curves.blendshapes).items()},
    }
    for row in zip(*(values.tolist() for values in columns.values()), strict=True):
        yield dict(zip(columns, row, strict=True))


def _first_frame(curves: ExpressionCurves) -> int:
    """Frames count from 1. A face that comes into a video later starts at the frame of that time."""
    motion = curves.clip.motion
    return 1 if motion.scheme == DENSE else 1 + round(motion.times[0] * (motion.rate or 0))


def _during(curves: ExpressionCurves, label: str, evidence: Array) -> Array:
    """1 in the frames of such an event, 0 in the others, and None where there is no `evidence` either way."""
    inside = np.zeros(len(curves.times), int)
    for event in curves.events:
        if event.label == label:
            inside[np.searchsorted(curves.times, event.start) : np.searchsorted(curves.times, event.end, "right")] = 1
    return np.where(np.isnan(evidence), np.array(None), inside)
