"""Where a signal turns."""

import numpy as np

from sensors.arrays import Array


def turning_points(values: Array, least: float) -> list[int]:
    """The places of alternating highs and lows, each at least `least` from the next; none if nothing is that far.

    The first and the last are the extremes before the first such swing and after the last.
    """
    slopes = np.sign(np.diff(values))
    places = [0, *(np.flatnonzero(slopes[1:] != slopes[:-1]) + 1).tolist(), len(values) - 1]
    levels, turns = values.tolist(), []
    low = high = direction = 0
    for place in places:
        low = place if levels[place] < levels[low] else low
        high = place if levels[place] > levels[high] else high
        if direction <= 0 and levels[place] - levels[low] >= least:
            turns.append(low)
            direction, high = 1, place
        elif direction >= 0 and levels[high] - levels[place] >= least:
            turns.append(high)
            direction, low = -1, place
    return [*turns, high if direction > 0 else low] if turns else []
