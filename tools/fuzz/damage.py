"""Ways to damage a file at random."""

import copy
import io
import json
import random
import re
import struct
import zipfile
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from sensors.formats.b4d.blocks import START, block, blocks

_WORDS = [b"", b"9" * 30, *'0 -1 1.5 nan inf 1e308 1e-320 99999999 x " ²'.encode().split()]
_BYTES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\n"]
_VALUES = [None, True, 0, -1, 1.5, 10**9, 10**400, 1e308, float("nan"), "", "x", [], {}, [[]], [None], [1, 2]]


def mutate(data: bytes, rng: random.Random) -> bytes:
    """One to three changes to the bytes, or one inside the format's checksums and syntax."""
    if rng.random() < 0.7:
        with suppress(ValueError):
            return json.dumps(_changed_value(json.loads(data), rng)).encode()
        if data.startswith(b"PK"):
            return _changed_member(data, rng)
        if data.startswith(b"\x93NUMPY") and rng.random() < 0.6:
            return _changed_array(data, rng)
        if data.startswith(b"glTF"):
            return _changed_document(data, rng)
        if data.startswith(b"body4d"):
            return _changed_block(data, rng)
    for _ in range(rng.choice([1, 1, 2, 3])):
        data = _changed_bytes(data, rng)
    return data


def _changed_bytes(data: bytes, rng: random.Random) -> bytes:
    # Half the changes fall near the start, where the headers are.
    at = rng.randrange(min(len(data), rng.choice([40, 700, len(data), len(data)])) + 1)
    end = at + rng.choice([1, 8, 200])
    word, line = re.compile(rb"[-\w.]+").search(data, at), re.compile(rb"\n[^\n]*").search(data, at)
    choice = rng.randrange(10)
    if choice < 4 and word:
        return data[: word.start()] + rng.choice(_WORDS) + data[word.end() :]
    if choice == 4 and line:
        return data[: line.start()] + line[0] * rng.choice([0, 2]) + data[line.end() :]
    if choice == 5:
        return rng.choice([data[:at], data[:at] + data[end:], data[:end] + data[at:]])
    new = rng.choice([*_BYTES, rng.randbytes(1), rng.randbytes(4)])
    return data[:at] + new + data[at + len(new) :]


def _changed_value(value: Any, rng: random.Random) -> Any:
    if not value or not isinstance(value, dict | list) or rng.random() < 0.12:
        return rng.choice(_VALUES)
    value, key = copy.copy(value), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.08:
        del value[key]
    else:
        value[key] = _changed_value(value[key], rng)
    return value


def _changed_member(data: bytes, rng: random.Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        chosen = rng.choice([old.namelist()[-1], *rng.choices(old.namelist(), k=2)])
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), mutate(old.read(name), rng) if name == chosen else old.read(name))
    return changed.getvalue()


def _changed_document(data: bytes, rng: random.Random) -> bytes:
    """Binary glTF: a header, the size and type of its JSON, the JSON, and the arrays."""
    end = 20 + int.from_bytes(data[12:16], "little")
    text = json.dumps(_changed_value(json.loads(data[20:end]), rng)).encode()
    text += b" " * (-len(text) % 4)
    return data[:8] + struct.pack("<II4s", 20 + len(text) + len(data[end:]), len(text), b"JSON") + text + data[end:]


def _changed_block(data: bytes, rng: random.Random) -> bytes:
    header, (_, *bounds) = next(blocks(data))
    changed = _changed_value(header, rng)
    parts = [data[start:end] for start, end in pairwise(bounds)]
    return data[: START.size] + block(changed if isinstance(changed, dict) else {}, parts) + data[bounds[-1] :]


def _changed_array(data: bytes, rng: random.Random) -> bytes:
    """A valid array of another shape or type, or with one odd number."""
    array = np.load(io.BytesIO(data))
    if array.size and array.dtype.kind in "iuf" and rng.random() < 0.5:
        array = array.astype(np.result_type(array, odd := np.array(rng.choice([-1, 10**9, 1e300, np.nan, np.inf]))))
        array.flat[rng.randrange(array.size)] = odd
    else:
        rows = np.atleast_1d(array)
        types = [np.ones_like(array, kind) for kind in (bool, np.uint8, float, complex, str)]
        array = rng.choice([rows[:0], rows[1:], rows[..., 1:], rows.T, rows[None], rows.ravel(), np.array(1), *types])
    np.save(changed := io.BytesIO(), array)
    return changed.getvalue()
