"""Which rows of a data set a command may learn from."""

from collections.abc import Mapping
from typing import Any

from tasks.terminal import Terminal


def is_for_training(row: Mapping[str, Any]) -> bool:
    return row.get("split") != "test"


def without_test_rows(everything: Any, terminal: Terminal) -> Any:
    """The data set less its test rows, with a note of how many were left out."""
    dataset = everything.filter(is_for_training)
    if left_out := len(everything) - len(dataset):
        terminal.note(f"Left out {left_out} rows whose split is test.")
    return dataset
