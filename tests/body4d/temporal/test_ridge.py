import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from body4d.temporal.ridge import Ridge


@pytest.mark.parametrize("copies", [1, 2], ids=["every row a prototype", "more rows than prototypes"])
def test_held_out_scores_are_those_of_refitting_without_the_fold(copies):
    points = np.random.default_rng(0).normal(size=(30, 4))
    kernel = np.exp(-np.linalg.norm(points[:, None] - points, axis=2))
    rows = np.tile(np.arange(30), copies)
    codes, folds, places = rows % 3, rows % 4, np.arange(len(rows))
    ridge = Ridge(kernel, codes, folds, places)
    ridge.add(places, kernel[rows])
    coefficients, held_out = ridge.solve()

    def refitted(train):
        peer = KernelRidge(0.02, kernel="precomputed").fit(kernel[np.ix_(rows[train], rows[train])], targets[train])
        return peer.predict(kernel[np.ix_(rows, rows[train])])

    targets = np.eye(3)[codes]
    np.testing.assert_allclose(kernel[rows] @ coefficients, refitted(places), atol=1e-5)
    np.testing.assert_allclose(held_out[folds == 1], refitted(folds != 1)[folds == 1], atol=1e-5)
