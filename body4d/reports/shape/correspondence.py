"""The page and the table of a correspondence between two scans."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from body4d.reports.page import Page, columns, paragraph
from body4d.reports.players.scenes import thinned
from body4d.reports.shape.meshes import mesh_figure
from body4d.shape.correspondence import ShapeMatch

_MOST_VERTICES = 20_000


def page_of(match: ShapeMatch) -> Page:
    low, high = np.nanpercentile(match.b.points, [1, 99], axis=0)
    colours = np.nan_to_num(40 + 200 * ((match.b.points - low) / np.maximum(high - low, 1e-9)).clip(0, 1))
    figures = []
    for scan, own, name in zip((match.a, match.b), (colours[match.vertices], colours), match.sources, strict=True):
        mesh, places = thinned(scan, _MOST_VERTICES)
        style = {"vertexcolor": [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in own[places].astype(int)]}
        figures.append(mesh_figure(mesh.points, mesh.triangles, style, title=name or ""))
    how = "the fitted body" if match.method == "body" else "functional maps, which can confuse parts that look alike"
    return Page(
        "Correspondence",
        [paragraph(f"Matching places have the same colour. They were found by {how}."), columns(*figures)],
    )


def records_of(match: ShapeMatch) -> Iterable[dict[str, Any]]:
    return ({"vertex": vertex, "match": other} for vertex, other in enumerate(match.vertices.tolist()))
