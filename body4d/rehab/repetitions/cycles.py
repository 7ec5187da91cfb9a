"""Finding repetitions in one signal with a cyclic hidden Markov model: rest, out, back, and rest again.

Going out is rewarded by how far the signal rises, and coming back by how far it falls. Time earns nothing, so a slow
repetition, a hold and a long rest change no decision. Each flank has a price, which is higher the further from the
person's resting level it begins or ends. So tremor is rest, and a dip near the top is a hesitation in one repetition.
"""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from math import inf

import numpy as np

from body4d.rehab.repetitions.viterbi import viterbi
from body4d.temporal.signals import turning_points
from sensors.core.arrays import Array

# The places among the turning points at which a cycle leaves the rest, turns and is back.
_Cycle = tuple[int, int, int]
_REST, _OUT, _BACK = range(3)
# The price of a flank at the resting level, and what is added at the top, as shares of the person's usual height.
_PRICE, _PRICE_OF_LEVEL = 0.28, 0.35
_LEAST_RETURN = 0.4
_FOOT = 0.1
_MARGIN, _LONGEST_MARGIN = 0.4, 20


@dataclass(frozen=True)
class Peak:
    """Frames `start` to `end`, both included. `rise` and `fall` are the heights of its two flanks."""

    start: int
    apex: int
    end: int
    rise: float
    fall: float

    @property
    def frames(self) -> slice:
        return slice(self.start, self.end + 1)

    @property
    def height(self) -> float:
        return max(self.rise, self.fall)

    @property
    def finished(self) -> bool:
        return min(self.rise, self.fall) >= _LEAST_RETURN * self.height


def find_cycles(signal: Array, least: float) -> list[Peak]:
    """The cycles at least `least` high, in order. One that the signal starts or ends in has a low flank there.

    The person's resting level and usual height are estimated from the cycles found, twice over (Viterbi training).
    """
    if not (turns := turning_points(signal, least / 2)):
        return []
    levels = signal[turns].tolist()
    cycles, earlier = _decode(levels, [least] * len(levels)), None
    for _ in range(2):
        if not cycles or cycles == earlier:
            break
        rest, height = _rest_and_height(levels, cycles)
        price = max(least, _PRICE * height)
        prices = [price + _PRICE_OF_LEVEL * min(max(level - rest, 0), height) for level in levels]
        cycles, earlier = _decode(levels, prices), cycles
    return [_peak(signal, *(turns[place] for place in cycle)) for cycle in cycles]


def _decode(levels: list[float], prices: list[float]) -> list[_Cycle]:
    turn = min(prices) / 2
    # From rest, out and back (rows) to the same (columns).
    transitions = [
        [(0, turn - price, -inf), (-inf, 0, -2 * turn), (turn - price, 2 * (turn - price), 0)] for price in prices[1:-1]
    ]
    emissions = [(0, after - before, before - after) for before, after in pairwise(levels)]
    # A recording may start and stop anywhere in a cycle, at the price of the turn that it does not show.
    edge = (0, -turn, -turn)
    cycles, start = list[_Cycle](), 0
    for state, steps in groupby(viterbi(edge, transitions, emissions, edge)):
        end = start + len(list(steps))
        if state == _OUT:
            cycles.append((start, end, end))
        elif state == _BACK:
            cycles[-1:] = [(cycles[-1][0] if cycles else 0, start, end)]
        start = end
    return cycles


def _rest_and_height(levels: list[float], cycles: list[_Cycle]) -> tuple[float, float]:
    """High cycles weigh most, so that much fidgeting does not outvote a few repetitions."""
    rests = [min(levels[start], levels[end]) for start, _, end in cycles]
    heights = [levels[apex] - rest for (_, apex, _), rest in zip(cycles, rests, strict=True)]
    weights = [height**2 for height in heights]
    # One leap of the tracker is not the person's usual height.
    highest = max([1.0, *sorted(heights)[-2:-1]])
    return _weighted_median(rests, weights), min(_weighted_median(heights, weights), highest)


def _weighted_median(values: list[float], weights: list[float]) -> float:
    ordered = sorted(zip(values, weights, strict=True))
    totals = list(accumulate(weight for _, weight in ordered))
    return ordered[bisect_left(totals, totals[-1] / 2)][0]


def _peak(signal: Array, before: int, apex: int, after: int) -> Peak:
    rise, fall = float(signal[apex] - signal[before]), float(signal[apex] - signal[after])
    start = before + int((signal[before : apex + 1] <= signal[before] + _FOOT * rise).nonzero()[0][-1])
    end = apex + int((signal[apex : after + 1] <= signal[after] + _FOOT * fall).argmax())
    # A little of the rest on each side shows the posture that the movement started from.
    lead = _margin(signal[start : apex + 1], signal[apex] - _FOOT * rise)
    tail = _margin(signal[apex : end + 1], signal[apex] - _FOOT * fall)
    return Peak(max(start - lead, before), apex, min(end + tail, after), rise, fall)


def _margin(flank: Array, top: float) -> int:
    return min(round(_MARGIN * np.count_nonzero(flank < top)), _LONGEST_MARGIN)
