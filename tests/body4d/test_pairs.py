import numpy as np
import pytest

from body4d import ActionRecognizer
from sensors import load_dataset
from sensors.simulation import simulate_action


def swapped(clip):
    return clip.others[0].replace(others=(clip.replace(others=()),))


@pytest.fixture(scope="module")
def sbu(data):
    dataset = load_dataset(data / "sbu").loaded()
    tested = np.isin(dataset.subjects, dataset.protocol.tests[1])
    return ActionRecognizer().fit(dataset[~tested]), dataset[tested]


def test_pairs_are_recognised_whoever_is_listed_first(sbu):
    model, test = sbu
    assert model.views_.people_ == 2
    assert model.score(test, test.labels) > 0.9
    np.testing.assert_allclose(model.predict_proba(list(map(swapped, test))), model.predict_proba(test), atol=1e-6)


def test_one_person_alone_gets_a_finite_answer_from_a_model_of_pairs(sbu):
    model, test = sbu
    assert np.isfinite(model.predict_proba([test[0].replace(others=())])).all()


def test_an_onlooker_far_away_does_not_make_a_pair(gestures):
    onlooker = simulate_action("clap")
    onlooker = onlooker.replace(positions=onlooker.positions + np.array([9, 0, 0]))
    watched = [clip.replace(others=(onlooker,)) for clip in gestures]
    assert ActionRecognizer().fit(watched, gestures.labels).views_.people_ == 1


def test_utkinect_gives_intervals_of_untrimmed_recordings(data):
    dataset = load_dataset(data / "utkinect")
    assert (len(dataset), len(set(dataset.labels)), len(set(dataset.subjects))) == (199, 10, 10)
    assert dataset[0].times[[0, -1]] * 60 == pytest.approx([252, 390], abs=4)
    assert dataset.recording(0).duration > 30
