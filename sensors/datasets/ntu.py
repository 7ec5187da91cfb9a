"""NTU RGB+D 60 and 120 (Shahroudy, Liu, Ng and Wang, 2016; Liu and others, 2020), and its `.skeleton` files."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from sensors.dataset import Protocol
from sensors.datasets.listing import Listing, matching, subfolders, unwrapped
from sensors.datasets.skeletons import conventions
from sensors.errors import InputError
from sensors.formats.detections import as_tracks
from sensors.formats.number_rows import parse_spaced_rows
from sensors.formats.options import ReadOptions
from sensors.formats.text import read_lines
from sensors.layouts import as_layout
from sensors.skeleton import SkeletonSequence

_JOINTS = 25
_TRAINING_SUBJECTS = {
    *(1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50, 52, 53),
    *(54, 55, 56, 57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91, 92, 93, 94, 95, 97, 98, 100, 103),
}
# One body in one frame takes more. The publishers leave clips with nobody out of the protocols.
_LEAST_BYTES = 1000


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence]:
    lines = [line for line in read_lines(path) if line.strip()]
    frames, ids, rows, at = [], [], [], 1
    try:
        count = int(lines[0])
        for frame in range(count):
            bodies, at = int(lines[at]), at + 1
            for _ in range(bodies):
                if int(lines[at + 1]) != _JOINTS:
                    raise ValueError
                frames.append(frame)
                ids.append(lines[at].split()[0])
                rows += lines[at + 2 : at + 2 + _JOINTS]
                at += 2 + _JOINTS
        values = parse_spaced_rows(rows)[:, [0, 1, 2, 11]] if rows else np.empty(0)
        values = values.reshape(len(frames), _JOINTS, 4)
    except (ValueError, IndexError):
        raise InputError("is cut short, or is not frames of bodies of 25 joints; copy it again") from None
    return as_tracks(
        values[..., :3],
        as_layout("kinect-v2"),
        np.array(frames),
        np.arange(count) / (options.rate or 30),
        ids,
        values[..., 3] / 2,
        **conventions(options),
    )


def facts_of(name: str) -> dict[str, Any]:
    """The metadata in a name such as `S001C002P003R002A013`, with each official split; empty for other names."""
    if not (match := re.fullmatch(r"S(\d{3})C(\d{3})P(\d{3})R\d{3}(A\d{3})", name)):
        return {}
    setup, camera, subject = map(int, match.groups()[:3])
    trains = {"xsub": subject in _TRAINING_SUBJECTS, "xview": camera != 1, "xset": setup % 2 == 0}
    splits = {protocol: "train" if train else "test" for protocol, train in trains.items()}
    return {"label": match[4], "subject": str(subject), "camera": str(camera), "setup": str(setup), **splits}


def find(folder: Path) -> Listing:
    places = [folder, *(place for part in subfolders(folder, "nturgb.*") for place in unwrapped(part))]
    # By name, so that a part that was unpacked twice counts once.
    files = {path.stem.upper(): path for place in places for path, _ in matching(place, r"S.*\.skeleton")}
    rows = [
        {"path": str(path), **facts}
        for name, path in sorted(files.items())
        if (facts := facts_of(name)) and path.stat().st_size > _LEAST_BYTES
    ]
    name = "NTU RGB+D 120" if any(row["label"] > "A060" for row in rows) else "NTU RGB+D 60"
    return Listing(name, rows, Protocol("official: cross-subject", "xsub", (("test",),)))
