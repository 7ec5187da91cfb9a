"""The page and the table of an audit."""

from collections.abc import Iterable
from typing import Any

from body4d.explore.auditing import Audit
from body4d.reports.files import MOST_SCENES
from body4d.reports.page import Page, columns, paragraph, table
from body4d.reports.players.skeleton import player
from body4d.reports.words import quantity

HEADER = ("Recording", "Kind", "Finding")


def checked(audit: Audit) -> str:
    """What was looked at, so that finding nothing is not taken for more than it is."""
    known = set(audit.clips.columns)
    lacking = {"labels": "label" not in known, "split of people": not {"split", "subject"} <= known}
    unchecked = " and no ".join(name for name, lacks in lacking.items() if lacks)
    line = f"Checked {quantity(len(audit.clips), 'clip')}: {quantity(len(audit.findings), 'finding')}."
    return f"{line} The data set has no {unchecked} to check." if unchecked else line


def page_of(audit: Audit) -> Page:
    shown = list(zip(audit.rows, audit.findings, strict=False))[:MOST_SCENES]
    players = [player([audit.clips[row]], f"{finding.path} {finding.reason}") for row, finding in shown]
    findings = [table(HEADER, audit.findings), columns(*players)] if audit.findings else []
    return Page(f"Audit: {audit.clips.name}", [paragraph(checked(audit), "lead"), *findings])


def records_of(audit: Audit) -> Iterable[dict[str, Any]]:
    return (finding._asdict() for finding in audit.findings)
