import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import label_ranking_average_precision_score, roc_auc_score, top_k_accuracy_score

from body4d.learning.identity import evaluate_identity
from body4d.learning.identity.metrics import Trials
from sensors import InputError, SequenceDataset


@given(st.integers(0, 1000), st.sampled_from([0, 1, 9]))
def test_measures_agree_with_scikit_learn(seed, decimals):
    rng = np.random.default_rng(seed)
    truth = rng.integers(6, size=30)
    own = np.eye(6, dtype=bool)[truth]
    scores = (rng.normal(size=own.shape) + own).round(decimals)
    trials = Trials.of(scores, truth)
    assert trials.mean_average_precision == pytest.approx(label_ranking_average_precision_score(own, scores))
    assert np.trapezoid(*trials.roc[::-1]) == pytest.approx(roc_auc_score(own.ravel(), scores.ravel()))
    if decimals == 9:
        assert trials.cmc(3)[2] == top_k_accuracy_score(truth, scores, k=3, labels=range(6))


@pytest.mark.parametrize("apart", [0, 2, 20])
def test_equal_error_rate_of_two_bells(apart):
    bell = norm.ppf(np.linspace(0.0005, 0.9995, 1000))
    assert Trials(np.ones(1), bell + apart, bell).equal_error_rate == pytest.approx(norm.cdf(-apart / 2), abs=0.002)


def test_ties_and_refusals_are_misses():
    trials = Trials.of(np.array([[1, 1], [np.nan, np.nan], [2, 0]]), np.zeros(3, dtype=int))
    assert trials.ranks.tolist() == [2, np.inf, 1]
    assert trials.cmc(2) == pytest.approx([1 / 3, 2 / 3])


def study(rows):
    names = ("subject", "path", "day")
    return SequenceDataset.from_sequences(
        [recording for recording, *_ in rows], **{name: [row[n + 1] for row in rows] for n, name in enumerate(names)}
    )


def test_each_recording_is_a_probe_once(points, take):
    rows = [(take(who, n), f"p{who}", f"{who}-{n}", n // 2) for who in range(10) for n in range(3 if who else 1)]
    result = evaluate_identity(points, study(rows))
    assert sorted(result.probes.column("path")) == [row[2] for row in rows[1:]]
    assert result.trials.rank1 == 1 and result.answers == list(result.probes.subjects)
    assert result.open_set.true_accepts > 0.9 and result.open_set.false_accepts == 0
    assert set(evaluate_identity(points, study(rows), "Day = 1").probes.column("day")) == {1}
    assert len(evaluate_identity(points, study(rows), "day").splits.folds) == 2


@pytest.mark.parametrize("protocol", ["recording", "day"])
def test_windows_and_copies_of_a_recording_stay_on_one_side(points, take, protocol):
    """Every recording here is of a new person, whatever its subject says, so anything above chance is a leak."""
    rows = []
    for who, number in np.ndindex(12, 2):
        rows += [(take(10 * who + number, part), f"p{who}", f"{who}-{number}", number) for part in range(2)]
        rows.append((take(10 * who + number, 0), f"p{who}", f"{who}-{number} copy", number))
    rows[0] = (*rows[0][:3], 1)
    assert evaluate_identity(points, study(rows), protocol).trials.rank1 < 0.3


def test_a_refused_probe_is_a_miss(points, take):
    rows = [(take(who, n) if who + n else None, f"p{who}", f"{who}-{n}", 0) for who in range(4) for n in range(3)]
    result = evaluate_identity(points, study(rows))
    assert result.trials.rank1 == pytest.approx(11 / 12) and result.answers[0] is None
    assert any("count as misses" in warning for warning in result.warnings)


def test_one_recording_each_cannot_be_evaluated(points, take):
    with pytest.raises(InputError, match="two or more separate recordings"):
        evaluate_identity(points, study([(take(who), f"p{who}", str(who), 0) for who in range(4)]))
