"""The open-set decision: from a probe's scores against everyone enrolled, the log odds that it is each of them.

A logistic model weighs a person's score against the cohort, which is the other enrolled people, and knows how much
the recordings show and how large the gallery is. `tools/fit_identity.py` fits its coefficients for each modality.

References:
    Auckenthaler et al. (2000), "Score normalization for text-independent speaker verification systems".
    Mandasari et al. (2013), "Quality measure functions for calibration of speaker recognition systems".
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensors.core.arrays import Array, finite_mean

FALSE_ACCEPT_RATE = 0.01
# A cohort of this many people counts for half.
_HALF_COHORT = 10
_NEAREST, _NEAR = 3, 10


class Evidence(NamedTuple):
    """What is known of some searches. Scores are (searches, people), and NaN where the two share no cue.

    Attributes:
        learned: the scores of the comparison that was learned from the gallery.
        absolute: scores that mean the same in any gallery.
        probe_quality: (searches,) how much each of a search's recordings shows.
        enrolled_quality: (people,) how much all of a person's recordings show.
        complete: (searches,) whether the probe and the likeliest person both have every cue.
        recordings: (searches,) how many recordings each had.
    """

    learned: Array
    absolute: Array
    probe_quality: Array
    enrolled_quality: Array
    complete: Array
    recordings: Array


def terms(evidence: Evidence) -> dict[str, Array]:
    """The inputs of the logistic model by name, each of which broadcasts to (searches, people)."""
    cohort = -np.sort(-evidence.learned)[:, 1:]
    share = cohort.shape[1] / (cohort.shape[1] + _HALF_COHORT)
    return {
        "constant": np.ones(1),
        "size": np.full(1, share),
        "absolute": (1 - share) * evidence.absolute,
        "learned": share * evidence.learned,
        "nearest": share * finite_mean(cohort[:, :_NEAREST], axis=1, empty=0)[:, None],
        "near_spread": share * _spread(cohort[:, :_NEAR]),
        "spread": share * _spread(cohort),
        "probe_quality": np.log(evidence.probe_quality)[:, None],
        "enrolled_quality": np.log(evidence.enrolled_quality),
        "incomplete": 1.0 - evidence.complete[:, None],
        "recordings": 1 - 1 / evidence.recordings[:, None],
    }


def _spread(scores: Array) -> Array:
    middle = finite_mean(scores, axis=1, empty=0)[:, None]
    return np.sqrt(finite_mean((scores - middle) ** 2, axis=1, empty=0))[:, None]


def log_odds(evidence: Evidence, coefficients: Mapping[str, float] | None) -> Array:
    """(searches, people): above 0 for about one stranger in a hundred, in a search among everyone.

    Without coefficients, nothing is known of the scale of the scores, and the best must be an outlier of the rest.
    """
    if coefficients is None:
        return _outlier_odds(evidence.learned)
    people = evidence.learned.shape[1]
    # Each further person is one more chance for a stranger.
    alone = sum(coefficients[name] * term for name, term in terms(evidence).items()) - np.log(people)
    alone = np.where(np.isnan(alone), -np.inf, alone)
    second, first = np.sort(np.c_[alone, np.full(len(alone), -np.inf)])[:, -2:].T[..., None]
    return alone - np.logaddexp(0, np.where(alone == first, second, first))


def _outlier_odds(scores: Array) -> Array:
    """By how much each score passes Grubbs's (1969) limit, in standard deviations of all scores but the best."""
    from scipy.special import stdtrit

    rest = -np.sort(-scores)[:, 1:]
    count = np.isfinite(rest).sum(axis=1, keepdims=True)
    centre = finite_mean(rest, axis=1, empty=0)[:, None]
    spread = np.sqrt(np.nansum((rest - centre) ** 2, axis=1, keepdims=True) / np.maximum(count - 1, 1))
    limit = -stdtrit(np.maximum(count - 1, 1), FALSE_ACCEPT_RATE / (count + 1)) * np.sqrt(1 + 1 / np.maximum(count, 1))
    # Fewer than two others show no spread, so the scores only rank.
    ranked = scores - np.fmax.reduce(scores, axis=1, keepdims=True) - limit
    odds = np.where(spread > 0, (scores - centre) / np.where(spread > 0, spread, 1) - limit, ranked)
    return np.where(np.isnan(odds), -np.inf, odds)


@cache
def read_coefficients(path: Path) -> dict[str, float]:
    return json.loads(path.read_text(encoding="utf-8"))
