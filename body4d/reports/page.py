"""Blocks of a page, and writing them as one HTML file that works offline, or as a PDF.

A figure is plotly's JSON as plain dicts. Jinja escapes text on the page; pass text inside a figure through
`figure_text`, since plotly reads markup there.
"""

import base64
import html
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader

from body4d.reports.files import check_page
from sensors._runtime.files import PathLike, atomic_path
from sensors.core.arrays import Array

Block = dict[str, Any]
ASSETS = Path(__file__).parent / "assets"
BLUE, ORANGE, GREY, RED = "#2563a8", "#d9791f", "#6b7280", "#c0392b"
# Every picture in the product draws the person's own left and right in these. Red is kept for what is wrong.
SIDE_COLOURS = {"left": BLUE, "right": ORANGE}


def heading(text: str) -> Block:
    return {"kind": "heading", "text": text}


def paragraph(text: str, style: str = "") -> Block:
    """A paragraph; `style` may be `lead`, `warning` or `quiet`."""
    return {"kind": "paragraph", "text": text, "style": style}


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Block:
    return {"kind": "table", "header": header, "rows": list(rows)}


def figure(data: list[dict[str, Any]], layout: dict[str, Any], height: int = 360) -> Block:
    return {"kind": "figure", "figure": {"data": data, "layout": {**layout, "height": height}}}


def band(x: Array, low: Array, high: Array, colour: str, opacity: float = 0.15) -> dict[str, Any]:
    """A trace that shades the area between two curves, where both are known."""
    known = np.flatnonzero(np.isfinite(low + high))
    outline: dict[str, Any] = {"x": [], "y": []}
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        gap = [np.nan] if outline["x"] else []
        outline["x"] += [*gap, *x[run], *x[run][::-1]]
        outline["y"] += [*gap, *high[run].round(2), *low[run].round(2)[::-1]]
    look = {"fill": "toself", "fillcolor": colour, "opacity": opacity, "mode": "none"}
    return outline | look | {"hoverinfo": "skip", "showlegend": False}


def picture(pixels: Array, caption: str = "") -> Block:
    """A photograph of (height, width, 3) bytes, kept inside the page."""
    return {"kind": "picture", "source": jpeg_address(pixels), "caption": caption}


def jpeg_address(pixels: Array, quality: int = 85) -> str:
    """A data address that holds (height, width, 3) bytes."""
    from PIL import Image

    Image.fromarray(pixels).save(encoded := io.BytesIO(), "JPEG", quality=quality)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def strip(*pictures: Block) -> Block:
    """Pictures side by side."""
    return {"kind": "strip", "blocks": pictures}


def columns(*blocks: Block) -> Block:
    """Blocks two abreast, where the window is wide enough."""
    return {"kind": "columns", "blocks": blocks}


def figure_text(text: Any) -> str:
    """Text that plotly will show as it is."""
    return html.escape(str(text), quote=False)


@dataclass(frozen=True)
class Page:
    """A title and its blocks. It draws itself in a notebook."""

    title: str
    blocks: Sequence[Block]

    def html(self) -> str:
        """The whole page, with plotly and all else inside it."""
        from plotly.offline import get_plotlyjs

        templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
        templates.filters["data"] = _script_data
        return templates.get_template("page.html").render(title=self.title, blocks=self.blocks, plotly=get_plotlyjs())

    def save(self, path: PathLike) -> None:
        """Write a PDF if the name ends in `.pdf`, and HTML otherwise."""
        check_page(Path(path))
        with atomic_path(path) as partial:
            if Path(path).suffix.lower() == ".pdf":
                from body4d.reports.pdf.document import write_pdf

                write_pdf(self.title, self.blocks, partial)
            else:
                partial.write_text(self.html(), encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 640px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'


def _script_data(value: Any) -> str:
    """JSON that cannot close the script element around it. NaN, which JSON lacks, becomes null."""
    text = json.dumps(value, default=lambda array: array.tolist())
    return json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":")).replace("<", "\\u003c")
