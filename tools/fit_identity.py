"""Fit the open-set decision of gait, faces or shape, and for faces the weights of the matchers as well.

Run `python -m tools.fit_identity MODALITY` with BODY4D_DATA set. It takes up to a quarter of an hour, and reads only
the development people of `benchmarks/identity_populations.py`. `benchmarks/open_set.py` measures the others.
"""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from body4d.learning.identity import Population, fit_calibration, random_searches
from body4d.learning.identity.calibration import FALSE_ACCEPT_RATE, read_coefficients
from body4d.learning.identity.matcher import subset
from body4d.reid import gallery as gait
from body4d.shape import search as shape
from body4d.temporal.estimator import clone
from face4d.recognition import gallery as face
from sensors.core.arrays import Array

TARGETS = {"gait": gait.CALIBRATION, "face": face.CALIBRATION, "shape": shape.CALIBRATION}
MATCHERS, RIDGE = face.QUICK | face.SLOW, 1e-3


def matcher_scores(faces: Population) -> tuple[Array, Array]:
    """(probes, people, matchers) scores with everyone enrolled, and the place of each probe's person."""
    templates, people, enrollable = faces
    usable = np.array([bool(template) for template in templates])
    enrolled, codes, names = subset(templates, people, np.flatnonzero(usable & enrollable))
    rows = np.flatnonzero(usable & ~enrollable & np.isin(people, names))
    probes = [templates[row] for row in rows]
    scores = np.dstack([clone(matcher).fit(enrolled, codes).scores(probes) for matcher in MATCHERS.values()])
    lowest = np.nan_to_num(np.fmin.reduce(scores, axis=1, keepdims=True))
    return np.where(np.isnan(scores), lowest, scores), np.searchsorted(names, people[rows])


def fit_fusion(populations: Sequence[Population]) -> dict[str, float]:
    """The weights under which the right person is likeliest, with each population counting alike."""
    searches = list(map(matcher_scores, populations))

    def loss(weights: Array) -> float:
        own = (log_softmax(scores @ weights, axis=1)[np.arange(len(truth)), truth] for scores, truth in searches)
        return RIDGE * weights @ weights - sum(map(np.mean, own))

    return dict(zip(MATCHERS, minimize(loss, np.ones(len(MATCHERS))).x.round(1).tolist(), strict=True))


def write(path: Path, coefficients: Mapping[str, float]) -> None:
    path.write_text(json.dumps(coefficients, indent=2) + "\n", encoding="utf-8")
    read_coefficients.cache_clear()
    print(path.name, coefficients)


def main(name: str) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
    from identity_populations import PARTLY_HIDDEN, POPULATIONS

    modality, makers = POPULATIONS[name]
    populations = {title: make(False) for title, make in makers.items()}
    if name == "face":
        # The partly hidden faces are copies of others. They serve the calibration, and give no better weights.
        write(face.FUSION, fit_fusion([each for title, each in populations.items() if title != PARTLY_HIDDEN]))
    searches = [list(random_searches(modality, each)) for each in populations.values()]
    # The real faces are of only 16 and 20 people, who show the strangers' tail badly.
    write(TARGETS[name], fit_calibration(searches, FALSE_ACCEPT_RATE / 2 if name == "face" else FALSE_ACCEPT_RATE))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name", choices=list(TARGETS))
    main(parser.parse_args().name)
