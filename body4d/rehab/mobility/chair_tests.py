"""Timing the tests that start on a chair. They go by angles, so they work where travel is unknown."""

from itertools import pairwise

import numpy as np

from body4d.rehab.kinematics import ANGLES, HEADING, THIGHS, Motion, thigh_slope
from body4d.rehab.mobility.trials import PHASES, ChairStand, Phase, SitToStand, UpAndGo
from body4d.rehab.repetitions.candidates import weight_behind_feet
from body4d.rehab.smoothing import RATE
from body4d.temporal.signals import interpolate_gaps, runs, smooth
from sensors.core.arrays import Array, finite_median, lengths, or_zero
from sensors.core.errors import InputError
from sensors.motion.angles.segments import Segments

STANDS, CHAIR_STAND_SECONDS = 5, 30.0
# Degrees of the thighs from the vertical.
_SEATED, _STANDING = 58, 30
# The share of the stature by which the weight of someone on a chair is at least behind their feet.
_ON_A_CHAIR = 0.07
# Seconds at rest that part two trials, and the most that a patient is taken to rest within one.
_PAUSE, _LONGEST_REST = 2.0, 6.0
# Seconds that someone sits before a test starts. A squat rises again at once.
_SETTLING = 1.5
_LEAST_TURN = 120
_FOOT = 0.08
# The first and last frames of a rise, or of sitting down.
Transfer = tuple[int, int]


def sit_to_stands(motion: Motion) -> list[SitToStand]:
    """Each trial of the five-times sit-to-stand test; `InputError` says why there is none."""
    rises, sits = _transfers(motion)
    sets = _sets(motion, rises, sits)
    if not (full := [each for each in sets if len(each) >= STANDS]):
        most = max(map(len, _from_a_chair(motion, sets, sits))) if sets else 0
        raise InputError(f"the test needs {STANDS} stands from sitting in a row, and the recording has {most}")
    trials, times = [], motion.times.tolist()
    for own in _from_a_chair(motion, full, sits):
        start, last = times[own[0][0]], own[STANDS - 1][1]
        seated = next((times[end] - start for _, end in sits if end > last), None)
        each = tuple(times[end] - times[begin] for begin, end in own)
        trials.append(SitToStand(start, times[last], times[last] - start, seated, len(own), each))
    return trials


def chair_stands(motion: Motion, asked: bool) -> list[ChairStand]:
    """Each trial of the 30-second chair stand. Unless it is `asked` for, the person has to keep going to the end."""
    rises, sits = _transfers(motion)
    sets, trials, times = _sets(motion, rises, sits), list[ChairStand](), motion.times
    for own, following in zip(sets, [*sets[1:], None], strict=False):
        start, end = float(times[own[0][0]]), float(times[own[0][0]]) + CHAIR_STAND_SECONDS
        practice = len(own) < 3 and following is not None and len(following) > len(own)
        if practice or (trials and start < trials[-1].end) or times[-1] < end - 1:
            continue
        stands = [rise for rise in rises if rise >= own[0] and times[_halfway(motion, rise)] <= end]
        left, cycle = end - times[stands[-1][1]], CHAIR_STAND_SECONDS / len(stands)
        if (asked or (left < 1.5 * cycle and len(stands) > STANDS)) and _from_a_chair(motion, [stands], sits):
            trials.append(ChairStand(start, end, CHAIR_STAND_SECONDS, len(stands)))
    if not trials:
        raise InputError(
            f"the test needs {CHAIR_STAND_SECONDS:g} s of standing up and sitting down, and none was found"
        )
    return trials


def _halfway(motion: Motion, rise: Transfer) -> int:
    slope = thigh_slope(motion.whole_pose[rise[0] : rise[1] + 1])
    return rise[0] + int(np.argmax(slope <= (slope[0] + slope[-1]) / 2))


def _sets(motion: Motion, rises: list[Transfer], sits: list[Transfer]) -> list[list[Transfer]]:
    """The rises in runs, parted where the person rests for longer than a stand takes them. Practice is thus apart."""
    times, rests = motion.times, []
    for rise, following in pairwise(rises):
        sit = next(sit for sit in sits if sit[1] > rise[1])
        rests.append(max(times[sit[0]] - times[rise[1]], times[following[0]] - times[sit[1]]))
    pause = max(_PAUSE, 2 * float(np.median([times[end] - times[start] for start, end in rises] or [0])))
    # A test that falls apart at the shortest pauses is one in which the patient had to rest.
    for longest in [pause, *sorted(rest for rest in rests if pause < rest <= _LONGEST_REST)]:
        cuts = [0, *(place + 1 for place, rest in enumerate(rests) if rest > longest), len(rises)]
        if np.diff(cuts).max() >= STANDS:
            break
    return [rises[first:after] for first, after in pairwise(cuts) if after > first]


