"""The library's messages in the app's words: with no option, command or internal file name."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from body4d.reports.page import Page
from sensors import InputError

# The options that have a control in the app.
_CONTROLS = {
    "rate": "“Frames a second”",
    "units": "“Units”",
    "up": "“Up axis”",
    "handed": "“Axes”",
    "layout": "“Joints”",
    "columns": "“Columns”",
    "picture": "“Picture size”",
    "height": "the height",
}
_OPTION = re.compile(r"(?<=[ (])`?--([a-z][a-z-]*)`?")
_COMMAND_LINE = re.compile(r"(?:^|[ (])`?--[a-z]|`body4d ")
_CLAUSE_START = re.compile(r"(?=; |, or |, and )")
_INTERNAL_NAME = re.compile(r"\d{8}-\d{6}-\d{6}-[0-9a-f]{4}|\.body4d-scratch")


def plain(text: str) -> str:
    """The text with options named after their controls, and less the clauses that need the command line."""
    text = _OPTION.sub(lambda option: _CONTROLS.get(option[1], option[0]), text)
    if not _COMMAND_LINE.search(text):
        return text
    return " ".join(filter(None, map(_without_commands, re.split(r"(?<=\.) ", text))))


def plain_page(page: Page) -> Page:
    return replace(page, blocks=[_plain_block(block) for block in page.blocks])


def explained(error: Exception) -> str:
    """What to tell the user. A fault of our own is also logged in full."""
    if not isinstance(error, InputError):
        logging.getLogger(__name__).error("Unexpected fault", exc_info=error)
        return "something went wrong in body4d; the window in which it was started has the details"
    reason = plain(error.reason) or "this can only be done from the command line"
    if not error.path or _INTERNAL_NAME.search(error.path):
        return reason
    return f"{Path(error.path).name if Path(error.path).is_absolute() else error.path}: {reason}"


def _without_commands(sentence: str) -> str:
    clauses = _CLAUSE_START.split(sentence.removesuffix("."))
    kept = "".join(clause for clause in clauses if not _COMMAND_LINE.search(clause)).lstrip(";, ")
    return f"{kept}." if kept and sentence.endswith(".") else kept


def _plain_block(block: dict[str, Any]) -> dict[str, Any]:
    if block["kind"] == "paragraph":
        return block | {"text": plain(block["text"])}
    if block["kind"] == "table":
        rows = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in block["rows"]]
        return block | {"rows": rows}
    return block | {"blocks": list(map(_plain_block, block["blocks"]))} if "blocks" in block else block
