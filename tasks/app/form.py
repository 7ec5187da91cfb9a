"""What the page sends, checked."""

import json
import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sensors import InputError
from sensors.formats.options import MANIFEST_COLUMNS
from sensors.formats.tables.manifest import composed, spelled_alike
from tasks.cli.terminal import printable

MAX_NAME = 60


class Form:
    """The fields of one message, given as JSON or already parsed."""

    def __init__(self, message: Any) -> None:
        try:
            self._fields = dict(json.loads(message) if isinstance(message, str | bytes) else message)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError("the message is no JSON object") from error

    def __contains__(self, field: str) -> bool:
        return field in self._fields

    def get(self, field: str) -> Any:
        return self._fields.get(field)

    def text(self, field: str) -> str | None:
        """One line, with single spaces; None if it is empty."""
        return composed(printable(" ".join(str(self.get(field) or "").split()))) or None

    def name(self, field: str, of: str) -> str:
        name = self.text(field)
        if not name or len(name) > MAX_NAME:
            raise InputError(f"give the {of} a name of 1 to {MAX_NAME} letters")
        return name

    def number(self, field: str, low: float, high: float) -> float | None:
        if self.get(field) in (None, ""):
            return None
        try:
            number = float(str(self.get(field)).replace(",", "."))
        except ValueError:
            number = math.nan
        if not low <= number <= high:
            raise InputError(f"the {field} must be a number from {low:g} to {high:g}")
        return number

    def items(self, field: str) -> list[Any]:
        return items if isinstance(items := self.get(field), list) else []

    def height(self) -> float | None:
        """Metres, from the centimetres that were typed."""
        centimetres = self.number("height", 50, 250)
        return centimetres and round(centimetres / 100, 4)

    def track(self) -> int | None:
        """The number of a person in the picture."""
        number = self.number("track", 0, 10**9)
        return None if number is None else int(number)

    def recorded(self) -> str | None:
        """The date that was typed, with its time if there is one, as the `recorded` column holds them."""
        if not (date := self.text("recorded")):
            return None
        text = " ".join(filter(None, (date, self.text("time"))))
        try:
            return datetime.fromisoformat(text).isoformat(" ", "minutes")[: 16 if ":" in text else 10]
        except ValueError as error:
            raise InputError("write the date as in 2026-03-14, and the time as in 09:30") from error

    def reading(self) -> dict[str, Any]:
        """What the user says about a file, as the options of `load`."""
        options: dict[str, Any] = {name: self.text(name) for name in MANIFEST_COLUMNS}
        return options | {"rate": self.number("rate", 0.1, 10_000)}


def spelled_as_before(name: str, known: Iterable[str | None], column: str) -> str:
    """The known name that a manifest would take this one for, or else itself. `Wave` is `wave`, but `A` is not `a`."""
    names = list(dict.fromkeys([*known, name]))
    return spelled_alike([{column: each} for each in names])[names.index(name)][column]
