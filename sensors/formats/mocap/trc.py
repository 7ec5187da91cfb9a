"""TRC: marker positions as text, from Motion Analysis, OpenSim, OpenCap and Pose2Sim."""

from pathlib import Path
from typing import Any

import numpy as np

from sensors._runtime.files import PathLike, atomic_path
from sensors.anatomy.skeleton import MAX_JOINTS, SkeletonSequence
from sensors.core.arrays import finite_mean
from sensors.core.errors import InputError
from sensors.formats.common.channels import fit_channels, with_fit, with_uncertainty
from sensors.formats.common.clock import ASSUMED_RATE, in_order, require_clock
from sensors.formats.mocap.laboratory import as_written, marker_tracks, points_to_write, require_3d
from sensors.formats.options import ReadOptions
from sensors.formats.tables.table import Table, number_lines, parse_number, read_table

_SOFTWARE = "body4d"
_FACTS = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames".split()


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence]:
    top = read_table(path, lambda header: len(header) > 2 and header[0].lower() in ("frame#", "frame"))
    if top is None:
        raise InputError("has no line that begins with Frame# and names the markers; export it again")
    labels = [label for label in top.header[2:] if label]
    above = [[cell.strip(' "') for cell in line.split(top.separator) if cell.strip()] for line in top.above]
    above = [cells for cells in above if cells]
    facts = dict(zip(map(str.lower, above[-2]), above[-1], strict=False)) if len(above) > 1 else {}
    header = ["Frame#", "Time", *(f"{label} {axis}" for label in labels for axis in "XYZ")]
    axes = next((place + 1 for place, line in enumerate(top.lines[:5]) if "x1" in line.lower()), 0)
    # Exporters leave out the empty cells at the end of a row, and add unnamed markers past the last label.
    table = Table(header, top.lines[axes:], top.separator, top.first_line + axes, ragged=True)
    values = table.numbers(range(len(header)))
    stated = parse_number(facts.get("numframes", ""), 3, "NumFrames")
    if not len(values) or len(values) < stated - 1:
        raise InputError(f"is cut short: it holds {len(values)} of {stated:g} frames; export it again")
    points, times = values[:, 2:].reshape(len(values), -1, 3), values[:, 1]
    units = facts.get("units", "")
    if options.rate:
        times = (values[:, 0] - 1) / options.rate
    if above and (remark := above[0][-1].split())[:1] == [_SOFTWARE]:
        return [_with_remark(as_written(points, labels, times, units, "y", options), remark[1:])]
    rate = options.rate or parse_number(facts.get("datarate", ""), 3, "DataRate")
    if rate > 0:
        # Times are often rounded to a millisecond or left at zero, and the rate is not.
        steady = np.nan_to_num(times[0]) + (values[:, 0] - values[0, 0]) / rate
        times = times if np.ptp(times) > 0 and np.abs(steady - times).max() > 0.0051 else steady
    rows, notes = in_order(times)
    return marker_tracks(labels, points[rows], times[rows], units, "y", options, notes)


def write(sequence: SkeletonSequence, path: PathLike, overwrite: bool = False) -> None:
    """Write the joints and any skin markers in millimetres with y up, as OpenSim expects."""
    require_3d(sequence, "TRC")
    require_clock(sequence, "TRC")
    joints, positions = points_to_write(sequence, MAX_JOINTS)
    count, rate = len(sequence), f"{sequence.rate or ASSUMED_RATE:.7g}"
    header: list[list[Any]] = [
        ["PathFileType", 4, "(X/Y/Z)", " ".join([_SOFTWARE, *_remark(sequence)])],
        _FACTS,
        [rate, rate, count, len(joints), "mm" if sequence.metric else "none", rate, 1, count],
        ["Frame#", "Time", *(cell for joint in joints for cell in (joint, "", ""))],
        ["", "", *(f"{axis}{place + 1}" for place in range(len(joints)) for axis in "XYZ")],
        [],
    ]
    points = positions.reshape(count, -1) * (1000 if sequence.metric else 1)
    formats = ["%d", "%.9f", *["%.4f" if sequence.metric else "%.7g"] * points.shape[1]]
    with atomic_path(path, overwrite) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines("\t".join(map(str, cells)) + "\n" for cells in header)
        file.writelines(number_lines(np.column_stack([np.arange(count) + 1, sequence.times, points]), formats, "\t"))


def _remark(sequence: SkeletonSequence) -> list[str]:
    """What is known of a fitted body, averaged over time. It replaces the file's name, TRC's only free text."""
    if sequence.uncertainty is None:
        return []
    deviations = "/".join(f"{value:.4f}" for value in np.sqrt(finite_mean(sequence.uncertainty**2)))
    return [
        *(f"{name}={finite_mean(values):.4g}" for name, values in fit_channels(sequence).items()),
        f"sd={deviations}",
    ]


def _with_remark(sequence: SkeletonSequence, remark: list[str]) -> SkeletonSequence:
    facts = {name: text for name, _, text in (word.partition("=") for word in remark)}
    deviations = [parse_number(text, 1, "sd") for text in facts.pop("sd", "").split("/") if text]
    if len(deviations) == len(sequence.joints):
        sequence = with_uncertainty(sequence, np.array(deviations))
    return with_fit(sequence, {name: np.full(len(sequence), parse_number(facts[name], 1, name)) for name in facts})
