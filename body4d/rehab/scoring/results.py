"""What scoring gives back. `to_dict` is what `--json` prints."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from body4d.rehab.scoring.alignment import Curves
from body4d.rehab.scoring.limits import score_of, severity_of
from sensors.anatomy.joints import SIDES, unsided
from sensors.core.reporting import Reportable
from sensors.motion.notes import ESTIMATED_SIZE

MOST_FAULTS = 3
_Z = 1.96


@dataclass(frozen=True)
class Fault:
    """One thing to correct.

    Attributes:
        text: the advice, in plain words.
        kind: `range`, `posture`, `compensation`, `coordination`, `symmetry`, `smoothness` or `tempo`.
        joint, angle: such as `left_knee` and `left_knee_flexion`; None for tempo.
        phase: `start`, `out`, `turn`, `back` or `throughout`.
        time: when it shows most, in seconds.
        degrees: the angle less the references' there; None for tempo.
        severity: the deviation divided by its limit.
    """

    text: str
    kind: str
    joint: str | None
    angle: str | None
    phase: str
    time: float
    degrees: float | None
    severity: float


@dataclass(frozen=True)
class Repetition:
    """One out and back. Times are seconds on the recording's clock.

    Attributes:
        exercise: the name of the exercise.
        side: the working side; None where both work alike.
        start: the time at which it begins, in seconds on the recording's clock.
        turn: the time of its turning point, in seconds.
        end: the time at which it ends, in seconds.
        reach: how far it went, as a share of the references' movement.
        counted: False for one that went little more than half as far as this person's others.
        score: 0 to 100, or None with a `reason`.
        reason: why it has no score.
        faults: the largest first; none for a good repetition.
        angle: the angle by which the exercise is measured.
        range: the degrees that it moves; the mean of the two sides where both work.
        seconds: how long the movement takes, without the rest around it; None where the recording has no clock.
        symmetry: where both sides work, the smaller range over the larger.
        spread: the standard deviation of the logarithm of its severity, had other people been the references.
        curves: its angles on the references' steps, `mirrored` if it was done on their other side.
        mirrored: whether it was done on the other side than the references.
    """

    exercise: str
    side: str | None
    start: float
    turn: float
    end: float
    reach: float
    counted: bool = True
    score: float | None = None
    reason: str | None = None
    faults: tuple[Fault, ...] = ()
    angle: str | None = None
    range: float | None = None
    seconds: float | None = None
    symmetry: float | None = None
    spread: float = field(default=0.0, repr=False)
    curves: Curves | None = field(default=None, repr=False, compare=False)
    mirrored: bool = field(default=False, repr=False)

    @property
    def feedback(self) -> list[str]:
        return [fault.text for fault in self.faults]

    def to_dict(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return plain | {"feedback": self.feedback, "faults": [asdict(fault) for fault in self.faults]}


@dataclass(frozen=True)
class Assessment(Reportable):
    """The result of scoring one recording.

    Its `report` takes the `scorer` and the `recording`, and then also draws the curves and plays the movement.

    Attributes:
        score: from 0 to 100, or None if it cannot be scored or there was no reference.
        reason: why it cannot be scored.
        attempts: the repetitions and the partial ones, in order. The score is their mean.
        notes: what a user should know about the result.
        track: the person whom it is about.
        others: the results of other people in view who did the exercise too.
    """

    _reporter = "body4d.reports.rehab.page"

    score: float | None = None
    reason: str | None = None
    attempts: tuple[Repetition, ...] = ()
    notes: tuple[str, ...] = ()
    track: int = 0
    others: tuple["Assessment", ...] = ()

    @classmethod
    def of(cls, attempts: Sequence[Repetition], reason: str | None = None) -> Self:
        """From repetitions; `reason` says why there are none."""
        scores = [attempt.score for attempt in attempts if attempt.score is not None]
        if not scores:
            return cls(None, attempts[0].reason if attempts else reason, tuple(attempts))
        return cls(float(np.mean(scores)), None, tuple(attempts))

    @property
    def repetitions(self) -> list[Repetition]:
        return [attempt for attempt in self.attempts if attempt.counted]

    @property
    def count(self) -> int:
        return len(self.repetitions)

    @property
    def exercise(self) -> str | None:
        """The exercise of most repetitions."""
        names = [attempt.exercise for attempt in self.attempts]
        return max(dict.fromkeys(names), key=names.count, default=None)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of the score, over the choice of reference people and from one repetition to the next."""
        if self.score is None:
            return None
        scored = [(attempt.score, attempt.spread) for attempt in self.attempts if attempt.score is not None]
        chance = np.std([score for score, _ in scored], ddof=1) / np.sqrt(len(scored)) if len(scored) > 1 else 0
        low, high = (
            np.mean([score_of(severity_of(score) * np.exp(z * spread)) for score, spread in scored]) - self.score
            for z in (_Z, -_Z)
        )
        below, above = np.hypot([low, high], _Z * chance).tolist()
        return max(self.score - below, 0.0), min(self.score + above, 100.0)

    @property
    def angle(self) -> str | None:
        """The angle by which the exercise is measured, with its side if only one side worked."""
        names = {each.angle for each in self._own if each.angle}
        return names.pop() if len(names) == 1 else next(map(unsided, names), None)

    @property
    def range(self) -> float | None:
        """The median degrees of a repetition."""
        return _median(each.range for each in self._own)

    @property
    def seconds(self) -> float | None:
        """The median time of a repetition."""
        return _median(each.seconds for each in self._own)

    @property
    def symmetry(self) -> float | None:
        """The range of the weaker side over that of the stronger, whether they work together or in turn."""
        left, right = (_median(each.range for each in self._own if each.side == side) for side in SIDES)
        return min(left, right) / max(left, right) if left and right else _median(each.symmetry for each in self._own)

    @property
    def _own(self) -> list[Repetition]:
        exercise = self.exercise
        return [each for each in self.repetitions if each.exercise == exercise]

    @property
    def faults(self) -> list[Fault]:
        """A typical case of each fault that is in a third of the repetitions or more, the largest in sum first."""
        cases = defaultdict(list)
        for attempt in self.attempts:
            for fault in attempt.faults:
                cases[fault.joint].append(fault)
        common = [group for group in cases.values() if 3 * len(group) >= len(self.attempts)]
        common.sort(key=lambda group: -sum(map(_size, group)))
        return [sorted(group, key=_size)[len(group) // 2] for group in common[:MOST_FAULTS]]

    @property
    def feedback(self) -> list[str]:
        return [fault.text for fault in self.faults]

    def noting(self, *notes: str) -> Self:
        """With more notes. An exercise is judged by its angles, so the body's size is not worth one."""
        return replace(
            self, notes=tuple(note for note in dict.fromkeys([*self.notes, *notes]) if note != ESTIMATED_SIZE)
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "reason": self.reason,
            "exercise": self.exercise,
            "count": self.count,
            **{name: getattr(self, name) for name in ("interval", "angle", "range", "seconds", "symmetry")},
            "feedback": self.feedback,
            "repetitions": [each.to_dict() for each in self.repetitions],
            "partial": [each.to_dict() for each in self.attempts if not each.counted],
            "notes": list(self.notes),
            "track": self.track,
            "tracks": [other.to_dict() for other in self.others],
        }


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def _size(fault: Fault) -> float:
    return abs(fault.degrees or 0)
