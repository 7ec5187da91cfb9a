"""The times of a table's frames."""

from typing import Any

import numpy as np

from sensors.arrays import Array
from sensors.errors import InputError
from sensors.formats.clock import counted
from sensors.formats.columns import Columns

KINECT_RATE = 30.0
# Steps of time that can only be in these units, for 14 to 125 frames a second.
_TICKS = {"milliseconds": 1e-3, "microseconds": 1e-6, "ticks of 100 ns": 1e-7, "nanoseconds": 1e-9}
_USUAL_STEPS = (0.008, 0.07)


def table_clock(stamps: Array, clock: str | None, columns: Columns, layout: str, rate: float | None) -> dict[str, Any]:
    """The `times`, `timed` and `notes` for stamps from a `time` or a `frame` column, or from none."""
    if clock == "time" and not rate:
        steps = np.diff(stamps)
        step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
        if len(steps) and not steps.any():
            raise InputError("all its times are the same; export them with more digits, or give the rate with --rate")
        if columns.tick or step < 1:
            return {"times": stamps * (columns.tick or 1), "notes": []}
        for name, tick in _TICKS.items():
            if _USUAL_STEPS[0] <= step * tick <= _USUAL_STEPS[1]:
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
