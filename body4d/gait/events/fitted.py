"""From a recording to the walk of its fitted body, and to the steps of that walk."""

import numpy as np

from body4d.gait.events.observed import with_observed_feet
from body4d.gait.events.steps import Step, find_steps
from body4d.gait.norms.reference import MARKERS, TRACKER, VIDEO
from body4d.gait.strides import find_stride_intervals
from body4d.gait.walk import UP, Walk, foot_parts
from body4d.skeleton.cleaning import filter_by_confidence
from body4d.summaries import jitter
from sensors import motion
from sensors.anatomy.joints import both_sides
from sensors.anatomy.markers import skin_markers
from sensors.anatomy.proportions import middle
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import best_rotation, finite_median, lengths, unit
from sensors.core.errors import InputError
from sensors.motion import ESTIMATED_SIZE
from sensors.motion.angles.segments import angle_between

_LEAST_RATE = 7
_MOST_LEAN, _LEAST_TRAVEL_IN_LEGS = 60, 2
# A tracker's whole error, in times its jitter from frame to frame.
_UNFITTED_NOISE = 3


def fitted_walk(sequence: SkeletonSequence, height: float | None = None) -> Walk:
    """The walk of the fitted body. A laboratory's markers need no fitting, and time the events best as they are."""
    foot_parts(sequence)
    if not sequence.timed:
        raise InputError("has no clock, and every gait measure needs one; give the frame rate with --rate")
    if (sequence.rate or _LEAST_RATE) < _LEAST_RATE:
        raise InputError(f"{sequence.rate:.3g} frames a second cannot show a step; record at 10 or more")
    sequence = _on_its_feet(sequence)
    if sensor_of(sequence) == MARKERS:
        return Walk(sequence.replace(uncertainty=None))
    if not sequence.reconstructed and not all(knee in sequence.layout for knee in both_sides("knee")):
        # With no legs there is no body to fit, so the feet are taken as they come.
        noise = np.full(sequence.seen.shape, _UNFITTED_NOISE * (jitter(sequence.positions) or 0))
        return Walk(filter_by_confidence(sequence).replace(uncertainty=noise))
    return Walk(motion.reconstruct(sequence, None if has_true_scale(sequence) else height))


def _on_its_feet(sequence: SkeletonSequence) -> SkeletonSequence:
    """A person who travels far while lying down is walking along the wrong axis. On the spot, nothing tells."""
    hips, feet = (
        middle(sequence.positions, sequence.layout, *parts) for parts in (("hip", "pelvis"), foot_parts(sequence))
    )
    if hips is None or feet is None or sequence.dimensions == 2 or sequence.reconstructed:
        return sequence
    legs = finite_median(hips - feet)
    if not angle_between(legs, UP) > _MOST_LEAN:
        return sequence
    if lengths(np.nanmax(hips, axis=0) - np.nanmin(hips, axis=0)) < _LEAST_TRAVEL_IN_LEGS * lengths(legs):
        raise InputError("the person is not upright; if this is a walk, name the axis that points up with --up")
    turn = best_rotation(np.round(unit(legs))[None], UP[None])
    return sequence.replace(positions=sequence.positions @ turn, laboratory=None)


def detected_steps(walk: Walk, observed: SkeletonSequence) -> tuple[Walk, list[Step]]:
    """The walk of the observed feet and its steps, or those of the fit where only it shows a steady stride."""
    sharper = with_observed_feet(walk.sequence, observed) if walk.sequence.reconstructed else walk.sequence
    if sharper is not walk.sequence:
        steps = find_steps(timed := Walk(sharper))
        if not all(stride.left_out for stride in find_stride_intervals(walk, steps)):
            return timed, steps
    return walk, find_steps(walk)


def has_true_scale(sequence: SkeletonSequence) -> bool:
    measured = sequence.metric and not sequence.centred and ESTIMATED_SIZE not in sequence.notes
    return measured and not sequence.filmed


def sensor_of(sequence: SkeletonSequence) -> str:
    if has_true_scale(sequence) and skin_markers(sequence):
        return MARKERS
    pictured = sequence.dimensions == 2 or sequence.filmed or ESTIMATED_SIZE in sequence.notes
    return VIDEO if pictured or (sequence.centred and "nose" in sequence.layout) else TRACKER
