"""Blocks of a page, and writing them as one HTML file that works offline.

A figure is plotly's JSON as plain dicts. Jinja escapes text on the page; pass text inside a figure through
`figure_text`, since plotly reads markup there.
"""

import html
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from sensors.files import PathLike, atomic_path
from tasks.outputs import check_page

Block = dict[str, Any]
ASSETS = Path(__file__).parent / "assets"
BLUE, ORANGE, GREY, RED = "#2563a8", "#d9791f", "#6b7280", "#c0392b"


def heading(text: str) -> Block:
    return {"kind": "heading", "text": text}


def paragraph(text: str, style: str = "") -> Block:
    """A paragraph; `style` may be `lead`, `warning` or `quiet`."""
    return {"kind": "paragraph", "text": text, "style": style}


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Block:
    return {"kind": "table", "header": header, "rows": list(rows)}


def figure(data: list[dict[str, Any]], layout: dict[str, Any], height: int = 360) -> Block:
    return {"kind": "figure", "figure": {"data": data, "layout": {**layout, "height": height}}}


def columns(*blocks: Block) -> Block:
    """Blocks two abreast, where the window is wide enough."""
    return {"kind": "columns", "blocks": blocks}


def figure_text(text: Any) -> str:
    """Text that plotly will show as it is."""
    return html.escape(str(text), quote=False)


def write_page(path: PathLike, title: str, blocks: Iterable[Block]) -> None:
    """Write the blocks as a page, with plotly and all else inside it."""
    from plotly.offline import get_plotlyjs

    check_page(Path(path))
    templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters["data"] = _script_data
    page = templates.get_template("page.html").render(title=title, blocks=list(blocks), plotly=get_plotlyjs())
    with atomic_path(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")


def _script_data(value: Any) -> str:
    """JSON that cannot close the script element around it. NaN, which JSON lacks, becomes null."""
    text = json.dumps(value, default=lambda array: array.tolist())
    return json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":")).replace("<", "\\u003c")
