"""Cutting unlabelled recordings into recurring movements."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from body4d.explore.descriptors import continuous_parts
from body4d.explore.encoder import as_dataset, each_usable, encode
from body4d.skeleton.body import RATE, Body
from body4d.temporal.signals import derivative, smooth
from sensors._runtime.files import PathLike
from sensors.core.arrays import Array, finite_mean, lengths
from sensors.core.dataset import OnError, SequenceDataset
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable
from sensors.formats.options import MANIFEST_COLUMNS
from sensors.saving import save

# Seconds: the least time between two cuts, the smoothing of the activity, and the longest segment.
_SHORTEST, _SMOOTHING, _LONGEST = 1.2, 0.3, 6.0
# In body heights: a segment in which no joint moves this far is rest.
_LEAST_MOVEMENT = 0.08
_MOST_MOTIFS, _SAMPLE = 40, 3000
# Groups whose mean vectors are nearer than this differ no more than two people's ways of doing one movement.
_LEAST_SEPARATION = 0.5
# What a segment takes from its recording's row: whose it is, and how to read it.
_INHERITED = ("subject", "track", "_read", *MANIFEST_COLUMNS)


class Segment(NamedTuple):
    """One occurrence of a recurring movement.

    Attributes:
        path: the recording.
        start: seconds on the recording's clock.
        end: seconds.
        motif: the number of the movement, from 0 for the commonest.
    """

    path: str
    start: float
    end: float
    motif: int


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Reportable):
    """The recurring movements in some recordings. Its page plays an example of each.

    Attributes:
        recordings: the data set that was searched.
        segments: every movement, in order of recording and time.
        rows: (segments,) the row of `recordings` that each segment lies in.
        examples: for each motif, the index of its most typical segment.
    """

    _reporter = "body4d.reports.explore.discovery"

    recordings: SequenceDataset
    segments: list[Segment]
    rows: Array
    examples: list[int]

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write a manifest (`.csv`), or a file for ELAN (`.eaf`) or BORIS (`.boris`), with labels such as `motif 0`.

        Replace the labels with names, and `train` takes it.
        """
        rows = [
            {"path": each.path, "label": f"motif {each.motif}", "start": each.start, "end": each.end}
            | {name: value for name, value in self.recordings.rows[row].items() if name in _INHERITED}
            for each, row in zip(self.segments, self.rows, strict=True)
        ]
        save(replace(self.recordings, rows=rows), path, overwrite)


def discover(recordings: Any, motifs: int | None = None, on_error: OnError | None = None) -> Discovery:
    """Cut recordings where the movement ebbs, embed the pieces, and group those that are alike.

    Args:
        recordings: skeletons, as a data set or a list.
        motifs: how many groups to make. By default, the number of distinct ones with the best silhouette, up to 40.
        on_error: takes the `InputError` of each recording that cannot be used, which is then left out.

    Returns:
        The segments, each with its motif. Rest is left out.

    References:
        Rousseeuw (1987), Journal of Computational and Applied Mathematics, for the silhouette.
    """
    dataset = as_dataset(recordings)
    found = [(place, *each) for place, own in each_usable(_segments, dataset, on_error) for each in own]
    if len(found) < (motifs or 1):
        raise InputError(f"holds too few movements to group ({len(found)}); give more recordings", dataset.name)
    rows, starts, ends, vectors = map(np.array, zip(*found, strict=True))
    groups = _clusters(vectors, motifs)
    numbers = np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]
    examples = [
        int(own[(vectors[own] @ vectors[own].mean(axis=0)).argmax()])
        for own in (np.flatnonzero(numbers == motif) for motif in np.unique(numbers))
    ]
    paths = [str(dataset.rows[row]["path"]) for row in rows]
    return Discovery(
        dataset, list(map(Segment, paths, starts.tolist(), ends.tolist(), numbers.tolist())), rows, examples
    )


def _segments(sequence: Any) -> list[tuple[float, float, Array]]:
    found = []
    for start, body in continuous_parts(sequence):
        for first, last in _cuts(body):
            piece = Body(body.positions[first : last + 1], body.layout)
            if np.nanmax(lengths(np.ptp(piece.positions, axis=0))) > _LEAST_MOVEMENT:
                found.append(
                    (round(start + first / RATE, 3), round(start + last / RATE, 3), encode(piece.normalised()))
                )
    return found


def _cuts(body: Body) -> list[tuple[int, int]]:
    """The frames between valleys of activity: of speed, and of the distance from the usual pose."""
    from scipy.signal import find_peaks

    speed = finite_mean(lengths(derivative(body.positions, RATE)), axis=1)
    away = finite_mean(lengths(body.pose - np.median(body.pose[speed <= np.median(speed)], axis=0)), axis=1)
    activity = smooth(speed / (speed.mean() + 1e-9) + away / (away.mean() + 1e-9), _SMOOTHING * RATE)
    valleys = find_peaks(-activity, distance=_SHORTEST * RATE, prominence=0.5 * activity.std())[0]
    spans = [
        (int(first), int(last)) for first, last in pairwise([0, *valleys, len(speed) - 1]) if last - first > RATE / 2
    ]
    return [
        span
        for first, last in spans
        for span in pairwise(np.linspace(first, last, int((last - first) / (_LONGEST * RATE)) + 2).astype(int).tolist())
    ]


def _clusters(vectors: Array, count: int | None) -> Array:
    """Ward's clusters of a bounded sample. Each other vector joins the cluster with the nearest mean."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist
    from sklearn.metrics import euclidean_distances, silhouette_score

    sample = vectors[:: len(vectors) // _SAMPLE + 1]
    if len(sample) < 3 and (count or 1) == 1:
        return np.zeros(len(vectors), int)
    tree, distances = linkage(sample, "ward"), euclidean_distances(sample)

    def means_of(cut: Array) -> Array:
        return np.array([sample[cut == group].mean(axis=0) for group in np.unique(cut)])

    counts = [count] if count else range(2, min(_MOST_MOTIFS, len(sample) - 1) + 1)
    cuts = [cut for k in counts if (cut := fcluster(tree, k, "maxclust")).max() > 1]
    cuts = [cut for cut in cuts if count or pdist(means_of(cut)).min() > _LEAST_SEPARATION]
    if len(cuts) > 1:
        cuts = [max(cuts, key=lambda cut: silhouette_score(distances, cut, metric="precomputed"))]
    means = means_of(cuts[0] if cuts else np.zeros(len(sample)))
    return np.unique(euclidean_distances(vectors, means).argmin(axis=1), return_inverse=True)[1]
