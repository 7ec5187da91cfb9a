import numpy as np
import pytest
from scipy.linalg import block_diag, subspace_angles

from body4d.temporal import (
    fit_lds,
    grassmann_distances,
    grassmann_exp,
    grassmann_kernel,
    grassmann_log,
    grassmann_mean,
    hankel,
    martin_distances,
    observability,
    pairwise,
    principal_angles,
)
from sensors import InputError

RNG = np.random.default_rng(0)


def spiral(radius, angle):
    return radius * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


TRANSITION = block_diag(spiral(0.98, 0.3), spiral(0.9, 1.1))


def outputs(transition, observation, frames, noise=0.0):
    states = [RNG.normal(size=len(transition))]
    for _ in range(frames - 1):
        states.append(transition @ states[-1] + noise * RNG.normal(size=len(transition)))
    return np.array(states) @ observation.T


@pytest.mark.parametrize(("channels", "noise", "tolerance"), [(1, 0, 1e-6), (3, 0, 1e-6), (20, 0, 1e-6), (20, 1, 0.03)])
def test_a_known_system_is_recovered(channels, noise, tolerance):
    observation = RNG.normal(size=(channels, 4))
    system = fit_lds(5 + outputs(TRANSITION, observation, 3000 if noise else 60, noise), order=4)
    poles = np.sort_complex(np.linalg.eigvals(system.transition))
    np.testing.assert_allclose(poles, np.sort_complex(np.linalg.eigvals(TRANSITION)), atol=tolerance)
    truth = np.vstack([observation @ np.linalg.matrix_power(TRANSITION, power) for power in range(6)])
    assert principal_angles(observability(system, 6), truth).max() < 3 * tolerance
    emitted = system.observation @ system.state_noise @ system.observation.T
    np.testing.assert_allclose(emitted, noise * observation @ observation.T, atol=30 * tolerance)


def test_a_hankel_matrix_has_the_rank_of_its_system():
    assert hankel([1, 2, 3, 4], 2).tolist() == [[1, 2, 3], [2, 3, 4]]
    assert np.linalg.matrix_rank(hankel(outputs(TRANSITION, RNG.normal(size=(2, 4)), 40), 8), 1e-9) == 4


def test_the_martin_distance_of_two_decays_has_its_closed_form():
    a, b = 0.9, -0.4
    systems = [fit_lds(pole ** np.arange(30), order=1) for pole in (a, b)]
    expected = np.sqrt(np.log((1 - a * b) ** 2 / ((1 - a**2) * (1 - b**2))))
    assert martin_distances(systems)[0, 1] == pytest.approx(expected)


def test_the_infinite_horizon_is_the_limit_of_long_ones():
    observation = RNG.normal(size=(3, 2))
    clips = [outputs(spiral(0.9, angle), observation, 40) for angle in (0.3, 0.3, 0.8)]
    distances = pairwise(clips, metric="martin", order=2)
    np.testing.assert_allclose(distances, pairwise(clips, metric="martin", order=2, horizon=300), atol=1e-5)
    assert distances[0, 1] < 1e-5 < 1 < distances[0, 2]


def test_angles_distances_and_kernels_agree_with_scipy():
    a, b = RNG.normal(size=(2, 9, 3))
    angles = subspace_angles(a, b)[::-1]
    np.testing.assert_allclose(principal_angles(a, b), angles)
    np.testing.assert_allclose(principal_angles(a, b[:, :2]), subspace_angles(a, b[:, :2])[::-1])
    terms = {"geodesic": angles**2, "projection": np.sin(angles) ** 2, "martin": -2 * np.log(np.cos(angles))}
    for metric, term in terms.items():
        assert grassmann_distances([a, b], metric=metric)[0, 1] == pytest.approx(np.sqrt(term.sum()))
    assert grassmann_kernel([a, b])[0, 1] == pytest.approx(np.sum(np.cos(angles) ** 2))
    assert grassmann_kernel(a, b, "binet-cauchy")[0, 0] == pytest.approx(np.prod(np.cos(angles) ** 2))


def test_tangent_vectors_lead_back_and_balance_at_the_mean():
    subspaces = RNG.normal(size=(9, 3)) + 0.4 * RNG.normal(size=(12, 9, 3))
    mean = grassmann_mean(subspaces)
    tangents = grassmann_log(subspaces, mean)
    np.testing.assert_allclose(tangents.mean(axis=0), 0, atol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(tangents, axis=(1, 2)), grassmann_distances(mean, subspaces)[0])
    np.testing.assert_allclose(np.diag(grassmann_distances(grassmann_exp(tangents, mean), subspaces)), 0, atol=1e-6)


def test_subspaces_of_different_spaces_are_refused():
    with pytest.raises(InputError, match="one size"):
        principal_angles(np.eye(4, 2), np.eye(5, 2))
