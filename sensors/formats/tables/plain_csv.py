"""Plain CSV: a header of `time` and `<joint>_x`, `<joint>_y`, `<joint>_z`, then one row a frame."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sensors._runtime.files import PathLike, atomic_path
from sensors.anatomy.layouts import as_layout
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.units import NO_UNITS
from sensors.formats.common.channels import FLAGS, Channels, fit_channels, laboratory_channels
from sensors.formats.common.clock import ASSUMED_RATE
from sensors.formats.common.description import described
from sensors.formats.common.image_coordinates import conventions
from sensors.formats.options import ReadOptions
from sensors.formats.tables.columns import AXES
from sensors.formats.tables.joint_table import read
from sensors.formats.tables.table import marked, number_lines

__all__ = ["heading", "lines", "read", "write", "write_tracks"]


def write(sequence: SkeletonSequence, path: PathLike, overwrite: bool = False) -> None:
    """Write a sequence, with empty cells for what is missing."""
    write_tracks([sequence], path, overwrite)


def write_tracks(tracks: Sequence[SkeletonSequence], path: PathLike, overwrite: bool = False) -> None:
    """Write people one after another, with a `track` column if there are several."""
    several = len(tracks) > 1
    if len({tuple(_names(track)) for track in tracks}) > 1:
        raise InputError("the tracks have different joints, so one table cannot hold them; save each by itself")
    if len({track.track for track in tracks}) < len(tracks):
        tracks = [track.replace(track=place) for place, track in enumerate(tracks)]
    folder = described(Path(path), ReadOptions())
    channels = [fit_channels(track) | laboratory_channels(track) for track in tracks]
    names = list(dict.fromkeys(name for own in channels for name in own))
    with atomic_path(path, overwrite) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(heading(_pooled(tracks), several, not (folder.units or folder.up or folder.handed), names))
        for track, own in zip(tracks, channels, strict=True):
            empty = np.full(len(track), np.nan)
            file.writelines(lines(track, several, {name: own.get(name, empty) for name in names}))


def heading(
    sequence: SkeletonSequence, tracked: bool = False, plain: bool = True, channels: Sequence[str] | None = None
) -> str:
    """The header, under a remark on units and axes if a reader would take them for others, or `plain` is off."""
    units = "m" if sequence.metric else NO_UNITS
    plain = plain and sequence.timed and as_layout(sequence.joints) == sequence.layout
    plain = plain and (sequence.metric if sequence.reconstructed else _reads_as(sequence, units))
    remark = "" if plain else f"# body4d units: {units} up: y handed: right\n"
    # Steps of a second or more would be taken for frames or milliseconds.
    time = "time_s" if sequence.rate and sequence.rate < 2 else "time"
    header = [time if sequence.timed else "frame", *(["track"] if tracked else []), *_names(sequence)]
    header += fit_channels(sequence) if channels is None else channels
    return marked(f"{remark}{','.join(header)}\n")


def lines(sequence: SkeletonSequence, tracked: bool = False, channels: Channels | None = None) -> list[str]:
    """A line for each frame. Its `channels` are by default those of the fit."""
    channels = fit_channels(sequence) if channels is None else channels
    values = _values(sequence).reshape(len(sequence), -1)
    clock = sequence.times * (1 if sequence.timed else ASSUMED_RATE)
    leading = [clock.round(9), *([np.full(len(clock), sequence.track)] if tracked else [])]
    formats = ["%.16g", *(["%d"] if tracked else []), *["%.6f"] * values.shape[1]]
    formats += ["%.0f" if name in FLAGS else "%.6f" for name in channels]
    return list(number_lines(np.column_stack([*leading, values, *channels.values()]), formats, ","))


def _pooled(tracks: Sequence[SkeletonSequence]) -> SkeletonSequence:
    """Everyone's poses as one sequence, which is what a reader tells units and axes from."""
    if len(tracks) == 1:
        return tracks[0]
    names = ["times", "positions", *_extras(tracks[0]).values()]
    fields = {name: np.concatenate([getattr(track, name) for track in tracks]) for name in names}
    return tracks[0].replace(**fields | {"times": np.sort(fields["times"])})


def _names(sequence: SkeletonSequence) -> list[str]:
    fields = [*AXES[: sequence.dimensions], *_extras(sequence)]
    return [f"{joint}_{field}" for joint in sequence.joints for field in fields]


def _values(sequence: SkeletonSequence) -> Array:
    return np.dstack([sequence.positions, *(getattr(sequence, name) for name in _extras(sequence).values())])


def _extras(sequence: SkeletonSequence) -> dict[str, str]:
    """The columns that follow each joint's axes, and the attributes that they hold."""
    columns = {"confidence": "confidence", "sd": "uncertainty"}
    return {column: name for column, name in columns.items() if getattr(sequence, name) is not None}


def _reads_as(sequence: SkeletonSequence, units: str) -> bool:
    facts = conventions(sequence.positions, sequence.layout, ReadOptions())
    guess = SkeletonSequence(joints=sequence.layout, times=sequence.times, **facts)
    return (guess.source_units, guess.source_up) == (units, "y") and guess.source_handed != "left"
