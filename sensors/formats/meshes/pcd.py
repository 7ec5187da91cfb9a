"""The Point Cloud Library's PCD, as text, binary or compressed."""

import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from sensors._runtime.compiling import njit
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.surface import MAX_POINTS
from sensors.formats.meshes.conventions import Scan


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
    fields, offsets = header["FIELDS"], np.cumsum(sizes) - sizes
    if end[1] == b"ascii":
        rows = body.decode("latin-1").strip().splitlines()
        if len(rows) < count:
            raise ValueError(f"it has {len(rows)} of {count} points")
    elif end[1] != b"binary":
        body = _unpacked(body, count * sizes.sum())

    def table(*names: str) -> Array:
        places = [fields.index(name) for name in names]
        if end[1] == b"ascii":
            return np.loadtxt(rows, usecols=(np.cumsum(repeats) - repeats)[places], ndmin=2)
        if end[1] == b"binary":
            return np.stack([np.ndarray(count, types[n], body, offsets[n], (sizes.sum(),)) for n in places], axis=1)
        return np.stack([np.frombuffer(body, types[n], count, count * offsets[n]) for n in places], axis=1)

    name = next((name for name in ("rgb", "rgba") if name in fields), None)
    return Scan(table(*"xyz"), camera_up="-y", colour=(lambda: _channels(table(name)[:, 0])) if name else None)


def _channels(packed: Array) -> Array:
    """Red, green and blue share the bits of one number. As text, it is written as an integer or as a float."""
    if packed.dtype.kind == "f" and (packed.dtype.itemsize == 4 or (packed != np.rint(packed)).any()):
        packed = packed.astype(np.float32).view(np.uint32)
    return (packed.astype(np.int64)[:, None] >> (16, 8, 0)).astype(np.uint8)


def _unpacked(body: bytes, most: int) -> Any:
    packed, size = struct.unpack("<II", body[:8].ljust(8))
    if size > min(most, 100 * len(body)):
        raise ValueError("its sizes disagree")
    if inflate(np.frombuffer(body, np.uint8, packed, 8), fields := np.empty(size, np.uint8)) != size:
        raise ValueError("its compressed data do not unpack")
    return fields


@njit(cache=True, nogil=True)
def inflate(packed: Array, output: Array) -> int:
    """Fill `output`, and give the number of bytes written; -1 where the data point outside either array."""
    read = written = 0
    while read < len(packed):
        control = int(packed[read])
        read += 1
        if control < 32:
            length = control + 1
            if read + length > len(packed) or written + length > len(output):
                return -1
            for step in range(length):
                output[written + step] = packed[read + step]
            read += length
        else:
            length = (control >> 5) + 2
            if length == 9 and read < len(packed):
                length += int(packed[read])
                read += 1
            if read >= len(packed):
                return -1
            start = written - ((control & 31) << 8) - int(packed[read]) - 1
            read += 1
            if start < 0 or written + length > len(output):
                return -1
            for step in range(length):
                output[written + step] = output[start + step]
        written += length
    return written
