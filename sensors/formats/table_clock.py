"""The times of a table's frames."""

from typing import Any

import numpy as np

from sensors.arrays import Array, finite_median
from sensors.errors import InputError
from sensors.formats.clock import counted
from sensors.formats.columns import Columns

KINECT_RATE = 30.0
# Each unit's seconds, and the longest step in seconds that could be in no other unit.
_TICKS = {
    "milliseconds": (1e-3, 0.25),
    "microseconds": (1e-6, 0.07),
    "ticks of 100 ns": (1e-7, 0.07),
    "nanoseconds": (1e-9, 0.25),
}
_SHORTEST_STEP = 0.008
_SAME_TIMES = "export them with more digits, or give the rate with --rate"


def table_clock(stamps: Array, clock: str | None, columns: Columns, layout: str, rate: float | None) -> dict[str, Any]:
    """The `times`, `timed` and `notes` for stamps from a `time` or a `frame` column, or from none."""
    steps = stamps[1:] - stamps[:-1]
    if clock == "time" and not columns.tick and len(stamps) > 2 and (steps == 1).all():
        clock = "frame"
    if clock == "time" and not rate:
        step = float(finite_median(moves)) if len(moves := steps[steps > 0]) else 0
        if len(steps) and not steps.any():
            raise InputError(f"all its times are the same; {_SAME_TIMES}")
        if round(step * (columns.tick or 1), 6) == 1 and np.mean(steps == 0) > 0.7 and (steps >= 0).all():
            note = "its times are whole seconds, so the frames within each were spread evenly"
            return {"times": _spread(stamps * (columns.tick or 1)), "notes": [note]}
        if columns.tick or step < 1:
            return {"times": stamps * (columns.tick or 1), "notes": []}
        for name, (tick, longest) in _TICKS.items():
            if _SHORTEST_STEP <= step * tick <= longest:
                return {"times": stamps * tick, "notes": [f"its times step by {step:g}, so they are read as {name}"]}
        raise InputError(
            f"its times step by {step:g}, too much for seconds; name the column `time_ms` if it holds "
            "milliseconds, `time_s` if seconds, or give the frame rate with --rate"
        )
    stamps = stamps if clock == "frame" else np.arange(len(stamps), dtype=float)
    known = [*columns.roles.values(), *(place for fields in columns.joints.values() for place in fields.values())]
    # A first column that we cannot name may well be the clock.
    unexplained = min(known) > 0
    if not rate and "kinect" in layout and (clock or not unexplained):
        note = f"the file has no clock, so a Kinect's {KINECT_RATE:g} frames a second are used"
        return {"times": stamps / KINECT_RATE, "notes": [note]}
    if not rate and not clock and (layout == "custom" or unexplained):
        raise InputError(
            "has no `time` column, so its rows may be separate poses; if they are a recording, add one in seconds "
            "or give the frame rate with --rate"
        )
    return counted(stamps, rate)


def _spread(seconds: Array) -> Array:
    """Times from whole seconds, which is all that a spreadsheet keeps of a Unix time or a time of day."""
    firsts = np.flatnonzero(np.diff(seconds, prepend=-np.inf))
    counts = np.diff(firsts, append=len(seconds))
    if len(counts) < 3:
        raise InputError(f"its times are whole seconds, and too few to show a frame rate; {_SAME_TIMES}")
    # The first and last seconds are seldom whole.
    rates = counts.copy()
    rates[[0, -1]] = np.maximum(counts[[0, -1]], np.median(counts[1:-1]))
    firsts[0] -= rates[0] - counts[0]
    return seconds + (np.arange(len(seconds)) - firsts.repeat(counts)) / rates.repeat(counts)
