"""Several walks as one visit, and the change between two visits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from body4d.gait.curves import PEAKS
from body4d.gait.measures import PER_STRIDE
from body4d.gait.results import Estimate, GaitAnalysis
from sensors.anatomy.joints import SIDES
from sensors.core.errors import InputError

# The ratio of two heights beyond which trackers' errors do not explain the difference.
OTHER_HEIGHT = 1.15


@dataclass(frozen=True)
class Change:
    """One measure at two visits.

    Attributes:
        measure: its name in `MEASURES` or in `PEAKS`.
        before: its value at the first visit, in its own unit.
        after: its value at the second.
        margin: the smallest change that these two recordings can detect, with 95% confidence.
        side: `left` or `right`, or None for both sides together.
    """

    measure: str
    before: float
    after: float
    margin: float
    side: str | None = None

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def clear(self) -> bool:
        """Whether the difference is more than the scatter between strides and the sources' errors would explain."""
        return abs(self.difference) > self.margin


def pool(analyses: Sequence[GaitAnalysis]) -> GaitAnalysis:
    """Summarise the strides of several walks by one person together.

    Args:
        analyses: what `analyse_gait` returned for each walk.

    Returns:
        One analysis. Times stay on each recording's own clock.
    """
    if not analyses:
        raise InputError("there is no walk to pool")
    counted = [analysis for analysis in analyses if analysis.used] or analyses
    strides = [stride for each in analyses for stride in each.strides]
    notes = [note for each in analyses for note in each.notes]
    if len(sensors := dict.fromkeys(analysis.sensor for analysis in counted)) > 1:
        strides = [replace(stride, curves={}) for stride in strides]
        notes.append("the walks are from different kinds of sensor, whose angles differ, so no curves were pooled")
    heights = [analysis.height for analysis in counted]
    if max(heights) > OTHER_HEIGHT * min(heights):
        notes.append(f"the walkers are from {min(heights):.2f} to {max(heights):.2f} m tall, so may not be one person")
    return replace(
        counted[0],
        source=", ".join(analysis.source for analysis in analyses if analysis.source) or None,
        events=[event for analysis in analyses for event in analysis.events],
        strides=strides,
        mode=" and ".join(dict.fromkeys(analysis.mode for analysis in analyses)),
        unavailable={name: why for analysis in counted for name, why in analysis.unavailable.items()},
        rough={name: why for analysis in counted for name, why in analysis.rough.items()},
        divergences=[value for analysis in analyses for value in analysis.divergences],
        notes=tuple(dict.fromkeys(notes)),
        sensor=" and ".join(sensors),
        height=float(np.median(heights)),
        event_checks=[check for analysis in analyses for check in analysis.event_checks],
    )


def compare_visits(before: GaitAnalysis, after: GaitAnalysis) -> list[Change]:
    """Compare two visits of one person.

    Args:
        before: the analysis of the earlier visit.
        after: that of the later one.

    Returns:
        The change in each measure that both have. Across sensors, variabilities and the divergence are left out.
    """
    changes = _changes(before.estimates_of(), after.estimates_of())
    noisy = () if before.sensor == after.sensor else ("_cv", "divergence")
    return [change for change in changes if not change.measure.endswith(noisy)]


def compare_sides(before: GaitAnalysis, after: GaitAnalysis) -> list[Change]:
    """Compare each leg's measures and joint angles at two visits.

    Args:
        before: the analysis of the earlier visit.
        after: that of the later one.

    Returns:
        The changes of the left leg, and then of the right. Each kind of sensor has its own zero for an angle, so
        angles are compared only within one kind.
    """
    changes = []
    for side in SIDES:
        changes += [
            c for c in _changes(before.estimates_of(side), after.estimates_of(side), side) if c.measure in PER_STRIDE
        ]
        if before.sensor == after.sensor:
            # Without the tilt of the pelvis, hip flexion is measured from the trunk.
            alike = ("pelvic_tilt" in before.absent_curves) == ("pelvic_tilt" in after.absent_curves)
            peaks = _changes(before.peaks(side), after.peaks(side), side)
            changes += [change for change in peaks if alike or PEAKS[change.measure].curve != "hip_flexion"]
    return changes


def _changes(before: Mapping[str, Estimate], after: Mapping[str, Estimate], side: str | None = None) -> list[Change]:
    return [
        Change(name, old.value, new.value, float(np.hypot(old.high - old.low, new.high - new.low) / 2), side)
        for name, old in before.items()
        if (new := after.get(name))
    ]
