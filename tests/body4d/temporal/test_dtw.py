import tracemalloc

import numpy as np
import pytest
from dtaidistance import dtw_ndim
from hypothesis import given
from hypothesis import strategies as st

from body4d.temporal import dtw_barycentre, dtw_distance, dtw_path, pairwise
from body4d.temporal.dtw.references import DtwReferences
from sensors import InputError
from sensors._runtime.brief import brief_job

RNG = np.random.default_rng(0)


def test_known_distance_and_path():
    path, distance = dtw_path([0, 1, 3], [0, 0, 1, 5])
    assert path.tolist() == [[0, 0], [0, 1], [1, 2], [2, 3]]
    assert distance == 2


@given(st.integers(0, 999), st.integers(1, 7), st.none() | st.integers(0, 12), st.integers(2, 40))
def test_every_route_agrees_with_dtaidistance(seed, channels, band, count):
    rng = np.random.default_rng(seed)
    clips = [rng.normal(size=(rng.integers(1, 40), channels)) for _ in range(count)]
    window = None if band is None else band + 1
    expected = dtw_ndim.distance_matrix_fast(clips, window=window, parallel=False)
    np.testing.assert_allclose(pairwise(clips, band=band), expected, rtol=1e-5)
    np.testing.assert_allclose(pairwise(clips[:3], clips[1:], band=band), expected[:3, 1:], rtol=1e-5)
    path, distance = dtw_path(clips[0], clips[1], band)
    assert distance == pytest.approx(expected[0, 1])
    assert np.linalg.norm(clips[0][path[:, 0]] - clips[1][path[:, 1]]) == pytest.approx(distance)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_near_copies_far_from_the_origin_do_not_cancel(scale):
    base = 1e5 + RNG.normal(size=(60, 30)).cumsum(axis=0)
    clips = [scale * (base + RNG.normal(size=base.shape) * size) for size in (0, 1e-6, 1e-3, 1e-1, 10)]
    np.testing.assert_allclose(pairwise(clips), dtw_ndim.distance_matrix_fast(clips, parallel=False), rtol=1e-4)


def test_long_series_take_linear_memory():
    a, b = RNG.normal(size=(2, 20_000)).cumsum(axis=1)
    pairwise([a[:5]], [b[:5]]), dtw_distance(a[:5], b[:5])
    tracemalloc.start()
    batched, single = pairwise([a], [b])[0, 0], dtw_distance(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batched == pytest.approx(single, rel=1e-4)
    assert peak < 20e6


def test_a_narrow_band_between_unequal_lengths_is_finite_and_symmetric():
    a, b = RNG.normal(size=(30, 2)), RNG.normal(size=(100, 2))
    assert dtw_distance(a, b, band=1) == pytest.approx(dtw_distance(b, a, band=1))
    assert np.isfinite(dtw_distance(a, b, band=0))


@pytest.mark.parametrize(("clip", "cause"), [(np.empty((0, 2)), "shape"), (np.full((5, 2), np.nan), "NaN")])
def test_empty_or_nan_input_is_refused(clip, cause):
    with pytest.raises(InputError, match=cause):
        dtw_distance(clip, np.ones((4, 2)))


def test_the_barycentre_keeps_the_peak_that_a_plain_mean_blurs():
    times = np.linspace(0, 1, 60)
    bumps = [np.exp(-(((times - centre) / 0.05) ** 2)) for centre in np.linspace(0.25, 0.75, 7)]
    assert np.mean(bumps, axis=0).max() < 0.3
    assert dtw_barycentre(bumps).max() == pytest.approx(1, abs=0.05)


def test_a_matrix_too_large_for_memory_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"200,000 by 200,000 distances take 320\.0 GB"):
        pairwise([np.zeros((1, 1))] * 200_000)


@pytest.mark.parametrize("band", [None, 0, 2])
def test_a_brief_job_gets_the_same_distances_without_the_kernel(band):
    rng = np.random.default_rng(0)
    examples, clips = rng.normal(size=(5, 9, 3)), [rng.normal(size=(frames, 3)) for frames in (1, 6, 9, 14)]
    with brief_job():
        found = DtwReferences(examples).squared_distances(clips, band)
    np.testing.assert_allclose(found, [[dtw_distance(a, b, band) ** 2 for b in examples] for a in clips])