def _from_a_chair(motion: Motion, sets: list[list[Transfer]], sits: list[Transfer]) -> list[list[Transfer]]:
    behind, seated = weight_behind_feet(motion.whole_pose), []
    for own in sets:
        dips = any(start < own[0][0] < end + _SETTLING * RATE for start, end in sits)
        weight = finite_median(np.array([np.fmax.reduce(behind[max(a - RATE // 2, 0) : b]) for a, b in own]))
        seated += [] if dips or weight < _ON_A_CHAIR else [own]
    if not seated:
        raise InputError("the person goes down and up without sitting, as squats do; start the test seated")
    return seated


def up_and_gos(motion: Motion) -> list[UpAndGo]:
    """Each trial of Timed Up and Go; `InputError` says why there is none."""
    rises, sits = _transfers(motion)
    trips = [(rise, sit) for rise in rises if (sit := next((sit for sit in sits if sit[0] >= rise[1]), None))]
    if not trips:
        raise InputError("the test needs a stand from sitting and a return to sitting, and none was found")
    if np.isnan(motion.angles[:, HEADING]).all():
        raise InputError("the turns of the test cannot be seen in 2D points; give --height to fit a body to them")
    heading = smooth(interpolate_gaps(motion.angles[:, HEADING], motion.times), 0.1 * RATE)
    if not (trials := [trial for rise, sit in trips if (trial := _up_and_go(motion, heading, rise, sit))]):
        raise InputError("the test needs two half turns between standing up and sitting, and none was found")
    return trials


def _up_and_go(motion: Motion, heading: Array, rise: Transfer, sit: Transfer) -> UpAndGo | None:
    # How far the person faces away from where they set out, whichever way they turn.
    away = np.abs((heading - np.median(heading[rise[0] : rise[1] + 1]) + 180) % 360 - 180)
    back = runs(away[rise[1] : sit[1]] > 90) + rise[1]
    if not len(back) or away[rise[1] : sit[1]].max() < _LEAST_TURN or sit[0] - rise[1] < 1.5 * RATE:
        return None
    first, last = back[np.argmax(np.diff(back))].tolist()
    middle = (first + last) // 2
    turn, second = _extent(away, rise[1], first, middle), _extent(-away, middle, min(last, sit[1]), sit[1])
    # Many people start to sit while they still turn.
    marks = np.minimum(np.maximum.accumulate([*rise, *turn, second[0], sit[0], sit[1]]), sit[1])
    times = motion.times[marks].tolist()
    phases = (Phase(a, b, b - a, name) for name, (a, b) in zip(PHASES, pairwise(times), strict=True))
    hips, distance = Segments(motion.positions, motion.sequence.layout).point("hip"), None
    travels = motion.sequence.metric and not motion.sequence.centred
    if hips is not None and travels and np.isfinite(hips[marks[2] : marks[3] + 1]).all():
        distance = float(np.nanmax(lengths((hips[marks[0] : marks[-1]] - finite_median(hips[slice(*rise)]))[:, ::2])))
    return UpAndGo(times[0], times[-1], times[-1] - times[0], tuple(phases), distance)


def _transfers(motion: Motion) -> tuple[list[Transfer], list[Transfer]]:
    """Each rise, and each sitting down."""
    thighs = motion.whole_pose[:, THIGHS]
    if np.isnan(thighs).all() or motion.view == "front":
        raise InputError("the test needs the hips and knees, in 3D or seen from the side")
    if motion.lying:
        raise InputError("the person is lying down")
    slope = smooth(thigh_slope(motion.whole_pose), 1.5)
    lean = smooth(or_zero(interpolate_gaps(motion.angles[:, ANGLES.index("trunk_flexion")], motion.times)), 1.5)
    known = np.flatnonzero((slope > _SEATED) | (slope < _STANDING))
    changes = np.flatnonzero(np.diff(slope[known] > _SEATED))
    middles = [0, *((known[changes] + known[changes + 1]) // 2).tolist(), len(slope) - 1]
    rises: list[Transfer] = []
    sits: list[Transfer] = []
    for before, middle, after in zip(middles, middles[1:], middles[2:], strict=False):
        rising = slope[before:middle].max(initial=0) > _SEATED
        start, end = _extent(-slope if rising else slope, before, middle, after)
        if rising:
            rises.append((_lean_start(lean, before, start) if not sits or start - sits[-1][1] > RATE else start, end))
        else:
            sits.append((start, end))
    return rises, sits


def _extent(signal: Array, before: int, middle: int, after: int) -> tuple[int, int]:
    """Where a rise of the signal through `middle` starts and ends, looking no further than its neighbours."""
    low, high = np.percentile(signal[before : middle + 1], 15), np.percentile(signal[middle : after + 1], 85)
    foot = _FOOT * (high - low)
    start = before + np.flatnonzero(signal[before : middle + 1] <= low + foot)[-1]
    end = middle + np.flatnonzero(signal[middle : after + 1] >= high - foot)[0]
    # A smooth movement spends about a fifth of its time in each of those two feet.
    margin = round(0.25 * (end - start))
    return int(max(start - margin, before)), int(min(end + margin, after))


def _lean_start(lean: Array, before: int, start: int) -> int:
    """Rising from rest begins with the trunk leaning forward, before the thighs move."""
    first = max(before, start - 2 * RATE)
    upright = np.flatnonzero(lean[first : start + 1] <= np.percentile(lean[first : start + 1], 20) + 4)
    return int(first + upright[-1])
