"""An animated 3D skeleton."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from body4d.reports.page import GREY, RED, SIDE_COLOURS, Block, figure_text
from body4d.reports.players.axes import latest_frames, path_to_follow, scene, to_plotly_axes
from body4d.skeleton.body import Body
from sensors import SkeletonSequence
from sensors.anatomy.joints import side_of
from sensors.core.arrays import Array
from sensors.motion.angles.segments import in_3d

MAX_FRAMES = 3000
_SIDE_COLOURS = SIDE_COLOURS | {"middle": GREY}
_PALE = dict.fromkeys(_SIDE_COLOURS, "#c3c9d1")


def player(
    tracks: Sequence[SkeletonSequence],
    caption: str = "",
    marked: Collection[str] | Array = (),
    height: int = 380,
    ghost: bool = False,
) -> Block:
    """Tracks playing together at their true speed, left in blue and right in orange.

    The `marked` joints of the first track are red: names, or a (frames, joints) mask. With `ghost`, the other
    tracks are pale. A long recording is thinned to `MAX_FRAMES` frames.
    """
    times = np.unique(np.concatenate([track.times for track in tracks]))
    times = times[:: max(-(-len(times) // MAX_FRAMES), int((tracks[0].rate or 0) / 30), 1)]
    main = tracks[0]
    mask = marked if isinstance(marked, np.ndarray) else np.isin(main.joints, list(marked))
    marks = [main.replace(positions=np.where(mask[..., None], main.positions, np.nan))] if mask.any() else []
    points = np.concatenate([_at(track, times) for track in (*tracks, *marks)], axis=1)
    path, remark = path_to_follow(points[:, : len(main.joints)])
    points = to_plotly_axes(points - path[:, None])
    traces, offset = [], 0
    for number, track in enumerate(tracks):
        traces += _traces(track, offset, _PALE if ghost and number else _SIDE_COLOURS, legend=number == 0)
        offset += len(track.joints)
    if marks:
        traces.append(_dots(main, offset, {"color": RED, "size": 10}))
    layout = {
        "height": height,
        "margin": dict.fromkeys("tblr", 0),
        "legend": {"orientation": "h", "x": 0, "y": 1},
        "uirevision": "keep",
        "scene": scene(points, main.metric, _eye(main)),
    }
    digits = 4 - int(np.log10(max(np.nanmax(np.abs(points)), 1e-9)))
    motion = {"times": times.round(4), "frames": points.round(digits), "traces": traces, "layout": layout}
    return {"kind": "player", "caption": " ".join(filter(None, (caption, remark))), "motion": motion}


def _at(track: SkeletonSequence, times: Array) -> Array:
    latest, absent = latest_frames(track.times, times)
    positions = track.positions[latest]
    positions[absent] = np.nan
    return in_3d(positions)


def _side(joint: str) -> str:
    return side_of(joint) or "middle"


def _traces(track: SkeletonSequence, offset: int, colours: dict[str, str], legend: bool) -> list[dict[str, Any]]:
    traces = []
    for side, colour in colours.items():
        bones = [bone for bone in track.layout.bones if _side(track.joints[bone[1]]) == side]
        points = [point for start, end in bones for point in (start + offset, end + offset, None)]
        style = {"type": "scatter3d", "mode": "lines", "line": {"color": colour, "width": 7}, "hoverinfo": "skip"}
        traces.append({"points": points, "style": {**style, "name": side, "showlegend": legend and side != "middle"}})
    marker = {
        "color": [colours[_side(joint)] for joint in track.joints],
        "size": [16 if joint == "head" else 7 for joint in track.joints],
    }
    return [*traces, _dots(track, offset, marker)]


def _dots(track: SkeletonSequence, offset: int, marker: dict[str, Any]) -> dict[str, Any]:
    style = {
        "type": "scatter3d",
        "mode": "markers",
        "marker": marker | {"opacity": 1, "line": {"width": 0}},
        "text": list(map(figure_text, track.joints)),
        "hoverinfo": "text",
        "showlegend": False,
    }
    return {"points": list(range(offset, offset + len(track.joints))), "style": style}


def _eye(main: SkeletonSequence) -> Array:
    """In front of the main person and a little to one side."""
    if main.dimensions == 2:
        return np.array([0.0, 0.0, 1.0])
    seen = main.positions[np.isfinite(main.positions).any(axis=(1, 2))][:30]
    return np.nan_to_num(Body(seen, main.layout).mean_facing @ [-0.45, 0.25, 1], nan=1)
