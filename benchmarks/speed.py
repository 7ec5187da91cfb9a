"""All-pairs DTW against dtaidistance's C code, and training and testing against MultiRocket, on all cores."""

from functools import partial

import numpy as np
from common import best_time, dataset, peer, peer_input, print_header, print_row
from dtaidistance import dtw, dtw_ndim

from body4d import ActionRecognizer
from body4d.learning.splits import make_splits
from body4d.temporal import pairwise

print_header("Work", "body4d, s", "Peer, s", "Ratio", "Largest relative difference")
rng = np.random.default_rng(1)


def random_walks(count, shortest, longest, channels):
    return [5 + rng.normal(size=(rng.integers(shortest, longest + 1), channels)).cumsum(axis=0) for _ in range(count)]


def compare(title, ours, theirs, pairs=np.s_[:], repeats=2):
    (seconds, distances), (peer_seconds, expected) = best_time(ours, 9), best_time(theirs, repeats)
    error = np.max(np.abs(distances - expected[pairs]) / np.maximum(expected[pairs], 1e-12))
    print_row(title, f"{seconds:.2g}", f"{peer_seconds:.3g}", f"{peer_seconds / seconds:.1f}x", f"{error:.0e}")


clips = random_walks(200, 45, 90, 51)
compare(
    "DTW, 100 by 100 clips of 45-90 frames by 51",
    partial(pairwise, clips[:100], clips[100:]),
    partial(dtw_ndim.distance_matrix_fast, clips, block=((0, 100), (100, 200))),
    np.s_[:100, 100:],
)
for count, shortest, longest, channels in (
    (300, 45, 90, 60),
    (20, 45, 90, 60),
    (500, 45, 90, 3),
    (500, 45, 90, 1),
    (20, 1000, 1000, 60),
    (32, 1000, 1000, 1),
):
    clips = random_walks(count, shortest, longest, channels)
    flat = [clip[:, 0].copy() for clip in clips]
    work = partial(dtw.distance_matrix_fast, flat) if channels == 1 else partial(dtw_ndim.distance_matrix_fast, clips)
    title = f"DTW, all pairs of {count} clips of {shortest}-{longest} frames by {channels}"
    compare(title, partial(pairwise, clips), work, repeats=9 if count * longest < 2000 else 2)

data = dataset("utd-mhad")
((train, test),) = make_splits(data).folds
labels, arrays = data.labels.astype(str), peer_input(data, frames=67)
ours, _ = best_time(lambda: ActionRecognizer().fit(data[train]).predict(data[test]))
theirs, _ = best_time(lambda: peer("MultiRocket").fit(arrays[train], labels[train]).predict(arrays[test]))
print_row("UTD-MHAD, train and test", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x", "")
