"""Large data, made small by lowering the bounds."""

import weakref
from dataclasses import replace

import numpy as np
import pytest

from body4d import ActionRecognizer, evaluate
from body4d.learning import memory_cache, training
from body4d.learning.moments import MomentClassifier
from body4d.learning.recognizer import SequenceRecognizer
from body4d.skeleton.views import SkeletonViews
from body4d.temporal import CovarianceClassifier, DtwClassifier, representation
from sensors import load_dataset, save
from sensors._runtime import batch, cache
from sensors.core.arrays import batches


def recognizer():
    members = [
        ("velocity", DtwClassifier(max_prototypes=20)),
        ("positions+flow", CovarianceClassifier(max_prototypes=12)),
        ("speeds", MomentClassifier()),
    ]
    return SequenceRecognizer(SkeletonViews(), members)


@pytest.fixture
def small_bounds(monkeypatch, tmp_path):
    monkeypatch.setenv("BODY4D_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BODY4D_THREADS", "1")
    monkeypatch.setattr(training, "FEW_CLIPS", 20)
    monkeypatch.setattr(training, "batches", lambda count: batches(count, 8))
    monkeypatch.setattr(memory_cache, "HELD_BYTES", 100_000)
    monkeypatch.setattr("body4d.learning.recognizer._SAMPLE", 10)


@pytest.fixture
def files(gestures, tmp_path):
    for row, sequence in zip(gestures.rows, gestures, strict=True):
        save(sequence, (tmp_path / "clips" / row["path"]).with_suffix(".b4d"))
    return load_dataset(tmp_path / "clips")


@pytest.fixture
def interrupt(monkeypatch):
    """Runs work until it has made so many batches of features, and returns its result and how many it made."""
    original = training.PrototypeClassifier.features

    def run(work, after=np.inf):
        calls = []

        def features(self, clips):
            if len(calls) >= 2 * after:
                raise KeyboardInterrupt
            calls.append(None)
            return original(self, clips)

        with monkeypatch.context() as patch:
            patch.setattr(training.PrototypeClassifier, "features", features)
            try:
                return work(), len(calls) // 2
            except KeyboardInterrupt:
                return None, after

    return run


def test_streamed_training_gives_the_model_of_training_in_memory(gestures, small_bounds, monkeypatch):
    streamed = recognizer().fit(gestures)
    monkeypatch.setattr(training, "FEW_CLIPS", 1000)
    np.testing.assert_allclose(
        streamed.predict_proba(gestures), recognizer().fit(gestures).predict_proba(gestures), atol=1e-4
    )


def test_clips_that_are_not_held_out_still_teach(gestures, monkeypatch):
    clips = [np.nan_to_num(sequence.positions).reshape(len(sequence), -1) for sequence in gestures]
    codes = np.unique(gestures.labels, return_inverse=True)[1]
    whole, bounded = DtwClassifier(max_prototypes=20), DtwClassifier(max_prototypes=20)
    expected = whole.learn(clips, codes)
    monkeypatch.setattr(representation, "_MAX_HELD_OUT", 30)
    held_out = bounded.learn(clips, codes)
    scored = np.isfinite(held_out[:, 0])
    assert scored.sum() == 30
    np.testing.assert_allclose(held_out[scored], expected[scored], atol=1e-6)
    np.testing.assert_allclose(bounded.coefficients_, whole.coefficients_, atol=1e-6)


def test_only_a_bounded_number_of_recordings_is_in_memory(files, small_bounds):
    alive, most = weakref.WeakSet(), []

    def read(row):
        alive.add(sequence := files.read(row))
        most.append(len(alive))
        return sequence

    model = recognizer()
    model.fit(model.usable(replace(files, read=read), pytest.fail))
    assert max(most) < 20 < len(files)


def test_bad_files_beyond_what_is_held_are_left_out(files, small_bounds):
    for place in (0, 42, 59):
        with open(files.rows[place]["path"], "w") as file:
            file.write("spoiled")
    errors = []
    assert len(recognizer().usable(files, errors.append)) == 57
    assert [error.path for error in errors] == [files.rows[place]["path"] for place in (0, 42, 59)]


def test_a_short_run_writes_nothing(files, small_bounds, interrupt):
    interrupt(lambda: recognizer().fit(files), after=3)
    assert not cache.folder().exists()


def test_an_interrupted_run_resumes_and_then_leaves_nothing(files, small_bounds, interrupt, monkeypatch):
    expected, whole = interrupt(lambda: recognizer().fit(files))
    monkeypatch.setattr(batch, "KEEP_AFTER_SECONDS", 0)
    interrupt(lambda: recognizer().fit(files), after=4)
    monkeypatch.setattr(batch, "KEEP_AFTER_SECONDS", 1000)
    resumed, rest = interrupt(lambda: recognizer().fit(files))
    assert rest == whole - 4
    assert not cache.entries()
    np.testing.assert_array_equal(resumed.predict_proba(files[:9]), expected.predict_proba(files[:9]))


def test_a_file_that_changed_is_not_taken_from_the_cache(files, small_bounds, interrupt, monkeypatch):
    monkeypatch.setattr(batch, "KEEP_AFTER_SECONDS", 0)
    model, whole = interrupt(lambda: recognizer().fit(files))
    interrupt(lambda: recognizer().fit(files), after=whole - 1)
    place = next(place for place in range(0, 60, 6) if place not in model.members_[0][1].prototype_indices_)
    save(files[place].mirrored(), files.rows[place]["path"], overwrite=True)
    resumed, rest = interrupt(lambda: recognizer().fit(files))
    assert rest == 2
    np.testing.assert_array_equal(resumed.weights_, recognizer().fit(files).weights_)


def test_finished_folds_are_not_run_again_unless_a_label_changed(gestures, small_bounds, monkeypatch):
    monkeypatch.setattr(batch, "KEEP_AFTER_SECONDS", 0)
    fits, fit = [], ActionRecognizer._fit
    monkeypatch.setattr(ActionRecognizer, "_fit", lambda *given: fits.append(None) or fit(*given))
    model, clips = ActionRecognizer("covariance", "velocity"), gestures[::2]

    def stop_after_two():
        if len(fits) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(model, clips, "loso", stop_after_two)
    assert len(cache.entries()) == 2
    with pytest.raises(KeyboardInterrupt), batch.checkpointing():
        evaluate(model, clips, "loso")
        assert len(fits) == 3
        raise KeyboardInterrupt
    evaluate(model, replace(clips, rows=[{**clips.rows[0], "label": "bow"}, *clips.rows[1:]]), "loso")
    assert len(fits) == 6
