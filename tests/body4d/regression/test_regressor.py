from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone, is_regressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from body4d import ActionRecognizer, SequenceRegressor, load_model
from body4d.regression import linear
from body4d.regression.regressor import target_values
from face4d.expression.recognizer import ExpressionRecognizer
from sensors import InputError, SequenceDataset, SurfaceSequence, save
from sensors.formats.tables.table import write_table
from sensors.models import free_face
from sensors.simulation import Person, simulate_action


@pytest.fixture(scope="module")
def bows():
    """Bows by 24 people, with their depth in degrees."""
    rng = np.random.default_rng(0)
    depths = rng.uniform(15, 80, 24)
    clips = [simulate_action("bow", replace(Person.random(rng), vigour=d / 55), seed) for seed, d in enumerate(depths)]
    return SequenceDataset.from_sequences(clips, score=depths, subject=range(24))


@pytest.mark.parametrize("people", [2, 10])
def test_the_closed_form_matches_refitting_without_each_person(people, monkeypatch):
    monkeypatch.setattr(linear, "_PENALTIES", np.array([0.01]))
    rng = np.random.default_rng(0)
    features, values, groups = rng.normal(size=(30, 5)), rng.normal(size=30), np.arange(30) % people
    peer = Ridge(0.01 * 30 * features.var(axis=0).sum())
    coefficients, intercept, held_out = linear.ridge(features, values, groups)
    np.testing.assert_allclose(
        held_out, cross_val_predict(peer, features, values, groups=groups, cv=LeaveOneGroupOut())
    )
    np.testing.assert_allclose(features @ coefficients + intercept, peer.fit(features, values).predict(features))


@pytest.mark.parametrize("count", [6, 100])
def test_intervals_hold_their_share_of_new_errors(count):
    errors = np.random.default_rng(0).normal(size=(2000, count + 1))
    assert 0.93 < np.mean([abs(row[0]) <= linear.half_width(row[1:], count, 0.95) for row in errors]) < 0.98


@pytest.mark.parametrize("method", ["default", "hmm"])
def test_it_learns_a_number_and_survives_saving(bows, method, tmp_path):
    model = clone(SequenceRegressor(ActionRecognizer(method))).fit(bows[:18])
    truth = bows[18:].column("score").astype(float)
    assert is_regressor(model) and model.score(bows[18:], truth) > (0.6 if method == "default" else 0.2)
    model.save(tmp_path / "model")
    low, high = load_model(tmp_path / "model").predict_interval(list(bows[18:])).T
    np.testing.assert_allclose((low + high) / 2, model.predict(bows[18:]), rtol=1e-5)
    assert ((low < truth) & (truth < high)).mean() > 0.8


def test_another_movement_gets_no_number(bows):
    bow, kick, still = SequenceRegressor().fit(bows[:18]).answers([bows[20], simulate_action("kick"), bows[20][:3]])
    assert bow.low < bow.value < bow.high
    assert "unlike every example" in kick.reason and "unlike every example" in still.reason


def test_a_number_that_the_clips_do_not_show_gets_a_wide_interval(bows):
    noise = np.random.default_rng(1).normal(size=len(bows))
    assert SequenceRegressor().fit(bows, noise).half_width_ > 1.5 * noise.std()


def test_it_learns_the_strength_of_a_smile():
    rng, faces, strengths = np.random.default_rng(0), [], np.linspace(0.2, 1, 16)
    for person, strength in enumerate(strengths):
        face = free_face().random_person(person)
        at, rise = list(face.landmarks.values()), strength * np.sin(np.linspace(-1, 4.2, 40)).clip(0)
        smile = np.tensordot(face.weights({"mouthSmile": 1}), face.actions[:, at], 1)
        points = face.neutral[at] + rise[:, None, None] * smile + [0, 0, -0.8]
        faces.append(SurfaceSequence(landmarks=points + rng.normal(0, 2e-4, points.shape), rate=30))
    model = SequenceRegressor(ExpressionRecognizer(magnify=False)).fit(faces[::2], strengths[::2])
    assert model.score(faces[1::2], strengths[1::2]) > 0.7


def test_cells_are_read_as_people_type_them():
    def read(*cells):
        return target_values(SequenceDataset.from_sequences(cells, berg_score=cells), "Berg Score")

    np.testing.assert_equal(read("3", " 2,5", None, "NA", -1.5), [3, 2.5, np.nan, np.nan, -1.5])
    for cell in ("mild", "inf", "1,250"):
        with pytest.raises(InputError, match="no number"):
            read(cell)


def test_the_commands_train_evaluate_and_predict(cli, bows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for place, clip in enumerate(bows):
        save(clip, f"{place}.csv")
    rows = [[f"{place}.csv", place, row["score"] if place else ""] for place, row in enumerate(bows.rows)]
    write_table(tmp_path / "manifest.csv", ["path", "subject", "Depth"], rows)
    assert cli("train", ".", "--target", "Depth", "-o", "depth.model", "--json").records[0]["clips"] == 23
    answer, failure = cli("predict", "depth.model", "0.csv", "absent.csv", "--json", "--csv", "out.csv").records
    assert answer["low"] < bows.rows[0]["score"] < answer["high"] and "error" in failure
    (record,) = cli("evaluate", ".", "--target", "depth", "--folds", 2, "--report", "page.html", "--json").records
    assert record["mean_absolute_error"] < 0.7 * record["baseline_error"] and (tmp_path / "page.html").exists()
    assert "no 'age' column" in cli("train", ".", "--target", "age", "-o", "age.model").output
    assert "estimates a number" in cli("detect", "depth.model", "0.csv").output
