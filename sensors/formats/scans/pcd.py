"""The Point Cloud Library's PCD, as text, binary or compressed."""

import re
import struct
from pathlib import Path

import numpy as np

from sensors.errors import InputError
from sensors.formats.scans.placing import Scan
from sensors.surface import MAX_POINTS


def parse(path: Path) -> Scan:
    data = path.read_bytes()
    if not (end := re.search(rb"^DATA +(\w+)[ \r]*\n", data[:8192], re.MULTILINE)):
        raise ValueError("it has no DATA line")
    lines = filter(None, map(str.split, data[: end.start()].decode("latin-1").splitlines()))
    header, body = {key.upper(): values for key, *values in lines}, data[end.end() :]
    count = int(header["WIDTH"][0]) * int(header["HEIGHT"][0])
    if count > MAX_POINTS:
        raise InputError(f"{count:,} points are over the limit of {MAX_POINTS:,}; thin or crop the scan")
    if count <= 0:
        return Scan(np.empty((0, 3)))
    types = [np.dtype(f"<{kind.lower()}{size}") for kind, size in zip(header["TYPE"], header["SIZE"], strict=True)]
    repeats = np.array(header.get("COUNT", [1] * len(types)), dtype=int)
    sizes = repeats * [kind.itemsize for kind in types]
    axes, offsets = [header["FIELDS"].index(axis) for axis in "xyz"], np.cumsum(sizes) - sizes
    if end[1] == b"ascii":
        rows = body.decode("latin-1").strip().splitlines()
        if len(rows) < count:
            raise ValueError(f"it has {len(rows)} of {count} points")
        return Scan(np.loadtxt(rows, usecols=(np.cumsum(repeats) - repeats)[axes], ndmin=2), camera_up="-y")
    if end[1] == b"binary":
        columns = [np.ndarray(count, types[axis], body, offsets[axis], (sizes.sum(),)) for axis in axes]
    else:
        from sensors.formats.scans.lzf import inflate

        packed, size = struct.unpack("<II", body[:8].ljust(8))
        if size > min(count * sizes.sum(), 100 * len(body)):
            raise ValueError("its sizes disagree")
        fields = np.empty(size, np.uint8)
        if inflate(np.frombuffer(body, np.uint8, packed, 8), fields) != size:
            raise ValueError("its compressed data do not unpack")
        columns = [np.frombuffer(fields, types[axis], count, count * offsets[axis]) for axis in axes]
    return Scan(np.stack(columns, axis=1), camera_up="-y")
