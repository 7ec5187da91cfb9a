"""What was measured in a recording, kept so that it stays as it was."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from body4d.rehab import Visit, load_visit
from sensors.core.errors import error_context, refusing
from tasks.app.storage.documents import DAMAGED, read_document, write_document
from tasks.app.storage.item import Item


@dataclass(frozen=True)
class Result:
    """The outcome of one walk, exercise visit or test.

    Attributes:
        text: one line for the history.
        values: the numbers for the progress charts, by the title of the chart.
        details: whatever else its report needs, as plain data.
        visit: for an exercise, the score with the references that gave it.
    """

    text: str
    values: dict[str, float | None] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    visit: Visit | None = None


class Results:
    """A JSON file for each item that has a result, and beside it the stored score of an exercise."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def of(self, item: Item) -> Result | None:
        """Without its `visit`, which is slower to open."""
        if not (document := read_document(path := self._folder / f"{item.id}.json")):
            return None
        with error_context(path), refusing(DAMAGED):
            return Result(str(document["text"]), dict(document["values"]), dict(document["details"]))

    def visit(self, item: Item) -> Visit:
        with item.blamed():
            return load_visit(self._folder / f"{item.id}.visit")

    def save(self, item: Item, result: Result) -> None:
        if result.visit:
            result.visit.save(self._folder / f"{item.id}.visit")
        document = {"text": result.text, "values": result.values, "details": result.details}
        write_document(self._folder / f"{item.id}.json", document)

    def remove(self, item: Item) -> None:
        for suffix in (".json", ".visit"):
            (self._folder / f"{item.id}{suffix}").unlink(missing_ok=True)


def people_in(item: Item) -> list[list[float]]:
    """The number of each track, and the seconds at which it comes and goes, from which the user can choose another."""
    return sorted([track.track, float(track.times[0]), float(track.times[-1])] for track in item.everyone())
