"""An animated 3D skeleton."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from body4d.skeleton.body import Body
from sensors import SkeletonSequence
from sensors.arrays import Array, unit
from tasks.reports.page import BLUE, GREY, ORANGE, RED, Block, figure_text

MAX_FRAMES = 3000
_SIDE_COLOURS = {"left": BLUE, "right": ORANGE, "middle": GREY}


def player(
    tracks: Sequence[SkeletonSequence], caption: str = "", marked: Collection[str] = (), height: int = 380
) -> Block:
    """Tracks playing together at their true speed, left in blue and right in orange.

    The `marked` joints of the first track are red. A long recording is thinned to `MAX_FRAMES` frames.
    """
    times = np.unique(np.concatenate([track.times for track in tracks]))
    times = times[:: max(-(-len(times) // MAX_FRAMES), int((tracks[0].rate or 0) / 30), 1)]
    points = _to_plotly_axes(np.concatenate([_at(track, times) for track in tracks], axis=1))
    traces, offset = [], 0
    for number, track in enumerate(tracks):
        traces += _traces(track, offset, marked if number == 0 else (), legend=number == 0)
        offset += len(track.joints)
    layout = {
        "height": height,
        "margin": dict.fromkeys("tblr", 0),
        "legend": {"orientation": "h", "x": 0, "y": 1},
        "uirevision": "keep",
        "scene": _scene(points, tracks[0]),
    }
    digits = 4 - int(np.log10(max(np.nanmax(np.abs(points)), 1e-9)))
    motion = {"times": times.round(4), "frames": points.round(digits), "traces": traces, "layout": layout}
    return {"kind": "player", "caption": caption, "motion": motion}


def _at(track: SkeletonSequence, times: Array) -> Array:
    latest = np.maximum(np.searchsorted(track.times, times, side="right") - 1, 0)
    positions = track.positions[latest]
    positions[np.abs(track.times[latest] - times) > 0.25] = np.nan
    return positions if track.dimensions == 3 else np.dstack([positions, positions[..., :1] * 0])


def _to_plotly_axes(points: Array) -> Array:
    """A rotation that puts our y on plotly's z, which is the axis that it keeps upright."""
    return points[..., [0, 2, 1]] * [1, -1, 1]


def _side(joint: str) -> str:
    return next((side for side in _SIDE_COLOURS if joint.startswith(f"{side}_")), "middle")


def _traces(track: SkeletonSequence, offset: int, marked: Collection[str], legend: bool) -> list[dict[str, Any]]:
    traces: list[dict[str, Any]] = []
    style: dict[str, Any]
    for side, colour in _SIDE_COLOURS.items():
        bones = [bone for bone in track.layout.bones if _side(track.joints[bone[1]]) == side]
        points = [point for start, end in bones for point in (start + offset, end + offset, None)]
        style = {"mode": "lines", "line": {"color": colour, "width": 7}, "name": side, "hoverinfo": "skip"}
        traces.append({"points": points, "style": style | {"showlegend": legend and side != "middle"}})
    marker = {
        "color": [RED if joint in marked else _SIDE_COLOURS[_side(joint)] for joint in track.joints],
        "size": [20 if joint in marked else 16 if joint == "head" else 7 for joint in track.joints],
        "opacity": 1,
        "line": {"width": 0},
    }
    names = list(map(figure_text, track.joints))
    style = {"mode": "markers", "marker": marker, "text": names, "hoverinfo": "text", "showlegend": False}
    traces.append({"points": list(range(offset, offset + len(names))), "style": style})
    return [trace | {"style": {"type": "scatter3d", **trace["style"]}} for trace in traces]


def _scene(points: Array, main: SkeletonSequence) -> dict[str, Any]:
    """Equal scales on all axes, seen from the front of the main person and a little to one side."""
    low, high = np.nanpercentile(points.reshape(-1, 3), [0.05, 99.95], axis=0)
    longest = (high - low).max() or 1.0
    sizes = np.maximum(high - low, 0.6 * longest) + 0.1 * longest
    scene: dict[str, Any] = {
        f"{axis}axis": {
            "range": [centre - size / 2, centre + size / 2],
            "title": {"text": ""},
            "showticklabels": axis == "z" and main.metric,
            "ticksuffix": " m",
            "showspikes": False,
            "zeroline": False,
            "showbackground": axis == "z",
            "backgroundcolor": "#f3f5f7",
        }
        for axis, centre, size in zip("xyz", (low + high) / 2, sizes, strict=True)
    }
    seen = main.positions[np.isfinite(main.positions).any(axis=(1, 2))][:30]
    eye = np.array([0.0, 0.0, 1.0])
    if main.dimensions == 3:
        eye = np.nan_to_num(Body(seen, main.layout).mean_facing @ [-0.45, 0.25, 1], nan=1)
    scene["camera"] = {"eye": dict(zip("xyz", 1.8 * unit(_to_plotly_axes(eye)), strict=True))}
    return scene | {"aspectmode": "manual", "aspectratio": dict(zip("xyz", sizes / sizes.max(), strict=True))}
