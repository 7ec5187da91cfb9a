"""Laying the blocks of a page out on sheets of A4."""

import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from body4d.reports.files import PDF_CREATOR
from body4d.reports.pdf.figures import POINTS_A_PIXEL, Box, draw_figure, picture_at, still_of

# Points.
_WIDTH, _HEIGHT, _MARGIN, _CELL_GAP, _TALLEST_PICTURE = 595, 842, 42, 8, 230
_INNER = _WIDTH - 2 * _MARGIN
_LEADING = 1.4
_INK, _QUIET, _RULE = "#1f2933", "#616e7c", "#dfe3e8"
_STYLES = {"lead": (10.5, _INK), "quiet": (7.5, _QUIET), "warning": (8.5, "#a3540a")}
# matplotlib's own font comes first. The rest are the usual ones for the scripts that it lacks.
_FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS", "Nirmala UI")
_SETTINGS = {"pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False, "font.size": 6.5}


def write_pdf(title: str, blocks: Sequence[dict[str, Any]], path: Path) -> None:
    """Write a page whose text can be searched and copied. A player is drawn as its middle frame."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    settings: Any = _SETTINGS | {"font.family": [name for name in _FONTS if name in installed]}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        with PdfPages(path, metadata={"Title": _printable(title), "Creator": PDF_CREATOR}) as file:
            sheets = _Sheets(file)
            sheets.text(title, 16, weight="bold")
            for place, block in enumerate(blocks):
                if block["kind"] == "heading":
                    sheets.need(_kept_with_heading(blocks[place + 1 :]))
                sheets.add(block)
            sheets.turn()


def _kept_with_heading(following: Sequence[dict[str, Any]]) -> float:
    """The points that a heading needs below it, so that a grid of figures stays on one sheet."""
    figures = takewhile(lambda block: block["kind"] == "figure", following)
    grid = sum(POINTS_A_PIXEL * block["figure"]["layout"]["height"] + 6 for block in figures)
    text = not following or following[0]["kind"] in ("paragraph", "table")
    return 100 if text else 35 + grid if 0 < grid < _HEIGHT - 3 * _MARGIN else 250


class _Sheets:
    """The sheet that is being filled from the top. `y` is the points from its top edge."""

    def __init__(self, file: PdfPages) -> None:
        self._file, self._number = file, 1
        self.sheet, self.y = Figure((_WIDTH / 72, _HEIGHT / 72)), float(_MARGIN)

    def turn(self) -> None:
        self._put(str(self._number), _WIDTH / 2, _HEIGHT - _MARGIN / 2, 7, _QUIET)
        self._file.savefig(self.sheet, dpi=200)
        self.sheet, self.y, self._number = Figure((_WIDTH / 72, _HEIGHT / 72)), _MARGIN, self._number + 1

    def need(self, points: float) -> bool:
        """Turn to a new sheet unless there is this much room, and say whether it did."""
        if full := self.y + points > _HEIGHT - _MARGIN and self.y > _MARGIN:
            self.turn()
        return full

    def add(self, block: dict[str, Any]) -> None:
        kind = block["kind"]
        if kind == "heading":
            self.y += 10
            self.text(block["text"], 11, weight="bold")
            self._rule()
            self.y += 4
        elif kind == "paragraph":
            self.text(block["text"], *_STYLES.get(block["style"], (8.5, _INK)))
        elif kind == "table":
            self._table(block["header"], block["rows"])
        elif kind == "strip":
            self._abreast(block["blocks"], len(block["blocks"]))
        elif kind == "columns":
            for first in range(0, len(block["blocks"]), 2):
                pair = block["blocks"][first : first + 2]
                if all(inner["kind"] in ("figure", "player", "picture") for inner in pair):
                    self._abreast(pair, 2)
                else:
                    for inner in pair:
                        self.add(inner)
        elif kind in ("player", "picture") or "figure" in block:
            self._abreast([block], 1)
        else:
            self.text("This part is interactive; write the report as HTML to see it.", *_STYLES["quiet"])

    def text(self, text: Any, size: float, colour: str = _INK, weight: str = "normal") -> None:
        for line in _wrapped(text, _INNER / (1.15 if weight == "bold" else 1), size):
            self.need(_LEADING * size)
            self._put(line, _MARGIN, self.y + size, size, colour, weight)
            self.y += _LEADING * size
        self.y += size / 2

    def _table(self, header: Sequence[Any], rows: Sequence[Sequence[Any]]) -> None:
        count = max(map(len, [header, *rows]))
        size = 7.5 if count <= 7 else max(52 / count, 4)
        cells = [[_printable(cell) for cell in row] + [""] * (count - len(row)) for row in (header, *rows)]
        widths = _column_widths(np.array([[_measured(cell, size) for cell in row] for row in cells]) + _CELL_GAP + 1)
        self.need(50)
        for number, row in enumerate(cells):
            if self.need(self._row(row, widths, size, None)) and number:
                self._row(cells[0], widths, size, _QUIET)
            self._row(row, widths, size, _INK if number else _QUIET)
        self.y += 6

    def _row(self, cells: Sequence[str], widths: Any, size: float, colour: str | None) -> float:
        """The height of a row, which is also drawn if it has a colour."""
        lines = [list(_wrapped(cell, width - _CELL_GAP, size)) for cell, width in zip(cells, widths, strict=True)]
        height = max([1, *map(len, lines)]) * _LEADING * size + 2
        if colour:
            for own, x in zip(lines, _MARGIN + np.cumsum(widths) - widths, strict=True):
                for number, line in enumerate(own):
                    self._put(line, x, self.y + 1.5 + size * (1 + number * _LEADING), size, colour)
            self.y += height
            self._rule()
        return height

    def _abreast(self, blocks: Sequence[dict[str, Any]], places: int) -> None:
        width = _INNER / max(places, 1)
        shown = [still_of(block["motion"]) if block["kind"] == "player" else block.get("figure") for block in blocks]
        pictures: list[Any] = [block.get("source") and picture_at(block["source"]) for block in blocks]
        heights = [
            figure["layout"]["height"] * POINTS_A_PIXEL
            if figure
            else min((width - 4) * picture.height / picture.width, _TALLEST_PICTURE)
            for figure, picture in zip(shown, pictures, strict=True)
        ]
        captions = [list(_wrapped(block.get("caption", ""), width - 4, 7)) for block in blocks]
        height, below = min(max(heights, default=0), _HEIGHT - 3 * _MARGIN), 10 * max(map(len, captions), default=0)
        self.need(height + below)
        for place, (figure, picture, caption) in enumerate(zip(shown, pictures, captions, strict=True)):
            x = _MARGIN + place * width
            box = Box(x / _WIDTH, 1 - (self.y + height) / _HEIGHT, (width - 4) / _WIDTH, height / _HEIGHT)
            if figure:
                draw_figure(self.sheet, box, figure)
            else:
                axes = self.sheet.add_axes(box, anchor="W")
                axes.imshow(picture)
                axes.set_axis_off()
            for number, line in enumerate(caption):
                self._put(line, x, self.y + height + 9 + 10 * number, 7, _QUIET)
        self.y += height + below + 6

    def _put(self, text: str, x: float, y: float, size: float, colour: str, weight: str = "normal") -> None:
        self.sheet.text(x / _WIDTH, 1 - y / _HEIGHT, text, size=size, color=colour, weight=weight)

    def _rule(self) -> None:
        ends = [_MARGIN / _WIDTH, 1 - _MARGIN / _WIDTH]
        self.sheet.add_artist(Line2D(ends, [1 - self.y / _HEIGHT] * 2, color=_RULE, linewidth=0.4))


def _column_widths(needed: Any) -> Any:
    """Each column gets what its widest cell needs. Where that is too much, the widest columns give way first."""
    wanted = needed.max(axis=0, initial=0)
    if wanted.sum() <= _INNER:
        return wanted + (_INNER - wanted.sum()) / max(len(wanted), 1)
    limits = np.linspace(0, _INNER, 500)
    return np.minimum(wanted, np.interp(_INNER, np.minimum(wanted, limits[:, None]).sum(axis=1), limits))


def _wrapped(text: Any, width: float, size: float) -> Iterator[str]:
    """Lines that fit a width. A word that is longer, such as a path, is cut."""
    line = ""
    for word in _printable(text).split():
        if line and _measured(f"{line} {word}", size) > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
        while len(line) > 1 and _measured(line, size) > width:
            cut = max(int(np.searchsorted(np.cumsum([size * _advance(char) for char in line]), width)), 1)
            yield line[:cut]
            line = line[cut:]
    if line:
        yield line


def _measured(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


@lru_cache(maxsize=4096)
def _advance(char: str) -> float:
    """The width of a character in ems. One that the main font lacks is taken to be square."""
    font = font_manager.get_font(font_manager.findfont(_FONTS[0]))
    font.set_size(100, 72)
    return font.load_char(ord(char)).linearHoriAdvance / 65536 / 100 if font.get_char_index(ord(char)) else 1.0


def _printable(text: Any) -> str:
    return "".join(char if char.isprintable() else " " for char in str(text))
