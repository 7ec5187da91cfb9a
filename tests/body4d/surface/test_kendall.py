import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from body4d.surface.kendall import mean_shape, preshape, shape_distance, shape_exp, shape_log, transport

seeds = st.integers(0, 1000)


def shapes(seed, count, spread=0.4):
    rng = np.random.default_rng(seed)
    return preshape(rng.normal(size=(8, 3)) + spread * rng.normal(size=(count, 8, 3)))


def test_an_equilateral_triangle_is_an_eighth_of_a_turn_from_every_flat_one():
    equilateral = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
    assert shape_distance(equilateral, np.array([[0.0, 0], [1, 1], [5, 5]])) == pytest.approx(np.pi / 4)


@given(seeds)
def test_shape_ignores_place_size_and_rotation_but_not_reflection(seed):
    (shape,) = shapes(seed, 1)
    assert shape_distance(shape, 7 * Rotation.random(random_state=seed).apply(shape) + 3) < 1e-7
    assert shape_distance(shape, shape * [-1, 1, 1]) > 0.05


@given(seeds)
def test_exp_undoes_log(seed):
    start, end = shapes(seed, 2)
    assert shape_distance(shape_exp(start, shape_log(start, end)), end) < 1e-7


@given(seeds)
def test_transport_keeps_angles_and_carries_a_geodesic_along_itself(seed):
    start, end, third, fourth = shapes(seed, 4)
    np.testing.assert_allclose(transport(shape_log(start, end), start, end), -shape_log(end, start), atol=1e-9)
    vectors = shape_log(start, np.array([third, fourth]))
    carried = transport(vectors, start, end, steps=100)
    assert np.vdot(*carried) == pytest.approx(np.vdot(*vectors), abs=3e-3)
    np.testing.assert_allclose(end.T @ carried[0], carried[0].T @ end, atol=1e-9)


def test_the_mean_balances_its_shapes():
    sample = shapes(0, 12)
    np.testing.assert_allclose(shape_log(mean_shape(sample), sample).mean(axis=0), 0, atol=1e-6)
