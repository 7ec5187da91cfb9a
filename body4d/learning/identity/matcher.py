"""A comparison with the thresholds that keep strangers out."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Self

import numpy as np

from body4d.learning.identity.modality import Comparison, Modality, Template
from body4d.temporal.estimator import Estimator, clone
from sensors.arrays import Array

FALSE_ACCEPT_RATE = 0.01
FEWEST_TO_CALIBRATE = 16
UNCALIBRATED = (
    f"The gallery has fewer than {FEWEST_TO_CALIBRATE} people, too few to calibrate, so a cautious built-in "
    "threshold is used."
)
_FOLDS = 4
_PAIRS_IN_TAIL = 30
# Aiming a little lower leaves room for the error of the estimate.
_MARGIN = 0.6
_DOUBT = 3.0


class Matcher(Estimator):
    """Scores probes against the enrolled, and knows which scores a stranger seldom reaches.

    With enough people, a quarter of them at a time are left out of learning and searched for as strangers. With
    fewer, the score is the `cautious` one, which the learned comparison can lower but never raise.

    Attributes:
        calibrated_: whether the thresholds were measured on the gallery.
        search_threshold_: for the best score of a search among everyone.
        claim_threshold_: for the score of one named person.
    """

    comparison_: Comparison | None
    cautious_: Comparison | None
    calibrated_: bool
    search_threshold_: float
    claim_threshold_: float

    def __init__(self, comparison: Comparison, cautious: Comparison) -> None:
        self.comparison = comparison
        self.cautious = cautious

    @classmethod
    def learn(
        cls, modality: Modality, method: str, templates: Sequence[Template], people: Array, calibrate: bool = True
    ) -> Self:
        """Fit to templates of people numbered from 0. Without `calibrate`, a large gallery accepts nobody."""
        self, count = cls(modality.comparison(method), modality.cautious()), int(people.max()) + 1
        self.calibrated_ = count >= FEWEST_TO_CALIBRATE
        self.comparison_ = clone(self.comparison).fit(templates, people) if count > 1 else None
        self.cautious_ = None if self.calibrated_ else clone(self.cautious).fit(templates, people)
        if self.calibrated_:
            thresholds = self._calibrate(modality, method, templates, people) if calibrate else (np.inf, np.inf)
        else:
            thresholds = modality.cautious_threshold(count), modality.cautious_threshold(1)
        self.search_threshold_, self.claim_threshold_ = thresholds
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        """(probes, people); minus infinity where the two share no cue."""
        scores = self.comparison_.scores(probes) if self.comparison_ else np.zeros((len(probes), 1))
        if self.cautious_:
            doubt = np.nan_to_num(np.fmax.reduce(scores, axis=1, keepdims=True) - scores)
            scores = self.cautious_.scores(probes) - _DOUBT * doubt
        return np.where(np.isnan(scores), -np.inf, scores)

    def _calibrate(
        self, modality: Modality, method: str, templates: Sequence[Template], people: Array
    ) -> tuple[float, float]:
        count, rng = int(people.max()) + 1, np.random.default_rng(0)
        folds = (rng.permutation(count) % _FOLDS)[people]
        impostors: list[Array] = []
        for fold in range(_FOLDS):
            kept, strangers = np.flatnonzero(folds != fold), rng.permutation(np.flatnonzero(folds == fold))
            comparison = clone(self.comparison).fit(*subset(templates, people, kept)[:2])
            impostors.append(comparison.scores([templates[place] for place in strangers[: modality.enough_searches]]))
            if sum(map(len, impostors)) >= modality.enough_searches:
                break
        scores = np.concatenate([part[np.isfinite(part)] for part in impostors])
        # One person's recordings score alike, so the tail must be long enough to hold many pairs of people.
        tail = round(_PAIRS_IN_TAIL * len(people) / count)
        search, claim = (upper_quantile(scores, _MARGIN * FALSE_ACCEPT_RATE / among, tail) for among in (count, 1))
        least, most = modality.search_limits(method)
        search = float(np.clip(search, least, most))
        return search, float(np.clip(claim, least / 2, search))


def subset(templates: Sequence[Template], people: Array, places: Array) -> tuple[list[Template], Array, Array]:
    """Some templates, their people numbered afresh from 0, and the old number of each new one."""
    old, new = np.unique(people[places], return_inverse=True)
    return [templates[place] for place in places], new, old


def upper_quantile(scores: Array, rate: float, tail: int) -> float:
    """The level that a new score exceeds at this rate, also where too few scores were seen to read it off.

    A normal tail is fitted to at least the `tail` highest scores. With fewer than that, no level is safe.
    """
    tail = max(tail, round(3 * rate * len(scores)))
    if len(scores) < tail:
        return np.inf
    highest, normal = np.sort(scores)[: -tail - 1 : -1], NormalDist()
    expected = np.array([-normal.inv_cdf((place + 0.6) / (len(scores) + 0.2)) for place in range(tail)])
    return float(highest.mean() + highest.std() / expected.std() * (-normal.inv_cdf(rate) - expected.mean()))
