"""What all sequences share: a clock, and frames that can be picked and joined."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from sensors.core.arrays import Array, frozen, handed_over
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

# Seconds. Rates and speeds would overflow on times far outside these.
_INSTANT, _LATEST = 1e-15, 1e30
_UNCHECKED = {"source", "notes", "others", "track"}


@dataclass(frozen=True, eq=False, repr=False)
class LazyFrames:
    """Frames that are read when asked for: frame i is `readers[i](keys[i])`. Picking and joining read nothing."""

    readers: Array
    keys: Array

    @classmethod
    def read_by(cls, reader: Callable[[int], Any], count: int) -> Self:
        readers = np.empty(count, dtype=object)
        readers.fill(reader)
        return cls(readers, np.arange(count))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.readers for part in parts]), np.concatenate([part.keys for part in parts]))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, frames: slice | Array) -> Self:
        return type(self)(self.readers[frames], self.keys[frames])

    def read(self, frame: int) -> Any:
        return self.readers[frame](int(self.keys[frame]))


@dataclass(frozen=True, init=False, repr=False, eq=False)
class TimeSequence(Reportable):
    """An immutable run of timed frames. An index, slice or mask gives a sequence of the same type.

    Attributes:
        times: seconds on the recording's own clock, never decreasing.
        timed: False where the file had no clock, so that a frame rate was assumed.
        metric: whether lengths are in metres.
        track: which person this is in a recording of several.
        source: the file it came from, named in errors.
        notes: what a user should know about how it was read.
        others: the other people in the same recording. Picking frames leaves them whole.
    """

    _reporter = "body4d.reports.recording"

    times: Array
    timed: bool
    metric: bool
    track: int
    source: str | None
    notes: tuple[str, ...]
    others: tuple[Self, ...]

    # The attributes with an entry for each frame, and those in which parts must agree to be joined.
    _per_frame: ClassVar[tuple[str, ...]]
    _alike: ClassVar[tuple[str, ...]]

    @property
    def kind(self) -> str:
        """`skeleton`, `depth`, `surface` (meshes or clouds) or `face` (landmarks alone)."""
        raise NotImplementedError

    def _faults(self) -> list[str]:
        raise NotImplementedError

    def _set(self, **fields: Any) -> None:
        for name in self._per_frame:
            if not isinstance(fields.get(name), LazyFrames | None):
                fields[name] = frozen(fields[name])
        vars(self).update(fields)
        if faults := self._faults():
            raise InputError("; ".join(faults))

    @classmethod
    def restored(cls, **fields: Any) -> Self:
        """A sequence from all of its attributes, as a file kept them. They are checked, but not converted."""
        sequence = object.__new__(cls)
        sequence._set(**fields)
        return sequence

    def replace(self, **fields: Any) -> Self:
        """A copy with other values for some attributes. Nothing is converted or guessed again."""
        if unknown := fields.keys() - vars(self).keys():
            raise TypeError(f"not attributes of a sequence: {', '.join(sorted(unknown))}")
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        if fields.keys() <= _UNCHECKED:
            vars(copy).update(fields)
        else:
            copy._set(**fields)
        return copy

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Sequences one after another, on the clock that they share. The first gives the track and source."""
        parts = list(parts)
        if not parts:
            raise InputError("there are no frames")
        first = vars(parts[0])
        for name in parts[0]._alike:
            if any((value := vars(part).get(name)) is not first[name] and value != first[name] for part in parts):
                raise InputError(f"the parts differ in their {name.replace('_', ' ')}, so they cannot be joined")
        fields = {name: _concatenated([vars(part)[name] for part in parts], name) for name in parts[0]._per_frame}
        return parts[0].replace(**fields, notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)))

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Self]:
        return (self[frame] for frame in range(len(self)))

    def __getitem__(self, frames: int | slice | Array | list[int]) -> Self:
        picked: Any = [frames] if isinstance(frames, int | np.integer) else frames
        fields = vars(self)
        return self.replace(**{name: fields[name][picked] for name in self._per_frame if fields[name] is not None})

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def rate(self) -> float | None:
        """Typical frames a second; None for a single instant."""
        if self.duration < _INSTANT:
            return None
        steps = np.diff(self.times)
        usual = np.sort(steps := steps[steps > _INSTANT / len(self)])[(len(steps) - 1) // 2]
        # Averaged, since times are often rounded to milliseconds.
        return float(1 / steps[np.abs(steps - usual) <= 0.25 * usual].mean())

    def between(self, start: float, end: float) -> Self:
        """The frames from `start` to `end` seconds on the recording's own clock, both included."""
        # Limits are typed or rounded to about a millisecond.
        inside = (self.times >= start - 1e-3) & (self.times <= end + 1e-3)
        if not inside.any():
            span = f"{self.times[0]:g} to {self.times[-1]:g} s"
            raise InputError(f"no frame lies between {start:g} and {end:g} s; the recording runs from {span}")
        return self[inside]


def frame_times(count: int, rate: float | None, times: ArrayLike | None) -> ArrayLike:
    """The given times, or those of `count` frames at `rate` a second."""
    if times is not None:
        return times
    if rate is None or not 0 < rate < np.inf:
        raise InputError("give a positive frame rate, or a time for each frame")
    return np.arange(count) / rate


def clock_faults(times: Array, count: int) -> list[str]:
    """What is wrong with `times` as the clock of `count` frames."""
    if count == 0:
        return ["there are no frames"]
    if times.shape != (count,):
        return [f"there are {times.size} times for {count} frames"]
    if not (known := np.abs(times) < _LATEST).all():
        return [f"frame {np.argmin(known) + 1} has no time"]
    if count > 1 and (backwards := np.flatnonzero(times[1:] < times[:-1])).size:
        return [backwards_at(backwards[0] + 1)]
    return []


def backwards_at(frame: int) -> str:
    return f"time runs backwards at frame {frame + 1}; keep one recording a file, in order"


def _concatenated(values: list[Any], name: str) -> Any:
    absent = sum(value is None for value in values)
    if absent == len(values):
        return None
    if absent:
        raise InputError(f"only some of the parts have {name}, so they cannot be joined")
    return LazyFrames.joined(values) if isinstance(values[0], LazyFrames) else handed_over(np.concatenate(values))
