"""The people whose walks, visits and tests are kept."""

import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sensors.core.errors import error_context, refusing
from tasks.app.form import spelled_as_before
from tasks.app.storage.documents import DAMAGED, read_document, write_document


@dataclass(frozen=True)
class Person:
    """Their recordings name them in the `subject` column, so no two people share a name.

    Attributes:
        height: in metres. Each recording keeps the height of its day.
        deleted_with: once they are deleted, the ids of the items that went with them; otherwise None.
    """

    name: str
    height: float | None = None
    deleted_with: list[str] | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def deleted(self) -> bool:
        return self.deleted_with is not None

    def is_called(self, name: str | None) -> bool:
        return name is not None and spelled_as_before(name, [self.name], "subject") == self.name


def read_people(path: Path) -> list[Person]:
    with error_context(path), refusing(DAMAGED):
        people = [Person(**each) for each in read_document(path).get("people", [])]
        for person in people:
            named = isinstance(person.name, str) and isinstance(person.id, str)
            if not (
                named and isinstance(person.height, int | float | None) and isinstance(person.deleted_with, list | None)
            ):
                raise TypeError("not a person")
        return people


def write_people(path: Path, people: Iterable[Person]) -> None:
    write_document(path, {"people": list(map(asdict, people))})
