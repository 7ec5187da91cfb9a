"""Choosing the recogniser and reading its data, for `train` and `evaluate`."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

from body4d.learning.recognizer import SequenceRecognizer
from body4d.temporal.families import METHODS, make_representation
from sensors import InputError, SequenceDataset
from tasks.terminal import Terminal

TASKS = {
    "emotion": "body4d.emotion.recognizer:EmotionRecognizer",
    "gait": "body4d.gait.recognizer:GaitRecognizer",
    "action": "body4d.action:ActionRecognizer",
}


def method_names(text: str) -> list[str]:
    """The methods in a list with commas, where `all` stands for every one."""
    known, names = ["default", *METHODS], [name.strip() for name in text.lower().split(",")]
    if unknown := [name for name in names if name not in (*known, "all")]:
        raise InputError(f"unknown method {unknown[0]!r}; choose from {', '.join(known)}, all")
    return known if "all" in names else names


def make_recognizer(task: str | None, method: str, view: list[str] | None, seed: int = 0) -> SequenceRecognizer:
    name = (task or "action").lower()
    if name not in TASKS:
        raise InputError(f"unknown task {task!r}; choose from {', '.join(TASKS)}")
    chosen: Any = method.lower()
    if seed and chosen != "default" and "seed" in (family := make_representation(chosen)).get_params():
        chosen = family.set_params(seed=seed)
    return resolve_name(TASKS[name])(method=chosen, view=view or None)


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
