"""One person's joints over time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sensors.anatomy.conventions import guess_units, guess_up, is_centred, turn_y_up
from sensors.anatomy.handedness import HANDED_NOTES, MIRROR, guess_handed, parse_handed
from sensors.anatomy.joints import opposite
from sensors.anatomy.laboratory import Laboratory
from sensors.anatomy.layouts import Layout, as_layout
from sensors.core.arrays import Array, handed_over
from sensors.core.camera import Camera
from sensors.core.errors import InputError
from sensors.core.sequence import TimeSequence, clock_faults, frame_times
from sensors.core.units import METRES_PER_UNIT, NO_UNITS, parse_units

MAX_JOINTS = 1000
# What only the motion stage and some readers fill in.
_OPTIONAL = dict.fromkeys(("uncertainty", "pixels", "tracked", "camera", "viewpoints", "laboratory"))
_PER_JOINT = ("confidence", "uncertainty", "pixels", "tracked")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class SkeletonSequence(TimeSequence):
    """An immutable track of named joints, in metres and seconds, right-handed with y up.

    Args:
        positions: (frames, joints, 3), or (frames, joints, 2) for points in a picture. Missing is NaN; a point at
            exactly zero, which is how trackers write "lost", becomes NaN.
        joints: names in any common spelling, or the name of a layout.
        rate: frames a second. Give this or `times`.
        times: seconds, one for each frame, never decreasing.
        confidence: (frames, joints) from 0 to 1, where the tracker gives it.
        uncertainty: (frames, joints) standard deviations in metres, of each coordinate about the hips. Only a
            reconstructed sequence has them. They are large for a limb that was guessed.
        units: `m`, `cm`, `mm`, `in` or `none`. By default, whichever gives the body a human height.
        up: the axis that points up, such as `y`, `-y` or `z`. By default it is read from the body.
        handed: whether the axes are `right`- or `left`-handed. By default it is read from the body, if that has five
            frames or more and shows it clearly.
        timed: False if the frame rate was assumed because the source had no clock.
        track: which person this is in a recording of several.
        source: the file it came from, named in errors.
        notes: what a user should know about how it was read.

    Attributes:
        metric: whether the positions are in metres.
        centred: whether the hips are pinned to the origin, or over it, so that travel is unknown.
        source_units, source_up, source_handed: the conventions of the input, before conversion. The last is None where
            nothing told, and the axes were taken to be right-handed.
        pixels: (frames, joints, 2) columns and rows at which the joints were observed in a video; otherwise None.
        tracked: (frames, joints, 3) the tracker's own estimate, which a video keeps beside its fitted `positions`.
        camera: the camera that saw `pixels`. Once the sequence is reconstructed, it is placed as in the first frame.
        viewpoints: (frames, 6) that camera's rotation vector and position in each frame. Before reconstruction, only
            the rotation is known, from the background; it is NaN where the background could not be followed.
        laboratory: the skin markers, events and force-plate contacts of a laboratory's file, or None.
    """

    positions: Array
    layout: Layout
    confidence: Array | None
    centred: bool
    source_units: str
    source_up: str
    source_handed: str | None = None
    uncertainty: Array | None = None
    pixels: Array | None = None
    tracked: Array | None = None
    viewpoints: Array | None = None
    camera: Camera | None = None
    laboratory: Laboratory | None = None

    _per_frame = ("times", "positions", "confidence", "uncertainty", "pixels", "tracked", "viewpoints")
    _alike = ("layout", "metric")

    def __init__(
        self,
        positions: ArrayLike,
        joints: Layout | str | Iterable[str],
        rate: float | None = None,
        *,
        times: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
        uncertainty: ArrayLike | None = None,
        units: str | None = None,
        up: str | None = None,
        handed: str | None = None,
        timed: bool = True,
        track: int = 0,
        source: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        layout = as_layout(joints)
        points = np.array(positions, dtype=np.float64, order="C")
        times = frame_times(len(points) if points.ndim else 0, rate, times)
        # This copy is our own, so it is converted in place. An hour's positions take 50 MB.
        vars(self)["positions"] = points
        self._set(times=times, layout=layout, confidence=confidence, **_OPTIONAL | {"uncertainty": uncertainty})
        _blank_lost_points(points, layout)
        if np.isnan(points).all():
            raise InputError("no joint has a position in any frame; check that someone was in view")

        units = guess_units(points, layout) if units is None else parse_units(units)
        up, doubts = guess_up(points, layout) if up is None else (up.strip().lower().removeprefix("+"), [])
        handed, remarks = guess_handed(points, layout) if handed is None else (parse_handed(handed), [])
        points = turn_y_up(points, up)
        points *= METRES_PER_UNIT.get(units, 1.0)
        if handed == "left":
            points *= MIRROR[: points.shape[2]]
        self._set(
            positions=handed_over(points),
            metric=units != NO_UNITS,
            centred=is_centred(points, layout),
            timed=timed,
            track=track,
            source=source,
            source_units=units,
            source_up=up,
            source_handed=handed,
            notes=(*notes, *doubts, *remarks),
            others=(),
        )

    @classmethod
    def restored(cls, **fields: Any) -> Self:
        return super().restored(**_OPTIONAL | fields)

    def replace(self, **fields: Any) -> Self:
        """A copy with other values for some attributes. Positions of another shape lose the uncertainty and pixels."""
        if "positions" in fields and np.shape(fields["positions"])[:2] != self.positions.shape[:2]:
            fields = dict.fromkeys(("uncertainty", "pixels", "tracked", "viewpoints")) | fields
        return super().replace(**fields)

    def __repr__(self) -> str:
        return f"SkeletonSequence({len(self)} frames, {len(self.joints)} joints, {self.duration:.2f} s)"

    @property
    def kind(self) -> str:
        return "skeleton"

    @property
    def joints(self) -> tuple[str, ...]:
        return self.layout.joints

    @property
    def dimensions(self) -> int:
        return self.positions.shape[2]

    @property
    def reconstructed(self) -> bool:
        """Whether these are the joints of one fitted body, as `sensors.motion.reconstruct` gives them."""
        return self.uncertainty is not None

    @property
    def filmed(self) -> bool:
        """Whether one colour camera saw the body, so that its depth and size were inferred and not measured."""
        return self.pixels is not None or self.viewpoints is not None

    def as_tracked(self) -> Self:
        """A reconstructed video as its tracker gave it, centred on the hips. Any other sequence stays as it is."""
        if self.tracked is None:
            return self
        others = tuple(other.as_tracked() for other in self.others)
        return self.replace(positions=self.tracked, tracked=None, uncertainty=None, centred=True, others=others)

    @property
    def seen(self) -> Array:
        """(frames, joints): where a joint has a position."""
        return ~np.isnan(self.positions[..., 0])

    def joint(self, name: str) -> Array:
        """The (frames, dimensions) path of one joint."""
        return self.positions[:, self.layout.indices([name])[0]]

    def select(self, joints: Iterable[str], needed_by: str = "this task") -> Self:
        """Only these joints, in this order."""
        places = self.layout.indices(joints, needed_by)
        return self.replace(
            positions=self.positions[:, places],
            layout=Layout(tuple(self.joints[place] for place in places)),
            viewpoints=self.viewpoints,
            **{name: values[:, places] for name in _PER_JOINT if (values := vars(self)[name]) is not None},
        )

    def mirrored(self) -> Self:
        """The movement as its mirror image: a right-hand wave becomes a left-hand wave."""
        swapped = Layout(tuple(map(opposite, self.joints)))
        others = tuple(other.mirrored() for other in self.others)
        positions, unseen = (
            self.positions * MIRROR[: self.dimensions],
            dict.fromkeys(("pixels", "camera", "viewpoints", "laboratory")),
        )
        tracked = None if self.tracked is None else self.tracked * MIRROR
        mirror = self.replace(positions=positions, layout=swapped, others=others, tracked=tracked, **unseen)
        return mirror.select(self.joints) if set(swapped.joints) == set(self.joints) else mirror

    def with_handed(self, handed: str) -> Self:
        """The sequence that stating `handed` would have given in place of the guess."""
        handed, notes = parse_handed(handed), tuple(note for note in self.notes if note not in HANDED_NOTES)
        turn = MIRROR[: self.dimensions] if (handed == "left") != (self.source_handed == "left") else 1
        return self.restored(
            **vars(self) | {"positions": self.positions * turn, "source_handed": handed, "notes": notes}
        )

    def _faults(self) -> list[str]:
        shape, joints = self.positions.shape, len(self.layout.joints)
        if len(shape) != 3 or shape[2] not in (2, 3):
            return [f"positions must have the shape (frames, joints, 2 or 3), not {shape}"]
        faults = []
        if shape[1] != joints:
            faults.append(f"{joints} joints are named but the positions have {shape[1]}")
        if joints > MAX_JOINTS:
            faults.append(f"{joints} joints are more than the limit of {MAX_JOINTS}")
        faults += clock_faults(self.times, shape[0])
        wanted = {"confidence": shape[:2], "uncertainty": shape[:2], "pixels": (*shape[:2], 2)}
        for name, size in (wanted | {"tracked": (*shape[:2], 3), "viewpoints": (shape[0], 6)}).items():
            if (values := vars(self)[name]) is not None and values.shape != size:
                faults.append(f"{name} must have the shape {size}, not {values.shape}")
        return faults


def _blank_lost_points(points: Array, layout: Layout) -> None:
    with np.errstate(over="ignore"):
        squares = np.einsum("fjd,fjd->fj", points, points)
    # Some exporters write the largest float for "lost".
    zero, lost = squares == 0, ~(squares < 1e30)
    if not (zero.any() or lost.any()):
        return
    empty = zero.all(axis=1)
    for root in layout.indices(["pelvis"] if "pelvis" in layout else layout.joints[:1]):
        if (zero | lost)[:, root].all():
            zero[:, root] = empty
    points[zero | lost] = np.nan
