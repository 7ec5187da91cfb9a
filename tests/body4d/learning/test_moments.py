import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from body4d.learning.moments import MomentClassifier


def test_without_shrinkage_it_is_discriminant_analysis():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    points = rng.uniform(-1, 1, (300, 4)) @ rng.normal(size=(4, 4)) + np.eye(4)[labels]
    ours = MomentClassifier(shrinkage=1e-6).fit(list(points[:, None]), labels).predict(list(points[:, None]))
    assert np.mean(ours == LinearDiscriminantAnalysis().fit(points, labels).predict(points)) > 0.99


def test_spread_alone_tells_classes_apart():
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    clips = [np.column_stack([rng.normal(0, 1 + label, (60, 2)), np.ones(60)]) for label in labels]
    assert MomentClassifier().fit(clips[:20], labels[:20]).score(clips[20:], labels[20:]) == 1
