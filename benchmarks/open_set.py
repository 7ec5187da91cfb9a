"""How often enrolled people are named, and strangers accepted, among people on whom nothing was fitted.

Give `gait`, `face` or `shape`. Each takes up to a quarter of an hour.
"""

import sys
from collections import defaultdict

import numpy as np
from common import print_header, print_row
from identity_populations import POPULATIONS

from body4d.learning.identity import random_searches
from body4d.learning.identity.calibration import log_odds


def outcomes(searches, coefficients):
    """For each size of gallery: which of the enrolled are named, which strangers, and which claims of each pass."""
    found = defaultdict(list)
    for evidence, truth, _ in searches:
        odds, known = log_odds(evidence, coefficients), truth >= 0
        accepted, claims = odds.max(axis=1) > 0, odds > -np.log(odds.shape[1])
        named = accepted & (odds.argmax(axis=1) == truth)
        found[odds.shape[1]].append(
            (named[known], accepted[~known], claims[known, truth[known]], claims[~known].ravel())
        )
    return {size: [np.concatenate(part) for part in zip(*own, strict=True)] for size, own in found.items()}


def mean_over_sizes(found, first):
    rates = [[100 * each.mean() for each in parts[first : first + 2]] for parts in found.values() if len(parts[first])]
    return "{:.0f}; {:.1f}".format(*np.mean(rates, axis=0)) if rates else ""


def main(name):
    modality, makers = POPULATIONS[name]
    coefficients, by_size = modality.calibration("default"), {}
    print("Enrolled people named, %; strangers accepted, %\n")
    print_header("People", "One recording enrolled", "Claims", "Three searched together", "Three enrolled")
    for title, make in makers.items():
        kinds = defaultdict(list)
        for searches in random_searches(modality, population := make(True)):
            several = searches.enrolled > 1 and population.enrollable.all()
            kinds[searches.evidence.recordings[0] > 1, several].append(searches)
        single, together, enrolled = (outcomes(kinds[kind], coefficients) for kind in ((0, 0), (1, 0), (0, 1)))
        cells = ((single, 0), (single, 2), (together, 0), (enrolled, 0))
        print_row(title, *(mean_over_sizes(*cell) for cell in cells))
        by_size[title] = {
            size: f"{100 * named.mean():.0f}; {strangers.sum()} of {len(strangers)}"
            for size, (named, strangers, *_) in single.items()
        }
    print()
    print_header("People enrolled", *by_size)
    for size in sorted(set().union(*by_size.values())):
        print_row(size, *(cells.get(size, "") for cells in by_size.values()))


if __name__ == "__main__":
    main(sys.argv[1])
