"""Drawing the part of plotly's language that our pages use, with matplotlib."""

import base64
import html
import io
import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, NullLocator, PercentFormatter
from matplotlib.transforms import blended_transform_factory
from PIL import Image

from sensors.core.arrays import Array, unit

Spec = dict[str, Any]
_DASHES = {"dash": "--", "dot": ":", "dashdot": "-.", "longdash": "--"}
_SYMBOLS = {"x": "x", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v"}
# A figure's height is in the pixels of a page that is about twice as wide.
POINTS_A_PIXEL = 0.56
_LETTERS_A_SHEET = 140
_GRID, _DEFAULT_COLOUR = "#eef0f2", "#2563a8"


class Box(NamedTuple):
    """A part of a sheet, in shares of it from the lower left."""

    left: float
    bottom: float
    width: float
    height: float


def draw_figure(sheet: Figure, box: Box, figure: Spec) -> None:
    layout, traces = figure["layout"], figure["data"]
    if "scene" in layout or any(trace.get("type") == "image" for trace in traces):
        _draw_scene(sheet.add_axes(box), traces, layout)
        return
    panels: dict[tuple[str, str], Axes] = {}
    named = [trace for trace in traces if trace.get("name") and trace.get("showlegend", True)]
    with_legend = layout.get("showlegend", len(named) > 1) and bool(named)
    title = _plain(layout.get("title", {}).get("text", ""))
    sheet.text(box.left + 0.045, box.bottom + box.height - 0.003, title, size=7.5, va="top")
    previous: Array | None = None
    colours = layout.get("colorway") or [f"C{number}" for number in range(10)]
    for number, trace in enumerate(traces):
        key = (trace.get("xaxis", "x"), trace.get("yaxis", "y"))
        axes = panels[key] = panels.get(key) or sheet.add_axes(box)
        label = _plain(trace["name"]) if with_legend and any(trace is each for each in named) else None
        kind, alike = trace.get("type", "scatter"), [each.get("type") for each in traces]
        if kind == "scatter":
            previous = _scatter(axes, trace, label, previous, colours[number % len(colours)])
        elif kind == "bar":
            grouped = layout.get("barmode", "group") == "group"
            _bars(axes, trace, label, *((alike[:number].count("bar"), alike.count("bar")) if grouped else (0, 1)))
        elif kind == "heatmap":
            _heatmap(axes, trace)
        elif kind == "histogram":
            every = np.concatenate([np.asarray(each["x"], float) for each in traces if each.get("type") == kind])
            axes.hist(trace["x"], np.histogram_bin_edges(every, 40).tolist(), label=label, **_fill(trace))
        elif kind == "box":
            rows = _places(axes, "y", trace["y"]) + 0.4 * (number + 0.5) / len(traces) * 2 - 0.4
            spread = np.random.default_rng(0).uniform(-0.1, 0.1, len(rows))
            axes.scatter(trace["x"], rows + spread, 4, label=label, linewidths=0, **_fill(trace))
    for key, axes in panels.items():
        for shape in layout.get("shapes", ()):
            if shape.get("xref", "x") in (key[0], "paper") and shape.get("yref", "y") in (key[1], "paper"):
                _shape(axes, shape)
        specs = [layout.get(f"{name[0]}axis{name[1:]}", {}) for name in key]
        _dress(axes, *specs)
        _fit(axes, box, specs[0].get("domain", (0, 1)), specs[1].get("domain", (0, 1)), with_legend + bool(title))
    handles = [handle for axes in panels.values() for handle in axes.get_legend_handles_labels()[0]]
    if handles:
        corner = (box.left, box.bottom + box.height - (0.013 if title else 0))
        sheet.legend(handles=handles, loc="upper left", bbox_to_anchor=corner, ncols=6, frameon=False, borderaxespad=0)


def still_of(motion: Spec) -> Spec:
    """The figure of a player's middle frame."""
    frame = len(motion["times"]) // 2
    traces = [dict(trace.get("style", trace)) for trace in motion["traces"]]
    if skin := motion.get("skin"):
        moves = np.reshape(skin["moves"][frame], (-1, 3, 4))[skin["bones"]]
        vertices = np.pad(skin["vertices"], [(0, 0), (0, 1)], constant_values=1)
        traces[0] |= zip("xyz", np.einsum("vb,vbij,vj->iv", skin["weights"], moves, vertices), strict=True)
    elif "updates" in motion:
        for name, values in motion["updates"][frame].items():
            for trace, value in zip(traces, values, strict=False):
                trace[name] = value
    else:
        points = np.vstack([motion["frames"][frame], np.full(3, np.nan)])
        for trace, own in zip(traces, motion["traces"], strict=True):
            trace |= zip("xyz", points[[-1 if point is None else point for point in own["points"]]].T, strict=True)
    return {"data": traces, "layout": motion["layout"]}


def picture_at(address: str) -> Any:
    return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))


