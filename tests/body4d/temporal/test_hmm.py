import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from hypothesis import given
from hypothesis import strategies as st

from body4d.temporal import HiddenMarkovModel, HmmClassifier, fit_hmm
from sensors import InputError

LEVELS = np.array([[0, 0], [3, 1], [1, 4], [5, 5]])


def phases(seed, order=(0, 1, 2, 3)):
    rng = np.random.default_rng(seed)
    states = np.repeat(order, rng.integers(6, 20, len(order)))
    return LEVELS[states] + rng.normal(0, 0.3, (len(states), 2)), states


@given(st.integers(0, 999), st.integers(1, 9), st.booleans(), st.sampled_from([1e-4, 1.0]))
def test_likelihoods_and_paths_equal_those_of_hmmlearn(seed, states, left_right, variance):
    rng = np.random.default_rng(seed)
    start = np.eye(states)[0] if left_right else rng.dirichlet(np.ones(states))
    transitions = rng.random((states, states)) * (np.eye(states) + np.eye(states, k=1) if left_right else 1)
    transitions /= transitions.sum(axis=1, keepdims=True)
    means, variances = rng.normal(size=(states, 3)), variance * rng.uniform(0.5, 2, (states, 3))
    oracle = GaussianHMM(states)
    oracle.startprob_, oracle.transmat_, oracle.means_, oracle.covars_ = start, transitions, means, variances
    model, oracle.n_features = HiddenMarkovModel(start, transitions, means, variances), 3
    clips = [rng.normal(size=(frames, 3)) for frames in (1, 12, 300)]
    np.testing.assert_allclose(model.log_likelihoods(clips), [oracle.score(clip) for clip in clips], rtol=1e-10)
    assert model.decode(clips[2]).tolist() == oracle.predict(clips[2]).tolist()
    sums, likelihood = oracle._do_estep(np.concatenate(clips), list(map(len, clips)))
    found, chances, moves = model.expectations(clips)
    np.testing.assert_allclose([found, *chances.sum(axis=0)], [likelihood, *sums["post"]], rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(moves, sums["trans"], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_number_of_phases_and_their_times_are_found(unit):
    model = fit_hmm([unit * phases(seed)[0] for seed in range(10)])
    clip, states = phases(99)
    np.testing.assert_allclose(model.means / unit, LEVELS, atol=0.1)
    assert model.decode(unit * clip).tolist() == states.tolist()


def test_an_ergodic_model_follows_states_in_any_order():
    orders = np.random.default_rng(0).integers(3, size=(8, 9))
    model = fit_hmm([phases(seed, order)[0] for seed, order in enumerate(orders)], topology="ergodic")
    clip, states = phases(99, (2, 0, 1, 0))
    assert len(model.means) == 3
    np.testing.assert_allclose(model.means[model.decode(clip)], LEVELS[states], atol=0.1)


@pytest.mark.parametrize("topology", ["left-right", "ergodic"])
@pytest.mark.parametrize("moving", [0, 1])
def test_eight_states_on_two_six_frame_clips_with_a_constant_channel(topology, moving, caplog):
    clips = [np.column_stack([np.linspace(0, moving * end, 6), np.full(6, 0.3)]) for end in (1, 2)]
    model = fit_hmm(clips, 8, topology)
    assert all(np.isfinite(part).all() for part in model)
    assert np.isfinite(model.log_likelihoods([*clips, np.ones((50, 2))])).all()
    np.testing.assert_allclose([model.start.sum(), *model.transitions.sum(axis=1)], 1)
    if topology == "left-right":
        assert model.start[0] == 1
        assert np.array_equal(model.transitions > 0, np.eye(8) + np.eye(8, k=1))
    assert not caplog.records


def test_the_classifier_tells_orders_apart_and_decodes_every_frame():
    orders = [(0, 1, 2, 3), (0, 2, 1, 3)] * 6
    model = HmmClassifier(states=4).fit([phases(seed, order)[0] for seed, order in enumerate(orders)], [0, 1] * 6)
    clip, _ = phases(99, orders[1])
    assert model.predict([clip]) == 1
    decoded = model.decode(clip)
    assert len(decoded) == len(clip)
    assert set(np.diff(decoded)) == {0, 1}


def test_a_misshapen_model_is_refused():
    with pytest.raises(InputError, match="a model takes"):
        HiddenMarkovModel(np.ones(1), np.eye(2), LEVELS, LEVELS + 1).decode(np.ones((3, 2)))
