"""What a motion laboratory recorded beside the joints: skin markers, gait events and facts about the person."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array

_KINDS = {
    "strike": r"(foot|heel) ?(strike|contact)|initial ?contact|m?fs|hs|ic|sc",
    "off": r"(foot|toe) ?off|m?fo|to|ec",
}
# Plug-in Gait's measurements, each with the values that a person can have, in millimetres and radians.
_RANGES = {
    "LegLength": (200, 1400),
    "KneeWidth": (30, 250),
    "AnkleWidth": (20, 150),
    "AsisTrocanterDistance": (10, 200),
    **dict.fromkeys(("ThighRotation", "ShankRotation", "AnkleAbAdd", "StaticPlantFlex", "StaticRotOff"), (-1.5, 1.5)),
}
MEASUREMENTS = {side + name: limits for side in "LR" for name, limits in _RANGES.items()}


@dataclass(frozen=True)
class GaitEvent:
    """A foot meets the ground or leaves it.

    Attributes:
        kind: `strike` or `off`.
        side: `left` or `right`.
        time: seconds on the recording's clock.
    """

    kind: str
    side: str
    time: float


def gait_event(time: float, label: str, context: str) -> GaitEvent | None:
    """The strike or toe-off that words such as `Foot Strike` and `Left`, or `LHS` alone, name."""
    text = re.sub(r"[\W_]+", " ", f"{context} {label}".lower()).strip()
    for side in SIDES:
        for kind, names in _KINDS.items():
            if re.fullmatch(f"({side}|{side[0]}) ?({kind}|{names})", text):
                return GaitEvent(kind, side, time)
    return None


def possible_measurements(values: Mapping[str, float]) -> dict[str, float]:
    """Those of `MEASUREMENTS`, in any letter case and spacing, whose values a person can have."""
    given = {name.lower().replace(" ", ""): value for name, value in values.items()}
    found = ((name, given.get(name.lower(), np.nan), limits) for name, limits in MEASUREMENTS.items())
    return {name: value for name, value, (least, most) in found if least <= value <= most}


@dataclass(frozen=True, eq=False, repr=False)
class Laboratory:
    """The rest of a laboratory's file. It keeps its own clock, so picking frames of a sequence leaves it whole.

    Attributes:
        labels: the names of the markers, as the file spells them.
        times: (frames,) seconds.
        markers: (frames, markers, 3) in the units and on the axes of the sequence; NaN where hidden.
        events: the events that the file stores.
        plate_events: the events that its force plates show.
        measurements: the subject's measurements under Plug-in Gait's names, in millimetres and radians.
        subject: the subject's name or code, where the file has one.
        objects: the (frames, 3) path of each prop or rigid body, such as a cup, by its name.
    """

    labels: tuple[str, ...]
    times: Array
    markers: Array
    events: tuple[GaitEvent, ...] = ()
    plate_events: tuple[GaitEvent, ...] = ()
    measurements: Mapping[str, float] = field(default_factory=dict)
    subject: str | None = None
    objects: Mapping[str, Array] = field(default_factory=dict)

    def markers_at(self, times: Array) -> Array:
        """(times, markers, 3): the markers between their two nearest frames; NaN outside the recording."""
        frames = np.interp(times, self.times, np.arange(len(self.times)))
        before = np.floor(frames + 1e-6).astype(int)
        markers, share = self.markers[before].astype(float), frames - before
        between = share > 1e-6
        markers[between] += share[between, None, None] * (self.markers[before[between] + 1] - markers[between])
        markers[(times < self.times[0] - 1e-6) | (times > self.times[-1] + 1e-6)] = np.nan
        return markers
