"""The bytes of a .b4d file.

After `MAGIC` and a uint32 version come blocks, each of which stands alone: `MARK`, the uint32 size of a header, the
header (JSON), and the parts whose sizes it lists. The header and each part are one Zstandard frame with a checksum.
"""

import json
import struct
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from sensors.core.arrays import Array

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC, VERSION, MARK = b"body4d\r\n", 2, b"\xb4Dbk"
# A file with neither colour nor a laboratory's markers is still of the first version.
PLAIN_VERSION = 1
START = struct.Struct("<8sI")
MAX_HEADER_BYTES = 2**20
_BLOCK = struct.Struct("<4sI")
_SETTINGS: dict[int, int] = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}


class DamagedError(ValueError):
    """Bytes that fail their checksum or are cut short."""


def block(header: dict[str, Any], parts: list[bytes]) -> bytes:
    text = json.dumps({**header, "parts": list(map(len, parts))}, separators=(",", ":"))
    packed = zstd.compress(text.encode(), options=_SETTINGS)
    return b"".join([_BLOCK.pack(MARK, len(packed)), packed, *parts])


def blocks(data: Any) -> Iterator[tuple[dict[str, Any], list[int]]]:
    """The header of each whole block, with the offsets of its own start and of the bounds of its parts."""
    start = START.size
    while (start := data.find(MARK, start)) >= 0:
        try:
            body = start + _BLOCK.size
            size = min(_BLOCK.unpack_from(data, start)[1], MAX_HEADER_BYTES)
            header = json.loads(_inflated(data[body : body + size], MAX_HEADER_BYTES))
        except (DamagedError, struct.error):
            start += 1
            continue
        offsets = [start, body + size]
        for part in header.pop("parts"):
            offsets.append(offsets[-1] + abs(part))
        if offsets[-1] > len(data):
            return
        yield header, offsets
        start = offsets[-1]


def pack(values: Array) -> bytes:
    """Compress an array: each row less the one before, as small unsigned integers, with like bytes together."""
    width = values.itemsize
    bits = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).view(f"<i{width}")
    steps = bits.copy()
    steps[1:] -= bits[:-1]
    folded = (steps << 1) ^ (steps >> (8 * width - 1))
    return zstd.compress(np.ascontiguousarray(folded.view(np.uint8).reshape(-1, width).T).data, options=_SETTINGS)


def unpack(packed: bytes, shape: tuple[int, ...], dtype: str) -> Array:
    """The array that `pack` was given."""
    width, count = np.dtype(dtype).itemsize, int(np.prod(shape))
    planes = np.frombuffer(_inflated(packed, width * count + 1), np.uint8)
    if len(planes) != width * count:
        raise DamagedError
    folded = np.empty(shape, f"<u{width}")
    for place, plane in enumerate(planes.reshape(width, count)):
        folded.view(np.uint8).reshape(count, width)[:, place] = plane
    steps = (folded >> 1) ^ -(folded & 1)
    return np.cumsum(steps, axis=0, dtype=steps.dtype, out=steps).view(dtype)


def _inflated(packed: bytes, limit: int) -> bytes:
    decompressor = zstd.ZstdDecompressor()
    try:
        data = decompressor.decompress(packed, limit)
    except zstd.ZstdError as error:
        raise DamagedError from error
    if not decompressor.eof:
        raise DamagedError
    return data
