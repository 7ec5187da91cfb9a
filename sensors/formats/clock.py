"""Times for files that have none, and for formats that know only a steady rate."""

from typing import Any

import numpy as np

from sensors.arrays import Array
from sensors.errors import InputError
from sensors.sequence import TimeSequence

ASSUMED_RATE = 30.0
MAX_WRITTEN_FRAMES = 10_000_000


def counted(frames: Array, rate: float | None) -> dict[str, Any]:
    """The `times`, `timed` and `notes` of a sequence whose file only numbers its frames."""
    if rate is None and len(frames) > 1:
        note = f"the file has no clock, so {ASSUMED_RATE:g} frames a second are assumed; give the true rate with --rate"
        return {"times": frames / ASSUMED_RATE, "timed": False, "notes": [note]}
    return {"times": frames / (rate or ASSUMED_RATE), "timed": True, "notes": []}


def steady_slots(sequence: TimeSequence) -> tuple[Array, float]:
    """The place of each frame on a steady clock, and that clock's rate. Dropped frames leave places empty."""
    steps = np.maximum(np.diff(sequence.times) * (sequence.rate or 1), 1).round()
    if steps.sum() >= MAX_WRITTEN_FRAMES:
        raise InputError(f"with its pauses it would pass the limit of {MAX_WRITTEN_FRAMES:,} frames; write a .csv")
    slots = np.concatenate([[0], steps.cumsum()]).astype(int)
    return slots, float(f"{slots[-1] / sequence.duration:.7g}") if sequence.duration else ASSUMED_RATE


def require_clock(sequence: TimeSequence, name: str) -> None:
    if not sequence.timed:
        raise InputError(f"{name} states a frame rate, and the recording has none; give it with --rate")