def _draw_scene(axes: Axes, traces: list[Spec], layout: Spec) -> None:
    """Pictures as they are, and 3D traces as the scene's camera sees them from afar."""
    axes.set_axis_off()
    axes.set_aspect("equal", "datalim")
    eye = layout.get("scene", {}).get("camera", {}).get("eye", dict.fromkeys("xyz", 1.0))
    towards = unit(np.array([eye[axis] for axis in "xyz"], float) + np.array([0, 1e-9, 0]))
    right = unit(np.cross([0, 0, 1], towards))
    view = np.array([right, np.cross(towards, right), towards])
    for trace in traces:
        if trace.get("type") == "image":
            axes.imshow(picture_at(trace["source"]))
        if "z" not in trace:
            continue
        points = np.array([trace[axis] for axis in "xyz"], float).T @ view.T
        if trace["type"] == "mesh3d":
            corners = points[np.array([trace[name] for name in "ijk"]).T]
            corners = corners[np.argsort(corners[..., 2].sum(axis=1))]
            facing = np.abs(unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, 2:])
            shades = np.nan_to_num(0.4 + 0.6 * facing) * to_rgb(trace.get("color", "#c9ced6"))
            axes.add_collection(PolyCollection(corners[..., :2], color=shades, linewidths=0.2, rasterized=True))
            axes.autoscale_view()
        else:
            _scatter(axes, trace | {"x": points[:, 0], "y": points[:, 1]}, None, None, _DEFAULT_COLOUR)


def _scatter(axes: Axes, trace: Spec, label: str | None, previous: Array | None, usual: str) -> Array:
    y = _places(axes, "y", trace["y"])
    x = _places(axes, "x", trace["x"]) if "x" in trace else trace.get("x0", 0) + trace.get("dx", 1) * np.arange(len(y))
    line, marker, mode = trace.get("line", {}), trace.get("marker", {}), trace.get("mode", "lines")
    colour = _colour(line.get("color") or marker.get("color", usual))
    if fill := trace.get("fill"):
        alpha = trace.get("opacity", None if "fillcolor" in trace else 0.4)
        look = {"facecolor": _colour(trace["fillcolor"]) if "fillcolor" in trace else colour, "alpha": alpha, "lw": 0}
        if fill == "toself":
            axes.fill(x, y, label=label, **look)
        else:
            axes.fill_between(x, 0 if fill == "tozeroy" or previous is None else previous, y, **look)
    if "lines" in mode and line.get("width", 2):
        look = {"lw": POINTS_A_PIXEL * line.get("width", 2), "ls": _DASHES.get(line.get("dash"), "-")}
        steps = "steps-post" if line.get("shape") == "hv" else "default"
        axes.plot(x, y, color=colour, alpha=trace.get("opacity"), drawstyle=steps, label=label, **look)
    if "markers" in mode:
        own = marker.get("color", line.get("color", usual))
        colours = [_colour(each) for each in own] if np.ndim(own) and len(own) == len(x) else [_colour(own)]
        sizes = np.square(POINTS_A_PIXEL * np.asarray(marker.get("size", 6), float))
        look = {"marker": _SYMBOLS.get(str(marker.get("symbol")), "o"), "rasterized": len(x) > 2000, "zorder": 3}
        axes.scatter(x, y, sizes, colours, label=None if "lines" in mode else label, **look)
    return y


def _bars(axes: Axes, trace: Spec, label: str | None, place: int, count: int) -> None:
    across, along = "yx" if trace.get("orientation") == "h" else "xy"
    width = trace.get("width", 0.8 / count)
    starts = _places(axes, across, trace[across]) + trace.get("offset", width * (place - count / 2))
    draw = axes.barh if across == "y" else axes.bar
    bars = draw(
        starts, np.asarray(trace[along], float), width, trace.get("base"), align="edge", label=label, **_fill(trace)
    )
    if np.ndim(trace.get("text", "")) and trace.get("textposition") != "none":
        axes.bar_label(bars, list(map(_plain, trace["text"])), label_type="center", color="white")


def _heatmap(axes: Axes, trace: Spec) -> None:
    values, stops = np.asarray(trace["z"], float), trace.get("colorscale")
    if not isinstance(stops, list):
        stops = [[0, "#f7f9fb"], [1, _DEFAULT_COLOUR]]
    scale = LinearSegmentedColormap.from_list("", [(at, _colour(colour)) for at, colour in stops])
    x, y = (
        _places(axes, axis, trace.get(axis, range(count))) for axis, count in zip("xy", values.shape[::-1], strict=True)
    )
    mesh = axes.pcolormesh(x, y, values, cmap=scale, vmin=trace.get("zmin"), vmax=trace.get("zmax"), shading="nearest")
    mesh.set_rasterized(values.size > 2000)
    if template := trace.get("texttemplate"):
        form = re.search(r"z:(.*?)}", template)
        for (row, column), value in np.ndenumerate(values):
            text = format(value, form[1]) if form else _plain(trace["text"][row][column]) if "text" in trace else ""
            dark = np.mean(mesh.to_rgba(value)[:3]) < 0.55
            colour = "white" if dark else "black"
            axes.text(float(x[column]), float(y[row]), text, ha="center", va="center", size=5.5, color=colour)


