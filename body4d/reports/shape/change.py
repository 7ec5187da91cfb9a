"""The page and the table of the change between two scans."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from body4d.reports.page import Page, columns, paragraph, table
from body4d.reports.shape.meshes import mesh_figure, millimetre_scale
from body4d.shape.change import ShapeChange

HEADER = ("Measure", "Before", "After", "Change (95% interval)", "Beyond the margin")


def rows(change: ShapeChange) -> list[list[str]]:
    found = []
    for name, unit, before, after, margin in change.measures:
        scale, digits, shown = (100, 1, "cm") if unit == "m" else (1, 2, "litres")
        cells = ["", "", "not seen in both scans", ""]
        if before is not None and after is not None and margin is not None:
            difference = f"{scale * (after - before):+z.{digits}f} ± {scale * margin:.{digits}f}"
            cells = [
                *(f"{scale * value:z.{digits}f}" for value in (before, after)),
                difference,
                "yes" if abs(after - before) > margin else "",
            ]
        found.append([f"{name.replace('_', ' ').capitalize()} ({shown})", *cells])
    return found


def page_of(change: ShapeChange) -> Page:
    millimetres = 1000 * np.nan_to_num(change.outward)
    style = millimetre_scale(millimetres, "mm outwards") | {"intensity": millimetres.round(1)}
    views = [mesh_figure(change.body.points, change.body.triangles, style, behind) for behind in (False, True)]
    legend = "The body at rest, from the front and from behind. Red has grown and blue has shrunk. Unseen skin is grey."
    caution = (
        "About one measure in twenty passes its margin by chance. A change of clothes, or a very different pose, shows "
        "as a change of the body. This is not a medical device."
    )
    blocks = [paragraph(legend), columns(*views), table(HEADER, rows(change)), paragraph(caution, "quiet")]
    return Page(
        "Change from {} to {}".format(*change.sources) if all(change.sources) else "Change between two scans", blocks
    )


def records_of(change: ShapeChange) -> Iterable[dict[str, Any]]:
    return (each._asdict() for each in change.measures)
