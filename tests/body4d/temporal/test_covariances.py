import numpy as np
import pytest
from pyriemann.geometry.distance import pairwise_distance

from body4d.temporal import covariance, covariance_hierarchy, spd_distances
from body4d.temporal.spd import flatten, matrix_function
from body4d.temporal.spd_batch import flat_logarithms
from sensors import InputError

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize("clip", [RNG.normal(size=(20, 75)), np.full((20, 6), 0.3), np.zeros((1, 3))])
def test_covariance_is_positive_definite_in_any_unit(clip, unit):
    assert np.linalg.eigvalsh(covariance(clip * unit)).min() > 0


def test_without_shrinkage_it_is_the_sample_covariance():
    clip = RNG.normal(size=(50, 4))
    np.testing.assert_allclose(covariance(clip, shrinkage=0), np.cov(clip.T, bias=True))


def test_the_hierarchy_sees_order():
    clip = RNG.normal(size=(40, 3)) * np.linspace(0.1, 2, 40)[:, None]
    forwards, backwards = covariance_hierarchy(clip), covariance_hierarchy(clip[::-1])
    np.testing.assert_allclose(forwards[[0, 1, 2, 3]], backwards[[0, 3, 2, 1]])
    assert not np.allclose(forwards[1], backwards[1])


@pytest.mark.parametrize(
    ("ours", "theirs"), [("log-euclidean", "logeuclid"), ("affine-invariant", "riemann"), ("stein", "logdet")]
)
def test_measures_agree_with_pyriemann(ours, theirs):
    matrices = np.array([covariance(RNG.normal(size=(12, 8))) for _ in range(6)])
    expected = pairwise_distance(matrices, metric=theirs)
    np.testing.assert_allclose(spd_distances(matrices, metric=ours), expected, atol=1e-6)
    np.testing.assert_allclose(spd_distances(matrices[:2], matrices[2:], ours), expected[:2, 2:], atol=1e-6)


def test_a_singular_matrix_is_refused():
    with pytest.raises(InputError, match="not positive definite"):
        spd_distances(np.ones((2, 3, 3)))


@pytest.mark.parametrize("size", [1, 2, 33])
def test_batched_logarithms_agree_with_eigenvalues_at_any_condition(size):
    factors = RNG.normal(size=(37, size, 9)) * np.geomspace(1e-3, 1e3, 37)[:, None, None]
    matrices = factors @ factors.swapaxes(1, 2) + 0.2 * np.eye(size)
    np.testing.assert_allclose(flat_logarithms(matrices, 0.2), flatten(matrix_function(matrices, np.log)), atol=2e-4)