def _shape(axes: Axes, shape: Spec) -> None:
    frames = [axes.transAxes if shape.get(f"{axis}ref") == "paper" else axes.transData for axis in "xy"]
    line, (x0, x1, y0, y1) = shape.get("line", {}), (shape[key] for key in ("x0", "x1", "y0", "y1"))
    look: Spec = {"transform": blended_transform_factory(*frames), "alpha": shape.get("opacity")}
    if shape["type"] == "rect":
        axes.fill([x0, x1, x1, x0], [y0, y0, y1, y1], color=_colour(shape.get("fillcolor")), lw=0, **look)
    else:
        dashes, colour = _DASHES.get(line.get("dash"), "-"), _colour(line.get("color", "#444444"))
        axes.plot([x0, x1], [y0, y1], color=colour, lw=0.6, ls=dashes, scalex=False, scaley=False, **look)


def _dress(axes: Axes, x: Spec, y: Spec) -> None:
    letters = _LETTERS_A_SHEET * axes.get_position().width
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=2)
    for name, axis, spec in (("x", axes.xaxis, x), ("y", axes.yaxis, y)):
        axis.set_label_text(_plain(spec.get("title", {}).get("text", "")))
        axis.labelpad = 2
        axis.set_tick_params(gridOn=spec.get("showgrid", True), grid_color=_GRID, grid_linewidth=0.5)
        if logarithmic := spec.get("type") == "log":
            axes.set(**{f"{name}scale": "log"})
            axis.set_minor_locator(NullLocator())
        if categories := vars(axes).get(f"{name}_categories"):
            crowded = name == "x" and len(categories) * max(map(len, "\n".join(categories).split("\n"))) > letters
            slant: Spec = {"rotation": 30, "ha": "right"} if crowded else {}
            axis.set_ticks(range(len(categories)), list(categories), **slant)
        elif "tickvals" in spec:
            texts = spec.get("ticktext", [f"{spec.get('tickprefix', '')}{value:g}" for value in spec["tickvals"]])
            axis.set_ticks(spec["tickvals"], list(map(_plain, texts)))
        elif "dtick" in spec:
            axis.set_major_locator(MultipleLocator(spec["dtick"]))
        if spec.get("tickformat", "").endswith("%") and "ticktext" not in spec:
            axis.set_major_formatter(PercentFormatter(1, 0))
        if "range" in spec and spec["range"][0] != spec["range"][1]:
            axes.set(**{f"{name}lim": np.power(10.0, spec["range"]) if logarithmic else spec["range"]})
        if spec.get("autorange") == "reversed":
            axis.set_inverted(True)
        axis.set_visible(spec.get("visible", True))


def _fit(axes: Axes, box: Box, x: tuple[float, float], y: tuple[float, float], lines_above: int) -> None:
    """Shrink the axes until their labels fit in the figure's box."""
    sheet, own = axes.figure.transFigure.inverted(), axes.get_position()
    outer = (axes.get_tightbbox(bbox_extra_artists=[]) or axes.bbox).transformed(sheet)
    left = min(max(own.x0 - outer.x0, 0.045), 0.45 * box.width)
    bottom, top = min(own.y0 - outer.y0, 0.4 * box.height), 0.006 + 0.013 * lines_above
    width, height = box.width - left - 0.005, box.height - bottom - top
    axes.set_position(
        (box.left + left + x[0] * width, box.bottom + bottom + y[0] * height, np.ptp(x) * width, np.ptp(y) * height)
    )


def _places(axes: Axes, axis: str, values: Any) -> Array:
    """Numbers as they are. Names are numbered in the order in which they first come."""
    if not any(isinstance(value, str) for value in values[:1]):
        return np.array(values, float)
    known = vars(axes).setdefault(f"{axis}_categories", {})
    return np.array([known.setdefault(_plain(value), len(known)) for value in values], float)


def _fill(trace: Spec) -> Spec:
    own = trace.get("marker", {}).get("color")
    return {"color": [_colour(each) for each in own] if np.ndim(own) else _colour(own), "alpha": trace.get("opacity")}


def _colour(colour: Any) -> Any:
    if not isinstance(colour, str):
        return _DEFAULT_COLOUR
    if not colour.startswith("rgb"):
        return colour
    red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", colour))
    return (red / 255, green / 255, blue / 255, *alpha)


def _plain(text: Any) -> str:
    """Text without plotly's markup."""
    return html.unescape(re.sub(r"<[^>]*>", "", str(text).replace("<br>", "\n"))).strip()
