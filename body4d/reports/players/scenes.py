"""Players for depth pictures, meshes, clouds and face landmarks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from body4d.reports.page import BLUE, GREY, ORANGE, Block, figure, jpeg_address
from body4d.reports.players.axes import latest_frames, scene, to_plotly_axes
from body4d.surface.repair import surface_area
from sensors import DepthSequence, Surface, SurfaceSequence
from sensors.core.arrays import Array
from sensors.core.meshes import cells_of, clustered

MAX_PICTURES, MAX_SURFACES, MAX_POINTS_SHOWN, MAX_POINTS_IN_PAGE = 300, 90, 60_000, 360_000
_LONGEST_SIDE, _HEIGHT = 640, 600
_NEAR_TO_FAR = np.array([[253, 231, 120], [240, 140, 60], [190, 60, 110], [90, 60, 160], [30, 50, 110]])
_COLOUR_SCALE = [[place / 4, f"rgb({red},{green},{blue})"] for place, (red, green, blue) in enumerate(_NEAR_TO_FAR)]
MESH_STYLE: dict[str, Any] = {
    "type": "mesh3d",
    "color": "#c9ced6",
    "hoverinfo": "skip",
    "lighting": {"ambient": 0.35, "diffuse": 0.8, "specular": 0.15},
    "lightposition": {"x": -1e4, "y": 1e4, "z": 1e4},
}
# The curves of the 68-point scheme. The face's own left is blue, as in a skeleton.
_CURVES = {
    GREY: ([*range(17)], [*range(27, 31)], [*range(31, 36)], [*range(48, 60), 48], [*range(60, 68), 60]),
    ORANGE: ([*range(17, 22)], [*range(36, 42), 36]),
    BLUE: ([*range(22, 27)], [*range(42, 48), 42]),
}


def depth_player(sequence: DepthSequence) -> Block:
    """Depth as shaded pictures, bright where near and white where missing."""
    frames, stride = _spread(len(sequence), MAX_PICTURES), -(-max(sequence.size) // _LONGEST_SIDE)
    samples = np.array([sequence.depth(frame)[::4, ::4] for frame in _spread(len(sequence), 5)])
    levels = np.nanpercentile(samples, np.linspace(0.2, 99.8, 9)) if np.isfinite(samples).any() else np.arange(9.0)
    # Halfway between even steps and even shares, so that a person stands out from a far wall and keeps their shape.
    shares = (np.linspace(0, 1, 9) + (levels - levels[0]) / (np.ptp(levels) or 1)) / 2
    focal = (sequence.camera.fx if sequence.camera else max(sequence.size)) / stride
    pictures = (_shaded(sequence.depth(frame)[::stride, ::stride], levels, shares, focal) for frame in frames)
    updates = [{"source": [jpeg_address(pixels)]} for pixels in pictures]
    ticks = {
        "tickvals": shares[::2],
        "ticktext": [f"{level:.2f} m" if sequence.metric else f"{level:.4g}" for level in levels[::2]],
    }
    key = {"type": "scatter", "x": [None], "y": [None], "mode": "markers", "showlegend": False}
    key["marker"] = {
        "color": [0],
        "cmin": 0,
        "cmax": 1,
        "colorscale": _COLOUR_SCALE,
        "colorbar": ticks | {"thickness": 12},
    }
    layout = {"xaxis": {"visible": False}, "yaxis": {"visible": False, "autorange": "reversed"}}
    return _player(sequence.times[frames], [{"type": "image", "hoverinfo": "skip"}, key], updates, layout)


def surface_player(sequence: SurfaceSequence) -> Block:
    """Meshes or clouds, made coarser where the page would be too heavy."""
    frames = _spread(len(sequence), MAX_SURFACES)
    most = min(MAX_POINTS_SHOWN, MAX_POINTS_IN_PAGE // len(frames))
    surfaces = [thinned(sequence.surface(frame), most)[0] for frame in frames]
    everything = np.concatenate([surface.points for surface in surfaces])
    updates = [_coordinates([surface.points], everything) for surface in surfaces]
    if all(len(surface.triangles) for surface in surfaces):
        trace = dict(MESH_STYLE)
        for update, surface in zip(updates, surfaces, strict=True):
            update |= {name: [corners] for name, corners in zip("ijk", surface.triangles.T, strict=True)}
    else:
        trace = _dots({"size": 2, "colorscale": _COLOUR_SCALE})
        for update in updates:
            update["marker.color"] = update["y"]
    return _player(sequence.times[frames], [trace], updates, {"scene": _scene(everything, sequence.metric)})


def face_player(tracks: Sequence[SurfaceSequence]) -> Block:
    """The landmarks of the main face, and of the others at the same times."""
    main = tracks[0]
    times = main.times[_spread(len(main), MAX_POINTS_IN_PAGE // sum(len(face.surface().points) for face in tracks))]
    traces, paths = [], []
    for face in tracks:
        latest, absent = latest_frames(face.times, times)
        points = np.array([face.surface(frame).points for frame in latest])
        points[absent] = np.nan
        for colour, curves in (_CURVES if face.scheme == "ibug-68" else {}).items():
            traces.append(
                _dots({"size": 3, "color": colour}) | {"mode": "lines+markers", "line": {"color": colour, "width": 5}}
            )
            # The point after the last is missing, and lifts the pen.
            padded = np.pad(points, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
            paths.append(padded[:, [point for curve in curves for point in (*curve, -1)]])
        if face.scheme != "ibug-68":
            traces.append(_dots({"size": 3, "color": GREY}))
            paths.append(points)
    everything = np.concatenate(paths, axis=1).reshape(-1, 3)
    updates = [_coordinates(frame, everything[:: len(everything) // 500 + 1]) for frame in zip(*paths, strict=True)]
    return _player(times, traces, updates, {"scene": _scene(everything, main.metric)})


def _player(times: Array, traces: list[dict[str, Any]], updates: list[dict[str, Any]], layout: dict[str, Any]) -> Block:
    """Each update holds, for an attribute, its value in each trace. One frame needs no controls."""
    for name, values in updates[0].items():
        *group, last = name.split(".")
        for trace, value in zip(traces, values, strict=False):
            (trace[group[0]] if group else trace)[last] = value
    layout |= {"margin": dict.fromkeys("tblr", 8), "uirevision": "keep"}
    if len(times) == 1:
        return figure(traces, layout, _HEIGHT)
    motion = {"times": times.round(4), "traces": traces, "updates": updates, "layout": layout | {"height": _HEIGHT}}
    return {"kind": "player", "caption": "", "motion": motion}


def _spread(count: int, most: int) -> list[int]:
    return list(range(0, count, -(-count // max(most, 1))))


def _shaded(depth: Array, levels: Array, shares: Array, focal: float) -> Array:
    palette = np.array(
        [np.interp(np.linspace(0, 4, 256), range(5), channel) for channel in _NEAR_TO_FAR.T], np.float32
    ).T
    colour = palette[(np.interp(np.nan_to_num(depth), levels, shares) * 255).astype(np.uint8)]
    rise = np.pad(depth[2:, 2:] - depth[:-2, :-2], 1) * focal / depth
    light = 0.85 + 0.15 * np.tanh(np.nan_to_num(-rise) / 5)
    return np.where(np.isnan(depth)[..., None], 255, colour * light[..., None]).astype(np.uint8)


def thinned(surface: Surface, most: int) -> tuple[Surface, Array]:
    """The surface less its missing points, made coarser until about `most` are left, and a given point near each."""
    finite = np.isfinite(surface.points.sum(axis=1))
    points, places = surface.points[finite], np.flatnonzero(finite)
    triangles = (np.cumsum(finite) - 1)[surface.triangles[finite[surface.triangles].all(axis=1)]]
    if len(points) <= most:
        return Surface(points, triangles), places
    if not len(triangles):
        chosen = np.random.default_rng(0).choice(len(points), most, replace=False)
        return Surface(points[chosen]), places[chosen]
    cells = cells_of(points, np.sqrt(1.5 * surface_area(points, triangles) / most) or 1.0)
    return Surface(*clustered(points, triangles, cells)), places[np.unique(cells, return_index=True)[1]]


def _coordinates(parts: Sequence[Array], everything: Array) -> dict[str, Any]:
    size = np.nan_to_num(everything[:: len(everything) // 500 + 1]).std() or 1.0
    turned = [to_plotly_axes(points).round(3 - int(np.floor(np.log10(size)))) for points in parts]
    return {axis: [points[:, place] for points in turned] for place, axis in enumerate("xyz")}


def _dots(marker: dict[str, Any]) -> dict[str, Any]:
    return {"type": "scatter3d", "mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False}


def _scene(points: Array, metric: bool) -> dict[str, Any]:
    """Seen from where a camera would be, and a little to one side."""
    shown = points if np.isfinite(points).any() else np.zeros((1, 3))
    return scene(to_plotly_axes(shown), metric, np.array([0.2, 0.05, 1]))
