"""Text tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sensors.arrays import Array
from sensors.errors import InputError
from sensors.files import PathLike, atomic_path
from sensors.formats.number_rows import parse_rows
from sensors.formats.text import read_lines
from sensors.formats.text import read_text as read_text
from sensors.joints import words

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEADER_SEARCH_LINES = 50
_NUMBERS_ONLY = re.compile(r'[-+.,;|"0-9eE \t]*')
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Table:
    """The header of a table and the lines below it, the first of which is line `first_line` of the file.

    Attributes:
        above: the lines before the header.
        ragged: whether rows may stop early or run on, as some exporters' do.
    """

    header: list[str]
    lines: list[str]
    separator: str
    first_line: int
    above: Sequence[str] = ()
    ragged: bool = False

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """(line number, trimmed cells) of each row, less empty rows, comments and repeated headers."""
        reader = csv.reader(self.lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
                if any(cells) and not comment and cells != self.header:
                    yield self.first_line + reader.line_num - 1, cells
        except csv.Error as error:
            raise InputError(f"line {self.first_line + reader.line_num - 1} is not CSV: {error}") from error

    def check_width(self, line: int, cells: list[str], least: int) -> None:
        """Refuse a row whose cells cannot be matched with the header."""
        if len(cells) < least:
            raise InputError(
                f"line {line} has {len(cells)} of {least} values, so the file is cut short; export it again"
            )
        if any(cells[len(self.header) :]):
            raise InputError(f"line {line} has more values than the header has names; check its separators and quotes")

    def keys(self, column: int) -> Array:
        """The cells of a column that names things: integers where all are, and else trimmed text."""
        if self._matrix is not None:
            values = self._matrix[:, column]
            if (np.abs(values) < 2**53).all() and (values == (whole := values.astype(int))).all():
                return whole
        with suppress(ValueError):
            return np.strings.strip(self._some_columns([column], str)[:, 0])
        return np.array([cells[column] if column < len(cells) else "" for _, cells in self.rows()])

    def numbers(self, columns: Sequence[int], meanings: Mapping[str, float] | None = None) -> Array:
        """(rows, columns) of numbers, with NaN for empty cells. `meanings` are the numbers of lower-case words."""
        if self._matrix is not None:
            return self._matrix.take(columns, axis=1)
        with suppress(ValueError):
            return self._some_columns(columns, float)
        values, least = [], max(columns) + 1
        for line, cells in self.rows():
            if self.ragged:
                cells = (cells + [""] * len(self.header))[: len(self.header)]
            self.check_width(line, cells, least)
            if meanings:
                cells = [str(meanings.get(cell.lower().replace("_", ""), cell)) for cell in cells]
            values.append([parse_number(cells[column], line, self.header[column]) for column in columns])
        return np.array(values, dtype=np.float64).reshape(-1, len(columns))

    @cached_property
    def _filled_lines(self) -> list[str]:
        blank = f"{self.separator} "
        return [line for line in self.lines if line and (line[0] not in blank or line.strip(blank))]

    @cached_property
    def _matrix(self) -> Array | None:
        """The whole table, if it holds only numbers and empty cells that fit the header. This is the fastest way."""
        separator, width, lines = self.separator, len(self.header), self._filled_lines
        if lines and lines[0].count(separator) == width:
            lines = [line.removesuffix(separator) for line in lines]
        if self.ragged:
            counts = (line.count(separator) for line in lines)
            lines = [
                line.rsplit(separator, max(n + 1 - width, 0))[0] + separator * (width - 1 - n)
                for line, n in zip(lines, counts, strict=True)
            ]
        with suppress(ValueError):
            if (values := parse_rows(lines, separator)).shape[1] == width:
                return values
        return None

    def _some_columns(self, columns: Sequence[int], kind: type) -> Array:
        """For tidy tables that also hold text. `ValueError` leaves all others to `rows`."""
        separator, lines = self.separator, self._filled_lines
        uneven = any(line.count(separator) != len(self.header) - 1 or line[0] == "#" for line in lines)
        if uneven or not lines or separator.join(self.header) in lines:
            raise ValueError("not a tidy table")
        return np.loadtxt(lines, kind, None, separator, usecols=columns, ndmin=2, quotechar='"')


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first line that `is_header` accepts with some separator; None if there is none."""
    lines = read_lines(path)
    numeric = 0
    for place, line in enumerate(lines[:_HEADER_SEARCH_LINES]):
        if _NUMBERS_ONLY.fullmatch(line):
            if (numeric := numeric + (len(line) > 40)) > 2:
                break
            continue
        if len(line) > csv.field_size_limit():
            continue
        for separator in [separator for separator in _SEPARATORS if separator in line] + [","] * ("," not in line):
            cells = next(csv.reader([line.lstrip("# ")], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip() for cell in cells]
            # A title in words would otherwise pass for a header set apart by spaces.
            if (separator != " " or len(header) > 6) and is_header(header):
                return Table(header, lines[place + 1 :], separator, place + 2, lines[:place])
    return None


def read_bare_table(path: Path) -> Table | None:
    """A table of numbers with no header, which gets one of column numbers; None for other text."""
    lines = read_lines(path)
    for place, line in enumerate(lines[:_HEADER_SEARCH_LINES]):
        if _NUMBERS_ONLY.fullmatch(re.sub("(?i)nan", "0", line)) and re.search(r"\d", line):
            separator = next((separator for separator in ";\t|," if separator in line), " ")
            rows = lines[place:] if separator != " " else [" ".join(row.split()) for row in lines[place:]]
            if (width := max(row.strip().removesuffix(separator).count(separator) for row in rows[:20]) + 1) >= 3:
                return Table([f"column {column + 1}" for column in range(width)], rows, separator, place + 1)
        elif len(words(line)) > 12:
            break
    return None


def parse_number(cell: str, line: int, column: str) -> float:
    """A number with a decimal point or comma, or a clock time in seconds; NaN for the usual ways to write "missing"."""
    try:
        return float(cell)
    except ValueError:
        text = cell.removeprefix("'").replace("\N{MINUS SIGN}", "-")
    if text.lower() in _MISSING:
        return np.nan
    if re.fullmatch(r"(\d+:){1,2}\d+([.,]\d+)?", text):
        return sum(float(part) * 60**power for power, part in enumerate(text.replace(",", ".").split(":")[::-1]))
    if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rindex), "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(
            f"line {line} has {cell[:40]!r} under {column!r}; put a number there, or leave it empty"
        ) from None


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]], overwrite: bool = True) -> None:
    """Write CSV in which no text can be taken for a formula by a spreadsheet."""
    with atomic_path(path, overwrite) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_guarded, header))
        writer.writerows(map(_guarded, row) for row in rows)


def number_lines(values: Array, formats: Sequence[str], separator: str) -> Iterator[str]:
    """The lines of a table of numbers, with empty cells for NaN."""
    form = separator.join(formats) + "\n"
    return ((form % tuple(row.tolist())).replace("nan", "") for row in values)


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def unguarded(cell: str) -> str:
    """Text as it was before `write_table` guarded it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
