import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from body4d.temporal import (
    pairwise,
    srvf_align,
    srvf_distance,
    srvf_geodesic,
    srvf_mean,
    srvf_partial_distances,
    srvf_pca,
    srvf_transform,
)
from sensors import InputError

TIMES = np.linspace(0, 1, 100)
TURN = Rotation.from_rotvec([0.9, -1.2, 0.5]).as_matrix()
ALL = {"closed": True, "remove_scale": True, "remove_rotation": True}


def wiggle(seed, times=TIMES, channels=3):
    """A smooth curve, which is closed on [0, 2]."""
    orders = np.arange(1, 5)
    sines, cosines = np.random.default_rng(seed).normal(size=(2, 4, channels)) / orders[:, None] ** 1.5
    return np.sin(np.pi * np.outer(times, orders)) @ sines + np.cos(np.pi * np.outer(times, orders)) @ cosines


def loop(seed):
    return wiggle(seed, np.arange(90) / 45)


def test_straight_lines_have_the_distance_worked_out_by_hand():
    line = np.outer(TIMES, [4, 0])
    np.testing.assert_allclose(srvf_transform(line), np.tile([2, 0], (99, 1)))
    assert srvf_distance(line, [[5, 5], [14, 5]]) == pytest.approx(3 - 2, rel=1e-4)
    slanted = np.outer(TIMES**2, [np.cos(1), np.sin(1)])
    assert srvf_distance(line, slanted) == pytest.approx(np.sqrt(4 + 1 - 4 * np.cos(1)), rel=1e-4)
    assert srvf_distance(line, slanted, remove_scale=True) == pytest.approx(1, rel=1e-4)
    assert srvf_distance(line, [[1, 1]]) == pytest.approx(2)


def test_corners_are_matched_with_corners():
    assert srvf_distance([[0, 0], [1, 0], [1, 3]], [[0, 0], [3, 0], [3, 1]]) == pytest.approx(
        np.sqrt(2) * (np.sqrt(3) - 1), rel=1e-4
    )


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_itself_a_warped_copy_and_one_with_a_pause(unit):
    curve, warped = unit * wiggle(0), unit * wiggle(0, np.linspace(0, 1, 77) ** 2)
    paused = np.repeat(curve, np.where(np.arange(100) == 40, 30, 1), axis=0)
    assert srvf_distance(curve, curve) == 0
    assert srvf_distance(curve, paused) < 1e-6 * unit**0.5
    assert srvf_distance(curve, warped) < 0.04 * srvf_distance(curve, unit * wiggle(1))


def test_a_known_warp_is_recovered():
    warp = TIMES + 0.12 * np.sin(2 * np.pi * TIMES)
    match = srvf_align(wiggle(0, warp), wiggle(0, np.linspace(0, 1, 141)))
    np.testing.assert_allclose(match.warp / 140, warp, atol=1e-3)
    np.testing.assert_allclose(match.aligned, wiggle(0, warp), atol=5e-3)


@given(st.integers(0, 999), st.integers(1, 5))
def test_the_warp_is_monotone_and_gives_the_batched_distance(seed, channels):
    rng = np.random.default_rng(seed)
    a, b = (rng.normal(size=(rng.integers(2, 90), channels)).cumsum(axis=0) for _ in range(2))
    match = srvf_align(a, b)
    assert (np.diff(match.warp) >= 0).all()
    assert match.warp[[0, -1]] == pytest.approx([0, len(b) - 1])
    assert match.distance == pytest.approx(pairwise([b, a[:2]], [np.repeat(a, 3, axis=0), a], "srvf")[0, 1], rel=1e-3)


def test_distances_agree_with_fdasrsf():
    from fdasrsf.curve_functions import elastic_distance_curve

    for seed in range(4):
        a, b = wiggle(seed), seed % 2 * wiggle(seed) + wiggle(seed + 9)
        expected, _ = elastic_distance_curve(a.T.copy(), b.T.copy(), rotation=False)
        assert srvf_distance(a, b, remove_scale=True) == pytest.approx(expected, rel=0.02 if seed % 2 else 0.06)
        turned, _ = elastic_distance_curve(a.T.copy(), b.T.copy())
        assert srvf_distance(a, b, remove_scale=True, remove_rotation=True) < 1.02 * turned


