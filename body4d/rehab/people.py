"""Which tracks of a recording are one person, and which person is the patient."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from body4d.rehab.scoring.results import Repetition
from sensors.anatomy.proportions import segments_of
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths
from sensors.core.errors import InputError
from sensors.tracking.choice import no_such_track

# The root mean square share by which one person's limbs differ between two tracks. A picture gives no true size.
_SAME_LENGTHS, _SAME_PROPORTIONS = 0.05, 0.08
# Seconds for which someone at the edge of a picture may be tracked twice.
_LONGEST_DUPLICATE = 1.0


def people_of(recording: SkeletonSequence, track: int | None = None) -> list[SkeletonSequence]:
    """A sequence for each person, the main one first. With `track`, only for the person whose track that is.

    Someone who steps out of view comes back as a new track. Tracks that are never in view together and have the same
    build are therefore joined, under the number of the earliest.
    """
    if not isinstance(recording, SkeletonSequence):
        raise InputError("exercises are measured on skeletons; give a video, markers or a tracker's joints")
    tracks, groups = [recording, *recording.others], list[list[SkeletonSequence]]()
    for each in sorted(tracks, key=lambda each: each.times[0]):
        if group := next((group for group in reversed(groups) if returns(group[-1], each)), None):
            group.append(each)
        else:
            groups.append([each])
    groups.sort(key=lambda group: min(map(tracks.index, group)))
    if track is not None and not (groups := [group for group in groups if track in [each.track for each in group]]):
        raise no_such_track(track, (each.track for each in tracks))
    return [_joined(group) for group in groups]


def _joined(parts: list[SkeletonSequence]) -> SkeletonSequence:
    if len(parts) == 1:
        return parts[0].replace(others=())
    whole = SkeletonSequence.joined([parts[0], *(b[b.times > a.times[-1]] for a, b in pairwise(parts))])
    numbers = " and ".join(str(part.track) for part in parts)
    note = f"tracks {numbers} were taken for one person who left the view and came back"
    return whole.replace(others=(), notes=(*whole.notes, note))


def returns(earlier: SkeletonSequence, later: SkeletonSequence) -> bool:
    """Whether `later` can be the person of `earlier`, back in view."""
    if earlier.layout != later.layout or _seen_together(earlier, later):
        return False
    ratios = np.log(_limbs(later) / _limbs(earlier))
    if not len(ratios := ratios[np.isfinite(ratios)]):
        return False
    if earlier.metric and not earlier.filmed:
        return bool(np.sqrt(np.mean(ratios**2)) < _SAME_LENGTHS)
    return bool(ratios.std() < _SAME_PROPORTIONS)


def _seen_together(earlier: SkeletonSequence, later: SkeletonSequence) -> bool:
    """Whether both are in view at once, other than for a moment and in the same place of a picture."""
    start, end = later.times[0], earlier.times[-1]
    if start > end:
        return False
    if earlier.pixels is None or later.pixels is None or end - start > _LONGEST_DUPLICATE or later.times[-1] <= end:
        return True
    box = earlier.pixels[earlier.times >= start].reshape(-1, 2)
    middle = finite_median(later.pixels[later.times <= end].reshape(-1, 2))
    return not ((np.fmin.reduce(box) <= middle) & (middle <= np.fmax.reduce(box))).all()


def _limbs(track: SkeletonSequence) -> Array:
    starts, ends, _ = segments_of(track.layout)
    return finite_median(lengths(track.positions[:, starts] - track.positions[:, ends])) + 1e-30


def patient_among(people: Sequence[Sequence[Repetition]]) -> int:
    """The place of the patient among people's repetitions, which are listed with the main person first.

    A therapist demonstrates first, so of people who take turns it is the last, unless they do far less than another.
    Of people who exercise together it is the main one.
    """
    most = max(map(len, people))
    if not (active := [place for place, each in enumerate(people) if each and 3 * len(each) >= most]):
        return 0
    last = people[max(active, key=lambda place: people[place][-1].end)]
    return next(place for place in active if _together(people[place], last))


def _together(some: Sequence[Repetition], others: Sequence[Repetition]) -> bool:
    during = sum(others[0].start <= each.turn <= others[-1].end for each in some)
    return 2 * during > min(len(some), len(others))
