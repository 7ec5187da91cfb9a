"""The Short Physical Performance Battery."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from body4d.rehab.mobility.measures import Mobility
from body4d.rehab.mobility.trials import Stance

# The seconds from which each point is lost.
_WALK_SECONDS = (4.82, 6.21, 8.71)
_CHAIR_SECONDS = (11.2, 13.7, 16.7, 60)
# The points for holding a stance so many seconds. The stances are tried in turn, so a harder one implies the easier.
_BALANCE_POINTS = (("tandem", 10, 4), ("tandem", 3, 3), ("semi_tandem", 10, 2), ("side_by_side", 10, 1))


@dataclass(frozen=True)
class PhysicalPerformance:
    """The score of the Short Physical Performance Battery.

    Attributes:
        total: from 0 to 12, or None unless all three parts were recorded.
        balance: from 0 to 4, for standing with the feet side by side, in semi-tandem and in tandem.
        gait: from 1 to 4, for the faster walk of four metres.
        chair: from 0 to 4, for five stands from a chair.
        absent: the reason for each part that is None.
    """

    total: int | None
    balance: int | None
    gait: int | None
    chair: int | None
    absent: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def physical_performance(results: Iterable[Mobility]) -> PhysicalPerformance:
    """Score the Short Physical Performance Battery from the recordings of one person's tests.

    Args:
        results: what `measure_mobility` found in each recording. One recording may hold several parts.

    Returns:
        The points of each part, and their total. A part that was not recorded is absent, and never taken for 0.

    References:
        Guralnik et al. (1994), Journal of Gerontology 49(2), M85-M94.
    """
    results = list(results)
    stances, walks, chairs = (
        [trial for result in results for trial in result.trials.get(test, ())]
        for test in ("balance", "gait_speed", "sit_to_stand")
    )
    parts: dict[str, Any] = dict.fromkeys(("balance", "gait", "chair"))
    reasons = {"gait": "no straight walk was recorded", "chair": "no five-times sit-to-stand was recorded"}
    parts["balance"], reasons["balance"] = _balance_points(stances)
    if walks:
        parts["gait"] = 4 - int(np.digitize(min(each.seconds_4m or 4 / each.speed for each in walks), _WALK_SECONDS))
    if chairs:
        parts["chair"] = 4 - int(np.digitize(chairs[-1].seconds, _CHAIR_SECONDS))
    absent = {name: reasons[name] for name, points in parts.items() if points is None}
    return PhysicalPerformance(None if absent else sum(parts.values()), **parts, absent=absent)


def _balance_points(stances: Sequence[Stance]) -> tuple[int | None, str]:
    """The points, or None and the reason. A stance fails only if a foot is seen to move."""

    def points(name: str, seconds: float) -> int:
        return max((p for stance, least, p in _BALANCE_POINTS if stance == name and seconds >= least), default=0)

    earned = max((points(each.stance, each.seconds) for each in stances), default=0)
    if cut := next((each for each in stances if not each.ended and points(each.stance, np.inf) > earned), None):
        return None, f"the recording stops {cut.seconds:.1f} s into the {cut.stance.replace('_', '-')} stance"
    if not earned and not any(each.stance == "side_by_side" for each in stances):
        return None, "no stance with the feet side by side was recorded"
    return earned, ""
