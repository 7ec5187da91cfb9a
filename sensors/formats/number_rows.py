"""Rows of nothing but numbers, read several times faster than NumPy can by passing them off as JSON."""

import threading
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import simdjson

from sensors.arrays import Array

_BLOCK_CHARACTERS = 1 << 18
# JSON has no NaN and flattens rows, so two numbers that no recording holds stand for an empty cell and a row's end.
_EMPTY, _END = -1e300, 1e300


class _OfThread(threading.local):
    """A new parser's memory costs more to touch than a short table does to parse."""

    def __init__(self) -> None:
        self.parser = simdjson.Parser()


_OWN = _OfThread()


def parse_rows(lines: Sequence[str], separator: str) -> Array:
    """(rows, columns), with NaN for empty cells. `ValueError` if rows differ in length or hold anything else."""
    if not lines:
        raise ValueError("there are no rows")
    step = _BLOCK_CHARACTERS // (len(lines[0]) + 1) + 1
    width = lines[0].count(separator) + 1
    if width * len(lines) > sum(map(len, lines)) + len(lines):
        raise ValueError("the rows differ in length")
    values, gaps = np.empty((len(lines), width)), False
    for first in range(0, len(lines), step):
        block = lines[first : first + step]
        text = f"{separator}1e300{separator}".join([*block, "0"])
        if separator != ",":
            text = (text if separator == " " else text.replace(",", ".")).replace(separator, ",")
        if not gaps:
            try:
                numbers = _parse(text)
            except ValueError:
                gaps = separator != " "
                if not gaps:
                    raise
        if gaps:
            numbers = _parse(f",{text}".replace(",,", ",-1e300,").replace(",,", ",-1e300,")[1:])
            numbers = np.where(numbers == _EMPTY, np.nan, numbers)
        rows = numbers[:-1].reshape(len(block), width + 1)
        if (rows[:, -1] != _END).any():
            raise ValueError("the rows differ in length")
        values[first : first + step] = rows[:, :-1]
    return values


def parse_spaced_rows(lines: Sequence[str]) -> Array:
    """(rows, columns) of numbers set apart by any white space."""
    try:
        return parse_rows([line.strip() for line in lines], " " if " " in lines[0].strip() else "\t")
    except ValueError:
        return np.loadtxt(lines, ndmin=2)


def _parse(text: str) -> Array:
    try:
        return np.frombuffer(cast(Any, _OWN.parser.parse(f"[{text}]")).as_buffer(of_type="d"))
    except (TypeError, RuntimeError) as error:
        raise ValueError("a cell is no number") from error
