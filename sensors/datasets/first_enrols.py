"""The usual protocol of face recognition sets: one recording of each person is enrolled, and the rest are probes."""

from typing import Any


def first_enrols(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows with a `split`: `train` for the first of each `subject`, and `test` for the others."""
    first = {row["subject"]: row for row in reversed(rows)}
    return [row | {"split": "train" if row is first[row["subject"]] else "test"} for row in rows]
