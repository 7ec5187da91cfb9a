"""The labelled recordings that a detector learns from, as samples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from body4d.learning.online.sampling import sample_all
from body4d.learning.online.stillness import STILL_IN_JITTERS, held_classes, still_samples
from body4d.learning.online.views import RATE, LiveViews
from body4d.temporal.calibration import inner_folds
from body4d.temporal.representation import balanced_sample
from body4d.temporal.signals import runs
from sensors.arrays import Array
from sensors.dataset import SequenceDataset, part_of
from sensors.errors import blaming

FOLDS = 3
UNKNOWN = -1
SHORTEST = 6
LONGEST_ACTION = 20 * RATE
_BACKGROUND_SECONDS = 15
_MOST_SAMPLES = 40_000
_KEPT_REST = 6


@dataclass(frozen=True)
class Take:
    """Samples, and a row of (start, end, class, fold) for each action in them. Class `UNKNOWN` is not to be learned."""

    samples: Array
    spans: Array

    def spans_after(self, samples: int) -> Array:
        """The spans when so many samples come first."""
        return self.spans + np.array([samples, samples, 0, 0])

    def only(self, keep: Array) -> "Take":
        """Without the samples that a mask leaves out."""
        spans, kept_before = self.spans.copy(), np.concatenate([[0], np.cumsum(keep)])
        spans[:, :2] = kept_before[spans[:, :2]]
        return Take(self.samples[keep], spans[spans[:, 1] > spans[:, 0]])


@dataclass(frozen=True)
class Course:
    """Each action cut out alone, the untrimmed recordings around them, and which classes are held poses."""

    clips: list[Take]
    recordings: list[Take]
    held: Array


@dataclass(frozen=True)
class Lessons:
    """A bounded share of a recogniser's training data, kept until a detector is wanted."""

    sequences: Sequence[Any]
    codes: Array
    folds: Array

    @classmethod
    def of(cls, X: Sequence[Any], chosen: Array, codes: Array, groups: Array | None) -> Self:
        return cls(part_of(X, chosen), codes[chosen], inner_folds(codes, groups)[chosen] % FOLDS)

    def read(self, views: LiveViews) -> Course:
        """Sample the recordings, and shorten their still stretches as the detector will."""
        clips = [self._clip(views, place) for place in range(len(self.codes))]
        held = held_classes(views, [clip.samples for clip in clips], self.codes)
        clips = [
            _first_second(clip) if held[code] else _unpadded(views, _hurried(views, clip))
            for clip, code in zip(clips, self.codes, strict=True)
        ]
        fitting = int(_MOST_SAMPLES / np.mean([len(clip.samples) for clip in clips]))
        clips = [clips[place] for place in balanced_sample(self.codes, max(fitting, len(held)))]
        return Course(clips, [_hurried(views, take) for take in _bounded(self._recordings(views))], held)

    def _clip(self, views: LiveViews, place: int) -> Take:
        sequence = self.sequences[place]
        samples = _sampled(views, sequence, sequence.times[0], sequence.times[0] + LONGEST_ACTION / RATE)[0]
        samples = samples[np.minimum(np.arange(max(len(samples), SHORTEST)), len(samples) - 1)]
        return Take(samples, np.array([[0, len(samples), self.codes[place], self.folds[place]]]))

    def _recordings(self, views: LiveViews) -> Iterator[Take]:
        """The surroundings of the labelled intervals, from one recording after another in a fixed random order."""
        if not isinstance(dataset := self.sequences, SequenceDataset):
            return
        by_path = defaultdict(list)
        for place, row in enumerate(dataset.rows):
            if "_intervals" in row:
                by_path[row["path"]].append(place)
        groups = list(by_path.values())
        for places in (groups[number] for number in np.random.default_rng(0).permutation(len(groups))):
            recording, rows = dataset.recording(places[0]), [dataset.rows[place] for place in places]
            taught = {(r["start"], r["end"]): (self.codes[p], self.folds[p]) for p, r in zip(places, rows, strict=True)}
            intervals = sorted(rows[0]["_intervals"])
            labels = np.array([taught.get(interval, (UNKNOWN, 0)) for interval in intervals])
            near = np.zeros(len(recording), dtype=bool)
            for start, end in taught:
                end = min(end, start + LONGEST_ACTION / RATE)
                near |= (recording.times > start - _BACKGROUND_SECONDS) & (recording.times < end + _BACKGROUND_SECONDS)
            for first, after in runs(near):
                samples, times = _sampled(views, recording, *recording.times[[first, after - 1]])
                spans = np.column_stack([np.searchsorted(times, intervals), labels])
                yield Take(samples, spans[spans[:, 1] > spans[:, 0]])


def _sampled(views: LiveViews, sequence: Any, start: float, end: float) -> tuple[Array, Array]:
    with blaming(sequence.source):
        part = sequence.between(start, end)
        return sample_all(views, part.times, views.snapshots(part))


def _bounded(takes: Iterator[Take]) -> list[Take]:
    kept, room = [], _MOST_SAMPLES
    for take in takes:
        kept.append(take.only(np.arange(len(take.samples)) < room))
        if (room := room - len(take.samples)) <= 0:
            break
    return kept


def _hurried(views: LiveViews, take: Take) -> Take:
    return take.only(~still_samples(take.samples, views.jitter(take.samples)))


def _first_second(clip: Take) -> Take:
    """A pose is the same however long it is held."""
    spans = clip.spans.copy()
    spans[0, 1] = RATE
    return Take(clip.samples[np.arange(RATE) % len(clip.samples)], spans)


def _unpadded(views: LiveViews, clip: Take) -> Take:
    """Without the wait before and after the action, so that an event starts and ends with the movement."""
    samples, keep = clip.samples, np.ones(len(clip.samples), dtype=bool)
    for end, order in ((samples[:3], slice(None)), (samples[-3:], slice(None, None, -1))):
        away = np.fmax.reduce(np.abs(samples - end.mean(axis=0)) / views.jitter(samples), axis=1, initial=0)[order]
        keep[order][: max(np.argmax(away > min(3 * STILL_IN_JITTERS, away.max() / 4)) - _KEPT_REST, 0)] = False
    return clip.only(keep) if keep.sum() >= SHORTEST else clip
