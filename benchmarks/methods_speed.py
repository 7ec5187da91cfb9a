"""SRVF against fdasrsf, SPD distances against pyriemann and HMM scoring against hmmlearn, each on one thread.

With `lstm` as its argument, it times the LSTM's training on UTD-MHAD instead, on all cores.
"""

import os
import sys
from functools import partial

import numpy as np
from common import best_time, dataset, print_header, print_row
from threadpoolctl import threadpool_limits

from body4d import ActionRecognizer, temporal
from body4d.learning.splits import make_splits

RNG = np.random.default_rng(1)


def smooth_curves(count, channels, points=100):
    orders = np.arange(1, 7)
    waves = np.exp(1j * np.pi * np.outer(np.linspace(0, 1, points), orders)) / orders**1.5
    return list((waves @ (RNG.normal(size=(count, 6, channels, 2)) @ [1, 1j])).real.copy())


def report(title, ours, theirs, agreement):
    print_row(title, f"{1e6 * ours:,.0f}", f"{1e6 * theirs:,.0f}", f"{theirs / ours:,.1f}x", agreement)


def srvf(channels, pairs):
    from fdasrsf.curve_functions import elastic_distance_curve

    first, *others = curves = smooth_curves(80, channels)
    others = others[:pairs]
    batch, distances = best_time(partial(temporal.pairwise, curves, metric="srvf", remove_scale=True))
    single, _ = best_time(lambda: [temporal.srvf_distance(first, curve, remove_scale=True) for curve in others])
    theirs, expected = best_time(
        lambda: [elastic_distance_curve(first.T.copy(), curve.T.copy(), rotation=False)[0] for curve in others], 1
    )
    low, middle, high = np.percentile(100 * (distances[0, 1 : pairs + 1] / expected - 1), [0, 50, 100])
    agreement = f"median {middle:+.1f}%, from {low:+.1f}% to {high:+.1f}%"
    report(f"SRVF, 100 points by {channels}, all pairs of 80", batch / (80 * 79 / 2), theirs / pairs, agreement)
    report(f"SRVF, 100 points by {channels}, one pair a call", single / pairs, theirs / pairs, "")


def spd():
    from pyriemann.geometry.distance import pairwise_distance

    matrices = np.array([temporal.covariance(RNG.normal(size=(80, 60))) for _ in range(100)])
    ours, distances = best_time(partial(temporal.spd_distances, matrices, metric="affine-invariant"))
    theirs, expected = best_time(partial(pairwise_distance, matrices, metric="riemann"), 2)
    error = np.abs(distances - expected).max() / expected.max()
    report("Affine-invariant, 60 by 60, all pairs of 100", ours / 4950, theirs / 4950, f"{error:.0e}")


def hmm(topology):
    from hmmlearn.hmm import GaussianHMM

    clips = smooth_curves(1000, 60, points=67)
    model, peer = temporal.fit_hmm(clips[:20], 8, topology), GaussianHMM(8)
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = model
    ours, likelihoods = best_time(partial(model.log_likelihoods, clips))
    theirs, expected = best_time(lambda: [peer.score(clip) for clip in clips], 2)
    error = np.abs(likelihoods / expected - 1).max()
    report(f"HMM, {topology}, 8 states, 1,000 clips of 67 frames by 60", ours / 1000, theirs / 1000, f"{error:.0e}")


if sys.argv[1:] == ["lstm"]:
    data = dataset("utd-mhad")
    ((train, _),) = make_splits(data).folds
    seconds, _ = best_time(lambda: ActionRecognizer("lstm").fit(data[train]), 1)
    print_header("Work", "Seconds")
    print_row(f"Training the LSTM on UTD-MHAD, {len(train)} clips", f"{seconds:.0f}")
else:
    os.environ["BODY4D_THREADS"] = "1"
    print_header("Work", "body4d, µs each", "Peer, µs each", "Ratio", "Relative difference")
    with threadpool_limits(1):
        srvf(channels=3, pairs=30)
        srvf(channels=60, pairs=8)
        spd()
        hmm("left-right")
        hmm("ergodic")
