"""Coloured meshes for the pages about shape."""

from typing import Any

import numpy as np

from body4d.reports.page import BLUE, RED, Block, figure, figure_text
from body4d.reports.players.axes import scene, to_plotly_axes
from body4d.reports.players.scenes import MESH_STYLE
from sensors.core.arrays import Array

_LIGHT = {"lighting": {"ambient": 0.65, "diffuse": 0.5, "specular": 0.05}}


def millimetre_scale(values: Array, title: str) -> dict[str, Any]:
    """Red for outwards and blue for inwards, over the range of nearly all of these millimetres."""
    most = max(float(np.percentile(np.abs(values), 99.5)), 2)
    colours = {"colorscale": [[0, BLUE], [0.5, "#e4e7eb"], [1, RED]], "cmin": -most, "cmax": most}
    return colours | {"colorbar": {"title": {"text": title}, "thickness": 12, "len": 0.6}} | _LIGHT


def mesh_figure(
    points: Array, triangles: Array, style: dict[str, Any], from_behind: bool = False, title: str = ""
) -> Block:
    turned = to_plotly_axes(points)
    trace: dict[str, Any] = dict(zip("xyz", (turned / np.ptp(turned, axis=0).max()).round(4).T, strict=True))
    if len(triangles):
        trace |= MESH_STYLE | _LIGHT | dict(zip("ijk", triangles.T, strict=True)) | style
    else:
        trace |= {"type": "scatter3d", "mode": "markers", "marker": {"size": 2, "color": style["vertexcolor"]}}
    view = scene(turned / np.ptp(turned, axis=0).max(), False, np.array([0.2, 0.05, -1 if from_behind else 1]))
    heading = {"text": figure_text(title), "y": 0.97, "font": {"size": 14}}
    return figure([trace], {"scene": view, "margin": dict.fromkeys("tblr", 0), "title": heading}, 520)
