"""The clinical analysis of a walk."""

from datetime import date
from pathlib import Path

import numpy as np

from body4d.gait.curves import CURVES, stride_curves
from body4d.gait.events.fitted import detected_steps, fitted_walk, has_true_scale, sensor_of
from body4d.gait.events.recorded import DETECTED, EventSource, check_events, completed, recorded_events, steps_of
from body4d.gait.events.steps import events_of
from body4d.gait.ground import OVERGROUND, TREADMILL, Ground
from body4d.gait.intervals import LASTING_IN_3D, LASTING_IN_PICTURES, noise_of
from body4d.gait.measures import LENGTHS, Stride, local_divergence, measure
from body4d.gait.norms.reference import VIDEO, GaitReference
from body4d.gait.results import GaitAnalysis
from body4d.gait.strides import StrideInterval, find_stride_intervals
from body4d.gait.visits import OTHER_HEIGHT
from body4d.gait.walk import Walk
from body4d.skeleton.cleaning import describe_gaps
from sensors._runtime.threads import one_blas_thread
from sensors.anatomy.joints import SIDES
from sensors.anatomy.laboratory import GaitEvent
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.errors import InputError, error_context
from sensors.motion import ESTIMATED_SIZE
from sensors.motion.angles import joint_angles
from sensors.motion.size import check_height, height_of

MODES = ("auto", OVERGROUND, TREADMILL)
# The relative error of lengths: as measured, as scaled by a height, and as taken for an average adult's.
_TRUE_SCALE, _SCALED, _AVERAGE_ADULT = 0.015, 0.04, 0.07
# Within 45 degrees of the line of sight, more of a step lies in depth than across the picture.
_HEAD_ON = 0.5
_OF_THE_ARMS_AND_FACE = "shoulder elbow wrist hand thumb index pinky finger eye ear mouth nose head".split()


@one_blas_thread()
def analyse_gait(
    sequence: SkeletonSequence,
    height: float | None = None,
    mode: str = "auto",
    *,
    static: SkeletonSequence | None = None,
    events: EventSource = DETECTED,
    reference: GaitReference | None = None,
) -> GaitAnalysis:
    """Find the events, strides, measures and joint curves of a walk or a run, each with its interval.

    Args:
        sequence: a skeleton with hips and feet. Without them, `MissingJointsError` names what it lacks.
        height: the person's height in metres, which scales a recording that has no true scale.
        mode: `overground` or `treadmill`. By default, whichever the standing foot shows.
        static: a standing trial of the same markers, to calibrate the angles with.
        events: `detected` from the motion; those stored in the `file`; those of its force `plates`; the path of a
            table with the columns `time`, `side` and `kind`; or a list of `GaitEvent`.
        reference: what `build_reference` made of healthy controls. By default, the published ranges.

    Returns:
        The analysis. Its `summary` has each measure, such as `speed` in m/s and `cadence` in steps a minute.

    Example:
        >>> from sensors.simulation import simulate_walk
        >>> 0.5 < analyse_gait(simulate_walk()).summary["speed"] < 2
        True
    """
    check_settings(height, mode)
    with error_context(getattr(sequence, "source", None)):
        walk = fitted_walk(sequence, height)
        fitted, sensor = walk.sequence, sensor_of(sequence)
        if reference and reference.sensor not in (None, sensor):
            raise InputError(
                f"was recorded with {sensor} and the reference with {reference.sensor}, whose angles differ; "
                "give a reference of the same kind, or none"
            )
        source, recorded = recorded_events(sequence, events)
        angles = joint_angles(fitted, static)
    timed, steps = detected_steps(walk, sequence)
    used = detected = events_of(walk, steps)
    if source != DETECTED:
        steps = steps_of(walk, used := completed(source, recorded[source], detected))
    intervals, ground = find_stride_intervals(walk, steps), Ground(walk, steps, mode.lower(), timed)
    scale, rough = _scale(sequence, fitted, height)
    strides, lasting = [], LASTING_IN_PICTURES if sensor == VIDEO else LASTING_IN_3D
    for interval in intervals:
        side, (start, off, end) = SIDES[interval.side], map(walk.time_at, (interval.start, interval.off, interval.end))
        if interval.left_out:
            strides.append(Stride(side, start, off, end, interval.left_out))
            continue
        curves, errors = stride_curves(angles, side, start, end)
        noise = noise_of(walk, interval.start, interval.end, scale, lasting)
        strides.append(Stride(side, start, off, end, None, measure(interval, walk, ground), curves, errors, noise))
    unavailable = {name: why for name in CURVES if (why := angles.absent.get(name, angles.absent.get(f"left_{name}")))}
    if not fitted.metric:
        why = "the recording has no true scale, and no knees to estimate one from"
        unavailable |= dict.fromkeys((*LENGTHS, "step_length_asymmetry", "stride_length_cv", "step_length_cv"), why)
    elif _is_filmed_head_on(sequence, walk, [interval for interval in intervals if not interval.left_out]):
        why = "the walk is towards the camera or away from it, so one video cannot tell; film from the side"
        unavailable |= dict.fromkeys(("step_length_asymmetry", "step_length_cv"), why)
    if sequence.dimensions == 2:
        unavailable["step_width"] = "points in one picture do not show it"
    if fitted.centred:
        unavailable |= dict.fromkeys(("step_width", "divergence"), "the hips are pinned, which hides their sway")
    legs = fitted.select(joint for joint in fitted.joints if not any(part in joint for part in _OF_THE_ARMS_AND_FACE))
    notes = [note for note in (*fitted.notes, *describe_gaps(legs)) if note != ESTIMATED_SIZE]
    own_height = height_of(fitted) or walk.leg / 0.5
    if height and not rough:
        notes.append("the height did not scale the recording, which has a true scale")
        if not 1 / OTHER_HEIGHT < height / own_height < OTHER_HEIGHT:
            notes.append(f"the legs and trunk suggest {own_height:.2f} m; typical ranges are for the height given")
    return GaitAnalysis(
        source=sequence.source,
        events=used,
        strides=strides,
        mode=ground.mode,
        unavailable=unavailable,
        rough=dict.fromkeys(LENGTHS, rough) if rough else {},
        divergences=local_divergence(walk, intervals),
        notes=tuple(dict.fromkeys(notes)),
        sensor=sensor,
        height=height or own_height,
        controls=reference,
        event_source=source,
        event_checks=check_events(recorded, detected),
        track=sequence.track,
        person=sequence.laboratory.subject if sequence.laboratory else None,
        date=_date(sequence.source),
        stills=_stills(fitted, strides),
    )


