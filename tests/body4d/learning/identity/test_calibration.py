import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from body4d.learning.identity import TemplateGallery
from body4d.learning.identity.calibration import Evidence, log_odds
from body4d.learning.identity.matcher import Matcher
from body4d.reid import GaitModality


def evidence(scores):
    searches, people = scores.shape
    return Evidence(scores, scores, np.ones(searches), np.ones(people), np.ones(searches), np.ones(searches))


@pytest.mark.parametrize("people", [1, 5, 40, 300])
def test_few_new_strangers_are_accepted_whatever_the_size(points, take, people):
    def templates(whos, number):
        return [points.template(take(who, number, apart=0.8)) for who in whos]

    named, accepted, claimed = [], [], []
    for first in range(0, 40, people):
        own = range(first, first + people)
        matcher = Matcher.of(points, "default").fit(templates(own, 0), np.arange(people))
        strangers = matcher.scores(templates(range(1000 + 15 * first, 1000 + 15 * min(first + people, 40)), 0))
        named += list(matcher.scores(templates(own, 1)).diagonal() > 0)
        accepted += list(strangers.max(axis=1) > 0)
        claimed.append(np.mean(strangers > matcher.claim_threshold))
    # The rate in one gallery varies about the aim of 1%.
    assert np.mean(accepted) < 0.03 and np.mean(claimed) < 0.03 and np.mean(named) > 0.3


@given(st.integers(0, 1000), st.integers(1, 30), st.booleans())
def test_odds_keep_the_order_of_the_scores_and_accept_at_most_one_person(seed, people, calibrated):
    scores = np.random.default_rng(seed).normal(0.3, 0.5, (4, people))
    odds = log_odds(evidence(scores), GaitModality().calibration("default") if calibrated else None)
    np.testing.assert_array_equal(np.argsort(odds), np.argsort(scores))
    assert ((odds > 0).sum(axis=1) <= 1).all()


def test_two_people_who_fit_equally_well_are_both_refused():
    coefficients = GaitModality().calibration("default")
    alone, twins = log_odds(evidence(np.array([[2.0, 0, 0, 0], [2, 2, 0, 0]])), coefficients)
    assert alone[0] > 0 > twins.max()


@pytest.mark.parametrize("people", [4, 10, 100])
def test_without_coefficients_one_normal_sample_in_a_hundred_has_an_outlier(people):
    odds = log_odds(evidence(np.random.default_rng(0).normal(5, 3, (20_000, people))), None)
    assert np.mean(odds.max(axis=1) > 0) == pytest.approx(0.01, abs=0.003)


def test_a_modality_without_a_calibration_names_only_who_stands_out(uncalibrated_points, take, tmp_path):
    gallery = TemplateGallery(tmp_path / "people", uncalibrated_points)
    gallery.enroll("p0", take(0))
    assert gallery.identify(take(0, 1)).subject is None
    gallery.add((f"p{who}", gallery.modality.template(take(who))) for who in range(1, 30))
    match = gallery.identify(take(0, 1))
    assert (match.subject, match.calibrated) == ("p0", False)
    assert sum(bool(gallery.identify(take(who))) for who in range(100, 200)) <= 4
