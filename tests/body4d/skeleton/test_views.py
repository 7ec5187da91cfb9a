import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from body4d.skeleton import VIEWS, SkeletonViews, clean, find_gaps
from sensors.simulation import simulate_action
from sensors.simulation.body import rotation

CLIP = simulate_action("throw", noise=0)
FITTED = SkeletonViews().fit([CLIP])


@given(st.floats(-180, 180), st.floats(0.5, 1000), st.floats(-50, 50))
def test_views_ignore_place_facing_and_size(degrees, size, shift):
    moved = CLIP.replace(positions=CLIP.positions @ rotation(1, np.array([degrees]))[0] * size + shift)
    expected = FITTED.compute(CLIP, VIEWS.keys() - {"fingers"})
    for name, view in FITTED.compute(moved, VIEWS.keys() - {"fingers"}).items():
        np.testing.assert_allclose(view, expected[name], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("name", ["heights", "speeds", "symmetric_pose", "symmetric_velocity"])
def test_sideless_views_are_the_same_in_a_mirror(name):
    np.testing.assert_allclose(
        FITTED.compute(CLIP.mirrored(), [name])[name], FITTED.compute(CLIP, [name])[name], atol=1e-5
    )


def test_short_gaps_are_filled_and_long_ones_reported():
    whole = simulate_action("squat", noise=0)
    positions, confidence = whole.positions.copy(), np.ones(whole.positions.shape[:2])
    positions[10:13] = positions[20:80, whole.joints.index("left_wrist")] = np.nan
    positions[85, 3], confidence[85, 3] = 9, 0.05
    cleaned = clean(whole.replace(positions=positions, confidence=confidence))
    np.testing.assert_array_equal(cleaned.times, whole.times)
    assert (~cleaned.seen).sum() == 60
    assert np.nanmax(np.abs(cleaned.positions - whole.positions)) < 0.02
    assert cleaned.notes[-1] == "lost left_wrist from 0.63 to 2.67 s"


def test_coming_into_view_is_no_gap():
    positions = (whole := simulate_action("squat", noise=0)).positions.copy()
    positions[:25, 2:] = np.nan
    assert clean(whole.replace(positions=positions)).notes == whole.notes


def test_lost_frames_are_a_gap_and_a_jump_of_the_clock_costs_nothing():
    jumped = CLIP.replace(times=CLIP.times + 1e9 * (np.arange(len(CLIP)) > 20))
    assert [gap.duration for gap in find_gaps(jumped)] == [pytest.approx(1e9)]
    assert len(FITTED.compute(jumped, ["positions"])["positions"]) < len(CLIP) + 20


def test_a_long_recording_is_viewed_in_pieces_that_may_fail(monkeypatch):
    monkeypatch.setattr("body4d.skeleton.views._PIECE_SECONDS", len(CLIP) / CLIP.rate - 0.01)
    positions = np.concatenate([CLIP.positions] * 3)
    positions[: len(CLIP), 1:] = np.nan
    long = CLIP.replace(positions=positions, times=np.arange(len(positions)) / CLIP.rate, confidence=None)
    views = SkeletonViews().fit([CLIP])
    thinned = views.compute(CLIP, ["positions"])["positions"][::3]
    np.testing.assert_allclose(views.compute(long, ["positions"])["positions"], np.tile(thinned, (2, 1)), atol=1e-6)
