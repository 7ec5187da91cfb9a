from dataclasses import replace

import numpy as np
import pytest

from body4d import ActionRecognizer, evaluate
from body4d.learning.duplicates import first_copies
from body4d.temporal import DtwClassifier
from face4d.expression.measurement.reader import measure_face
from sensors import InputError, SequenceDataset, SurfaceSequence
from sensors.core.dataset import Protocol
from sensors.models import free_face
from sensors.simulation import simulate_action


def test_rounded_copies_do_not_give_their_labels_away():
    originals = [simulate_action(name) for name in ("kick", "bow", "clap", "squat")]
    copies = [clip.replace(positions=clip.positions.round(digits)) for clip in originals for digits in (3, 4, 5)]
    result = evaluate(ActionRecognizer("covariance"), copies, labels=np.repeat(list("wxyz"), 3))
    assert result.accuracy == 0 and len(result.tested) == 12
    assert "8 recordings are duplicates" in result.splits.warnings[-1]


def test_an_official_split_stays_as_published_and_its_copies_are_scored_apart():
    clips = [simulate_action(name, seed=seed) for seed in (0, 0, 1) for name in ("kick", "bow")]
    data = SequenceDataset.from_sequences(clips, label=["kick", "bow"] * 3, camera=list("112222"))
    result = evaluate(ActionRecognizer("covariance"), replace(data, protocol=Protocol("official", "camera", (("2",),))))
    assert (len(result.splits.folds[0][0]), len(result.tested), result.splits.leaked) == (2, 4, (2, 3))
    assert "tests 2 copies" in result.splits.warnings[-1] and "other 2 is 100.0%" in result.splits.warnings[-1]


def test_copies_filed_under_other_people_leave_nothing_to_test():
    clips = list(np.random.default_rng(0).normal(size=(2, 20, 3))) * 3
    with pytest.raises(InputError, match="copies of each other"):
        evaluate(DtwClassifier(), clips, labels="ab" * 3, groups="ppqqrr")


def test_takes_are_told_from_copies_of_bodies_and_faces():
    marks = free_face().neutral[list(free_face().landmarks.values())]
    noises = np.random.default_rng(0).normal(0, 1e-3, (2, 9, *marks.shape))
    one, two = (SurfaceSequence(landmarks=marks + noise, rate=30) for noise in noises)
    faces = [measure_face(face) for face in (one, two, one.replace(source="copy.csv"))]
    bodies = [simulate_action("kick", seed=seed) for seed in (0, 1, 0)]
    assert first_copies(SequenceDataset.from_sequences([*faces, *bodies])).tolist() == [0, 1, 0, 3, 4, 3]