def find_events(sequence: SkeletonSequence) -> list[GaitEvent]:
    """Find the foot strikes and toe-offs of a walk, from its motion alone.

    Args:
        sequence: a skeleton.

    Returns:
        The events of both feet in order of time; none if nobody walks.
    """
    walk = fitted_walk(sequence)
    return events_of(*detected_steps(walk, sequence))


def check_settings(height: float | None, mode: str) -> None:
    if mode.lower() not in MODES:
        raise InputError(f"unknown mode {mode!r}; choose from {', '.join(MODES)}")
    check_height(height)


def _scale(sequence: SkeletonSequence, fitted: SkeletonSequence, height: float | None) -> tuple[float, str | None]:
    """The relative error of lengths, and what they rest on if they are estimates."""
    if has_true_scale(sequence):
        return _TRUE_SCALE, None
    if ESTIMATED_SIZE in fitted.notes:
        return _AVERAGE_ADULT, "for an adult of average height; give --height for the true scale"
    if height or sequence.filmed:
        return _SCALED, "from the height that was given"
    return _AVERAGE_ADULT, "at the size that the tracker guessed; give --height for the true scale"


def _is_filmed_head_on(sequence: SkeletonSequence, walk: Walk, steady: list[StrideInterval]) -> bool:
    """Whether the steps lie along the line of sight of one colour camera, which only guesses at depth."""
    if not steady:
        return False
    if walk.sequence.viewpoints is not None:
        return bool(np.mean([walk.head_on(interval.start, interval.end) for interval in steady]) > _HEAD_ON)
    # A table of joints does not name its source. Pose estimators for video mostly stop at the ankles, where depth
    # cameras and motion capture give feet, and they put the camera at the origin, looking along z.
    estimated = walk.parts == ("ankle",) and np.abs(walk.hips[:, 2]).min() > walk.leg
    pictured = sequence.dimensions == 2 or (sequence.centred and sensor_of(sequence) == VIDEO)
    middles = [round((interval.start + interval.end) / 2) for interval in steady]
    return bool((pictured or estimated) and np.mean(walk.forward[middles, 2] ** 2) > _HEAD_ON)


def _date(source: str | None) -> str | None:
    if source is None or not Path(source).is_file():
        return None
    return f"{date.fromtimestamp(Path(source).stat().st_mtime)} (the date of the file)"


def _stills(fitted: SkeletonSequence, strides: list[Stride]) -> list[tuple[str, SkeletonSequence]]:
    """The frames at the four events of the middle steady stride."""
    steady = [stride for stride in strides if not stride.left_out]
    if fitted.pixels is None or fitted.camera is None or not steady:
        return []
    stride = steady[len(steady) // 2]
    other = SIDES[1 - SIDES.index(stride.side)]
    crossing = next((each for each in strides if each.side == other and stride.start < each.end < stride.end), None)
    moments = {stride.start: f"{stride.side} strike", stride.off: f"{stride.side} toe-off"}
    moments[stride.end - stride.measures["step_time"]] = f"{other} strike"
    if crossing:
        moments[crossing.off] = f"{other} toe-off"
    alone = fitted.replace(others=())
    return [
        (f"{moments[time].capitalize()}, {time:.2f} s", alone[int(np.abs(fitted.times - time).argmin())])
        for time in sorted(moments)
    ]
