"""Joint angles as a table, an OpenSim motion and a page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from body4d.reports.files import first_bytes
from body4d.reports.page import GREY, SIDE_COLOURS, Block, Page, band, columns, figure, paragraph, table
from body4d.reports.words import absences
from sensors._runtime.files import PathLike, atomic_path
from sensors.anatomy.joints import SIDES, unsided
from sensors.core.arrays import even_places
from sensors.core.errors import InputError
from sensors.motion.angles import ANGLES, JointAngles

COLUMNS = ("time", *(column for name in ANGLES for column in (name, f"{name}_sd")))
_MOST_POINTS = 1500
_MOT_TITLE = "Joint angles from body4d"
# The coordinates of Rajagopal's OpenSim model, each with our angle and the sign that it takes there.
_OPENSIM = {
    "pelvis_tilt": ("pelvic_tilt", -1),
    "pelvis_list": ("pelvic_obliquity", 1),
    "pelvis_rotation": ("pelvic_rotation", -1),
    **{
        f"{theirs}_{side[0]}": (f"{side}_{ours}", 1)
        for side in reversed(SIDES)
        for theirs, ours in (
            ("hip_flexion", "hip_flexion"),
            ("hip_adduction", "hip_adduction"),
            ("hip_rotation", "hip_rotation"),
            ("knee_angle", "knee_flexion"),
            ("ankle_angle", "ankle_dorsiflexion"),
        )
    },
}


def label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def records_of(angles: JointAngles) -> Iterator[dict[str, Any]]:
    """A row for each frame. An absent angle keeps its columns, and they are empty."""
    absent = np.full(len(angles.times), np.nan)
    values = [source.get(name, absent).round(3) for name in ANGLES for source in (angles.degrees, angles.sd)]
    return (dict(zip(COLUMNS, row.tolist(), strict=True)) for row in np.column_stack([angles.times, *values]))


def check_mot(path: PathLike | None) -> None:
    """Refuse any file but a motion of ours, since laboratories keep their forces in `.mot` files too."""
    if path and (start := first_bytes(Path(path))) and not start.startswith(_MOT_TITLE.encode()):
        raise InputError("already exists and is not a motion that body4d wrote; choose another name", path)


def write_mot(angles: JointAngles, path: PathLike) -> None:
    """Write the angles of the pelvis and legs under the names and signs of Rajagopal's OpenSim model."""
    check_mot(path)
    shown = {theirs: sign * angles.degrees[ours] for theirs, (ours, sign) in _OPENSIM.items() if ours in angles.degrees}
    if not shown:
        raise InputError("shows no angle of the pelvis or legs, which is all that a .mot file takes", angles.source)
    sizes = f"nRows={len(angles.times)}\nnColumns={len(shown) + 1}"
    header = f"{_MOT_TITLE}\nversion=1\n{sizes}\ninDegrees=yes\nendheader\n" + "\t".join(["time", *shown])
    with atomic_path(path) as partial:
        np.savetxt(partial, np.column_stack([angles.times, *shown.values()]), "%.6f", "\t", header=header, comments="")


def ranges(angles: JointAngles) -> tuple[list[str], list[list[str]]]:
    rows = [
        [label(name), *(f"{value:z.1f}" for value in (np.nanmin(each), np.nanmax(each), np.nanmedian(angles.sd[name])))]
        for name, each in angles.degrees.items()
    ]
    return ["Angle", "Least (°)", "Most (°)", "Usual error (° SD)"], rows


def remarks(angles: JointAngles) -> list[str]:
    """What the angles were measured from, and why some are absent."""
    absent = absences({label(name).lower(): why for name, why in angles.absent.items()})
    against = "" if "pelvic_tilt" in angles.degrees else " The hip is measured against the trunk."
    return [f"Measured from {angles.basis}.{against}", *absent]


def page_of(angles: JointAngles) -> Page:
    blocks = [
        paragraph(angles.source or "", "lead"),
        *(paragraph(line, "quiet") for line in [*remarks(angles), "The shading is the 95% interval."]),
        columns(*(_over_time(angles, name) for name in dict.fromkeys(map(unsided, angles.degrees)))),
        table(*ranges(angles)),
    ]
    return Page("Joint angles", blocks)


def _over_time(angles: JointAngles, name: str) -> Block:
    frames, traces = even_places(len(angles.times), _MOST_POINTS), []
    times = angles.times[frames].round(3)
    for side, colour in (*SIDE_COLOURS.items(), ("", GREY)):
        if (key := f"{side}_{name}".lstrip("_")) in angles.degrees:
            degrees, margin = angles.degrees[key][frames], 1.96 * angles.sd[key][frames]
            line = {
                "x": times,
                "y": degrees.round(1),
                "name": side,
                "line": {"color": colour},
                "showlegend": bool(side),
            }
            traces += [band(times, degrees - margin, degrees + margin, colour), line]
    axes = {"xaxis": {"title": {"text": "Seconds"}}, "yaxis": {"title": {"text": f"{label(name)} (°)"}}}
    return figure(traces, axes | {"legend": {"orientation": "h", "y": 1.15}}, height=240)
