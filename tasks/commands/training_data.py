"""Choosing the recogniser and reading its data, for `train` and `evaluate`."""

from pkgutil import resolve_name

import numpy as np

from body4d.learning.recognizer import SequenceRecognizer
from sensors import InputError, SequenceDataset
from tasks.terminal import Terminal

TASKS = {"action": "body4d.action:ActionRecognizer"}


def make_recognizer(task: str | None, method: str, view: list[str] | None) -> SequenceRecognizer:
    name = (task or "action").lower()
    if name not in TASKS:
        raise InputError(f"unknown task {task!r}; choose from {', '.join(TASKS)}")
    return resolve_name(TASKS[name])(method=method.lower(), view=view or None)


def read_labelled(dataset: SequenceDataset, recognizer: SequenceRecognizer, terminal: Terminal) -> SequenceDataset:
    """The labelled rows that can be read and that fit together. Each other row is reported."""
    labelled = np.array([label is not None for label in dataset.labels], dtype=bool)
    if not labelled.all():
        terminal.note(f"Left out {(~labelled).sum()} rows that have no label.")
    with terminal.progress("Reading"):
        dataset = dataset[labelled].loaded(terminal.fail)
        if len(dataset):
            dataset = recognizer.usable(dataset, terminal.fail)
    if not len(dataset):
        raise InputError("none of its recordings could be used; mend the faults above", dataset.name)
    return dataset
