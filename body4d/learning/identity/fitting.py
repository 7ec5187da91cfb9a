"""Fitting the coefficients of the open-set decision, from searches in galleries of many sizes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from body4d.learning.identity.calibration import FALSE_ACCEPT_RATE, Evidence, log_odds, terms
from body4d.learning.identity.matcher import Matcher, subset
from body4d.learning.identity.modality import Modality, ReusedTemplate, Template
from sensors.core.arrays import Array

# The people in a gallery, and how many such galleries are drawn.
SIZES = {1: 48, 2: 32, 3: 24, 5: 20, 10: 12, 15: 8, 20: 8, 40: 8, 65: 8, 100: 4}
_STRANGERS, _MOST_TOGETHER = 25, 3
# The fit attends to strangers' best scores, since the threshold lies in their tail.
_STRANGER_WEIGHT = 10
# Aiming lower leaves room for people unlike those who were seen.
_AIM = 0.5
# The terms that are the same for everyone in a search.
_CONDITIONS = ("constant", "size", "probe_quality", "enrolled_quality", "incomplete", "recordings")
_SHARPNESS, _RIDGE = 4, 1e-6


class Population(NamedTuple):
    """Recordings that were made in one way.

    Attributes:
        templates: of each recording; empty where it was refused.
        people: (recordings,) whose each is, numbered from 0.
        enrollable: (recordings,) which may be enrolled. If not all may, only the others are searched for.
    """

    templates: Sequence[Template]
    people: Array
    enrollable: Array


class Searches(NamedTuple):
    """Searches in one gallery.

    Attributes:
        truth: (searches,) the place of each one's person in the gallery; -1 for a stranger.
        enrolled: at most how many recordings of each person the gallery holds.
    """

    evidence: Evidence
    truth: Array
    enrolled: int


def random_searches(modality: Modality, population: Population, sizes: Mapping[int, int] = SIZES) -> Iterator[Searches]:
    """Draw galleries, and search each for its people's other recordings and for strangers, singly and together.

    A quarter of the galleries hold up to three recordings of a person, and the rest one.
    """
    templates, people, enrollable = (
        list(map(ReusedTemplate, population.templates)),
        population.people,
        population.enrollable,
    )
    rng, usable = np.random.default_rng(0), np.array([bool(template) for template in templates])
    everyone, probes = np.unique(people[enrollable & usable]), enrollable.all() | ~enrollable
    for size, draw in ((size, draw) for size, draws in sizes.items() for draw in range(draws)):
        if size >= len(everyone):
            return
        order, most = rng.permutation(everyone), 1 if draw % 4 else _MOST_TOGETHER
        own = [rng.permutation(np.flatnonzero((people == person) & usable)) for person in order[:size]]
        own = [rows[np.argsort(~enrollable[rows], kind="stable")] for rows in own]
        gallery = np.concatenate([rows[: np.clip(len(rows) - 1, 1, most)] for rows in own])
        enrolled, codes, names = subset(templates, people, gallery)
        rows = np.setdiff1d(np.flatnonzero(probes & np.isin(people, order[: size + _STRANGERS])), gallery)
        matcher, searched = Matcher.of(modality, "default").fit(enrolled, codes), [templates[row] for row in rows]
        truth = np.where(np.isin(people[rows], names), np.searchsorted(names, people[rows]), -1)
        yield Searches(matcher.evidence(searched), truth, most)
        groups = [np.flatnonzero(people[rows] == person)[:_MOST_TOGETHER] for person in order]
        if together := [group for group in groups if len(group) == _MOST_TOGETHER]:
            evidence = matcher.joint_evidence([[searched[place] for place in group] for group in together])
            yield Searches(evidence, truth[np.array(together)[:, 0]], most)


def fit_calibration(searches: Sequence[Sequence[Searches]], rate: float = FALSE_ACCEPT_RATE) -> dict[str, float]:
    """Fit the open-set decision of a modality.

    Args:
        searches: the `random_searches` of each of some populations.
        rate: the share of strangers to accept at most, in every population. Few people show the tail of the
            strangers' scores badly, so give less than you need if the populations are small.

    Returns:
        The coefficients for `Modality.calibration`.
    """
    names = list(terms(searches[0][0].evidence))
    inputs, sizes, right, strangers, groups = _best_candidates(searches)
    kinds = np.unique(np.c_[groups, sizes, strangers], axis=0, return_inverse=True)[1].ravel()
    weights = np.where(strangers, _STRANGER_WEIGHT, 1) / np.bincount(kinds)[kinds]
    fitted = _logistic(inputs, -np.log(sizes), right, weights)
    # That fit places the middle of the strangers' scores. Their tail must lie alike under all conditions.
    odds, conditions = (inputs @ fitted - np.log(sizes))[strangers], np.isin(names, _CONDITIONS)
    aims = np.full(len(odds), _AIM * rate)
    tail = _logistic(_SHARPNESS * inputs[strangers][:, conditions], _SHARPNESS * odds, aims, weights[strangers])
    fitted[conditions] += tail
    coefficients = dict(zip(names, fitted.tolist(), strict=True))
    coefficients["constant"] -= max(0, *(_tail(own, coefficients, rate) for own in searches))
    return {name: round(value, 3) for name, value in coefficients.items()}


def _logistic(inputs: Array, offsets: Array, targets: Array, weights: Array) -> Array:
    """The coefficients of a logistic regression with known offsets, which scikit-learn's does not take."""
    from scipy.optimize import minimize
    from scipy.special import expit

    shares = weights / weights.sum()

    def loss(coefficients: Array) -> tuple[float, Array]:
        odds, pull = inputs @ coefficients + offsets, _RIDGE * coefficients
        entropy, slope = shares @ (np.logaddexp(0, odds) - targets * odds), (shares * (expit(odds) - targets)) @ inputs
        return entropy + pull @ coefficients / 2, slope + pull

    return minimize(loss, np.zeros(inputs.shape[1]), jac=True, tol=1e-7).x


def _best_candidates(searches: Sequence[Sequence[Searches]]) -> list[Array]:
    """Columns with a row for each search.

    They are the terms of its likeliest person, the gallery's size, whether that person is right, whether the search is
    for a stranger, and its population.
    """
    parts = []
    for group, own in enumerate(searches):
        for evidence, truth, _ in own:
            scores = np.where(np.isnan(evidence.learned + evidence.absolute), -np.inf, evidence.learned)
            rows = np.flatnonzero(np.isfinite(scores.max(axis=1)))
            best, ones = scores[rows].argmax(axis=1), np.ones(len(rows))
            inputs = np.column_stack([np.broadcast_to(t, scores.shape)[rows, best] for t in terms(evidence).values()])
            parts.append((inputs, scores.shape[1] * ones, best == truth[rows], truth[rows] < 0, group * ones))
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def _tail(searches: Sequence[Searches], coefficients: Mapping[str, float], rate: float) -> float:
    """The score that this share of the strangers pass, with each size of gallery counting alike."""
    best = [log_odds(evidence, coefficients)[truth < 0].max(axis=1) for evidence, truth, _ in searches]
    sizes = np.repeat([each.evidence.learned.shape[1] for each in searches], list(map(len, best)))
    weights = 1 / np.bincount(sizes)[sizes]
    return float(np.quantile(np.concatenate(best), 1 - rate, weights=weights, method="inverted_cdf"))
