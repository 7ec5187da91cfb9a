"""Checking and writing the files of tables and pages. Each replaces only an earlier one of its kind."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

# A browser draws only so many 3D scenes on one page.
MOST_SCENES = 12
PDF_CREATOR = "body4d"
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".xlsx", ".pptx", ".png", ".jpg")
_PAGE_MARK = b"default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'"


def check_page(path: str | Path | None) -> None:
    """Refuse any file but a page of ours: HTML with our security policy at its top, or a PDF that we made."""
    from sensors.core.errors import InputError

    if path and Path(path).suffix.lower() in _OTHER_DOCUMENTS:
        raise InputError("cannot be written, since a report is a page or a PDF; end its name in .html or .pdf", path)
    if not path or not (start := first_bytes(path)):
        return
    ours_as_pdf = start.startswith(b"%PDF") and f"/Creator ({PDF_CREATOR})".encode() in Path(path).read_bytes()
    if _PAGE_MARK not in start and not ours_as_pdf:
        raise InputError("already exists and is not a page that body4d wrote; choose another name", path)


def check_table(path: str | Path | None, columns: Collection[str]) -> None:
    """Refuse any file but a table with these columns, since recordings and manifests are CSV files too."""
    from sensors.core.errors import InputError
    from sensors.formats.tables.table import read_table

    if path and first_bytes(path) and read_table(Path(path), set(columns).issubset) is None:
        raise InputError("already exists and is not an earlier table of this kind; choose another name", path)


def write_records(path: str | Path, records: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    """A row for each record, and by default a column for each key. What is missing is an empty cell."""
    from sensors.formats.tables.table import write_table

    header = list(columns or dict.fromkeys(name for record in records for name in record))
    write_table(path, header, ([_cell(record.get(name)) for name in header] for record in records))


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value))
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    return value


def first_bytes(path: str | Path | None) -> bytes:
    """How a file that is about to be replaced begins; nothing if there is none."""
    from sensors.core.errors import InputError, error_context

    if not path or not Path(path).exists():
        return b""
    if not Path(path).is_file():
        raise InputError("is a folder or a device; name a file", path)
    # As if to write, which Windows refuses while a spreadsheet has the file open.
    with error_context(path), open(path, "rb+") as file:
        return file.read(1024)
