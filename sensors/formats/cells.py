"""The cells of a table as numbers."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from sensors.errors import InputError

_DECIMAL = {mark: re.compile(rf"(?:(?<!\d)0|\d{{4}})[{mark}]\d|\d[{mark}](?!\d{{3}}(?!\d))\d") for mark in ".,"}
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?", "-nan(ind)", "-1.#ind", "1.#qnan"}


def parse_number(cell: str, line: int, column: str) -> float:
    """A number with a decimal point or comma, or a clock time in seconds; NaN for the usual ways to write "missing"."""
    try:
        return float(cell)
    except ValueError:
        text = unicodedata.normalize("NFKC", cell).removeprefix("'").replace("\N{MINUS SIGN}", "-")
    if text.lower() in _MISSING or re.fullmatch(r"#[A-Z/0]+[!?]", text):
        return np.nan
    if re.fullmatch(r"(\d+:){1,2}\d+([.,]\d+)?", text):
        return sum(float(part) * 60**power for power, part in enumerate(text.replace(",", ".").split(":")[::-1]))
    if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    text = re.sub(r"(?<=\d)[ '](?=\d{3})", "", re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text))
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rindex), "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(
            f"line {line} has {cell[:40]!r} under {column!r}; put a number there, or leave it empty"
        ) from None


def thousands_mark(lines: Sequence[str], separator: str) -> str:
    """The comma or point that groups the digits in these rows, or "" if neither does.

    `1,250` alone could be either. A mark groups digits if no number shows it to be a decimal one, while the
    other mark is shown so, or the numbers around it are whole hundreds.
    """
    text = "\n".join(lines[:: max(1, len(lines) // 50)])
    marked = {".": text, ",": _quoted(text) if separator == "," else text}
    decimal = {mark for mark, where in marked.items() if mark in where and _DECIMAL[mark].search(where)}
    for mark in marked.keys() - decimal:
        grouped = mark in marked[mark] and len(re.findall(rf"(?<![\w.])\d\d?[{mark}]\d{{3}}", marked[mark]))
        if grouped and (decimal or len(re.findall(r"(?<![\d.])(?<!\d,)\d{3}(?![\d.])", text)) > grouped / 4):
            return mark
    return ""


def _quoted(text: str) -> str:
    return " ".join(re.findall(r'"[^"]*"', text)) if '"' in text else ""