def test_scale_rotation_and_starting_point_are_removed_only_on_request():
    a = loop(0)
    b = 3 * np.roll(a, 31, axis=0) @ TURN + 7
    assert srvf_distance(a, b, **ALL) < 1e-6
    assert all(srvf_distance(a, b, **ALL | {option: False}) > 0.2 for option in ALL)
    assert srvf_distance(a, a * [1, 1, -1], **ALL) > 0.2
    match = srvf_align(a, b, **ALL)
    np.testing.assert_allclose(match.rotation, TURN.T, atol=1e-6)
    np.testing.assert_allclose(match.aligned, 3 * a + np.full(3, 7) @ TURN.T, atol=1e-6)


def test_loops_whose_farthest_points_differ_are_still_matched():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    eggs = [np.column_stack([2 * np.cos(angles), np.sin(angles) * (1 + s * np.cos(angles))]) for s in (0.05, -0.05)]
    assert srvf_distance(*eggs, closed=True) <= 1.05 * srvf_distance(*(np.vstack([egg, egg[:1]]) for egg in eggs))


def test_missing_parts_are_left_out_of_both_curves():
    gallery = np.array([[wiggle(person * 3 + curve, TIMES[::3]) for curve in range(3)] for person in range(7)])
    probe = gallery[4] + 1
    probe[0, 10:20], probe[2] = np.nan, np.nan
    distances, shares = srvf_partial_distances(probe, gallery)
    np.testing.assert_allclose(shares[0], [22 / 33, 1, 0])
    assert np.isnan(distances[:, 2]).all()
    assert (distances[4, :2] < 1e-6).all()
    assert (np.delete(distances, 4, axis=0)[:, :2] > 0.5).all()
    assert distances[0, 1] == pytest.approx(srvf_distance(probe[1], gallery[0, 1]), rel=0.05)


@pytest.mark.parametrize("options", [{}, {"remove_scale": True}, ALL])
def test_the_middle_of_a_geodesic_is_halfway_and_is_the_mean(options):
    a, b, options = loop(0), loop(0) + 0.6 * loop(1), options | {"steps": 250}
    path, whole = srvf_geodesic(a, b, 3, **options), srvf_distance(a, b, **options)
    reached = pairwise([*path, srvf_mean([a, b], **options)], [a, b], "srvf", **options) / whole
    np.testing.assert_allclose(reached, [[0, 1], [0.5, 0.5], [1, 0], [0.5, 0.5]], atol=0.07)
    if options.get("closed"):
        np.testing.assert_allclose(path[:, 0], path[:, -1], atol=1e-9)


def test_the_mean_keeps_the_peak_that_a_plain_mean_blurs():
    bumps = [np.exp(-(((TIMES - centre) / 0.05) ** 2)) for centre in np.linspace(0.25, 0.75, 7)]
    assert srvf_mean(bumps).max() == pytest.approx(1, abs=0.03)


def test_one_component_explains_a_family_with_one_parameter():
    amounts = np.linspace(-0.3, 0.3, 9)
    curves = [wiggle(0, TIMES**power) + amount * wiggle(1, TIMES**power) for amount in amounts for power in (1, 1.5)]
    pca = srvf_pca(curves, 3)
    coordinates = pca.transform(curves)
    assert pca.variances[0] > 0.9 * pca.variances.sum()
    assert abs(np.corrcoef(coordinates[:, 0], np.repeat(amounts, 2))[0, 1]) > 0.99
    assert srvf_distance(pca.curve(coordinates[0]), curves[0]) < 0.3 * srvf_distance(pca.curve(), curves[0])


@pytest.mark.parametrize("options", [{}, ALL])
def test_still_and_single_points_give_finite_results(options):
    curves = [np.ones((1, 3)), np.ones((9, 3)), wiggle(0)]
    for result in (pairwise(curves, None, "srvf", **options), srvf_mean(curves, **options)):
        assert np.isfinite(result).all()
    for a, b in ((0, 1), (1, 2), (2, 0)):
        assert np.isfinite(srvf_align(curves[a], curves[b], **options).aligned).all()
        assert np.isfinite(srvf_geodesic(curves[a], curves[b], **options)).all()


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(InputError, match="steps must be"):
        srvf_distance(wiggle(0), wiggle(1), steps=10**6)
