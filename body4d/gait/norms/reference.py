"""Typical curves and measures: the published ones, or those of a laboratory's own controls."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from body4d.gait.curves import CURVES, PERCENTS
from body4d.gait.measures import PER_STRIDE
from body4d.gait.walk import GRAVITY
from sensors._runtime.files import PathLike, atomic_path
from sensors.core.arrays import Array
from sensors.core.errors import InputError, error_context

MARKERS, TRACKER, VIDEO = SENSORS = ("markers", "a 3D tracker", "one camera")
_FORMAT, _VERSION = "body4d gait reference", 1
_LEG_SHARE, _SHORTEST_ADULT = 0.53, 1.5
_MOST_BYTES, _LARGEST_VALUE = 1 << 20, 1e6


class Typical(NamedTuple):
    """The mean and standard deviation of healthy people: numbers for a measure, and (101,) degrees for a curve."""

    mean: Any
    sd: Any


@dataclass(frozen=True)
class GaitReference:
    """What healthy walking looks like.

    Attributes:
        description: whose walks these are, in a sentence.
        curves: for each angle, its mean and standard deviation at each percent of the cycle.
        measures: the mean and standard deviation of those measures that are known.
        sensor: what the controls were recorded with; None for the published ranges.
        log_distances: the mean and standard deviation of the logarithm of each control's distance from the others,
            which scale the Gait Deviation Index; None for the published ranges.
    """

    description: str
    curves: Mapping[str, Typical]
    measures: Mapping[str, Typical]
    sensor: str | None = None
    log_distances: Typical | None = None

    def save(self, path: PathLike) -> None:
        """Write the reference as JSON. It holds means only, and no walk or name. It replaces only another reference.

        Args:
            path: the file to write.
        """
        if Path(path).exists() and not is_reference(path):
            raise InputError("already exists and is not a gait reference; choose another name", path)
        text = json.dumps({"format": _FORMAT, "version": _VERSION, **vars(self)}, default=lambda array: array.tolist())
        with atomic_path(path) as partial:
            partial.write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a reference.

        Args:
            path: a file that `save` wrote.

        Returns:
            The reference.
        """
        with error_context(path):
            if not is_reference(path):
                raise InputError("is not a gait reference; make one with `body4d gait CONTROLS --save-reference FILE`")
            try:
                stored = json.loads(Path(path).read_bytes())
                if stored["version"] != _VERSION:
                    raise InputError("was written by a later release; upgrade body4d")
                curves = {name: _typical(stored["curves"][name], 101) for name in CURVES if name in stored["curves"]}
                measures = {name: _typical(pair) for name, pair in stored["measures"].items() if name in PER_STRIDE}
                distances = None if stored["log_distances"] is None else _typical(stored["log_distances"])
                return cls(
                    str(stored["description"]), curves, measures, SENSORS[SENSORS.index(stored["sensor"])], distances
                )
            except InputError:
                raise
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
                raise InputError("is a damaged gait reference; make it again from the controls") from error


def is_reference(path: PathLike) -> bool:
    if not Path(path).is_file() or Path(path).stat().st_size > _MOST_BYTES:
        return False
    return _FORMAT.encode() in Path(path).read_bytes()


def _typical(pair: Any, *shape: int) -> Typical:
    values = np.array(pair, float)
    if values.shape != (2, *shape) or not (np.abs(values) < _LARGEST_VALUE).all():
        raise ValueError("not a mean and a standard deviation")
    return Typical(*values)


def published_reference(speed: float, height: float, pelvic_tilt: bool) -> GaitReference:
    """The published ranges for a speed in m/s and a height in metres.

    Without `pelvic_tilt` the hip is measured against the trunk, so the typical tilt is taken off its flexion.
    """
    tables, leg = _published(), _LEG_SHARE * height
    dimensionless, speeds = speed / np.sqrt(GRAVITY * leg), tables["children"]["speed"]
    curves = {}
    for name, by_speed in tables["curves"].items():
        halves = _at(dimensionless, speeds, by_speed)
        curves[name] = Typical(*(np.interp(PERCENTS, PERCENTS[::2], part) for part in halves.T))
    if not pelvic_tilt:
        curves["hip_flexion"] = Typical(
            curves["hip_flexion"].mean - curves["pelvic_tilt"].mean, curves["hip_flexion"].sd
        )
    if height >= _SHORTEST_ADULT:
        group, whose = "adults", "Timing and lengths are adults' (Bovi et al., 2011)"
        rows = {name: _at(100 * speed / height, tables[group]["speed"], row) for name, row in tables[group].items()}
        rows |= {"stride_length": rows["stride_length"] * height / 100, "double_support": 2 * rows["double_support"]}
    else:
        group, whose = "children", "So are the cadence and lengths"
        rows = {name: _at(dimensionless, speeds, row) for name, row in tables[group].items()}
        rows = {
            "cadence": rows["cadence"] * 60 * np.sqrt(GRAVITY / leg),
            "stride_length": 2 * rows["step_length"] * leg,
        }
    rows |= {
        "step_length": rows["stride_length"] / 2,
        "speed": np.multiply(tables["natural_speed"][group], height / 100),
    }
    description = (
        f"Typical curves are those of children (Schwartz et al., 2008) at this dimensionless speed, "
        f"{dimensionless:.2f}. {whose}. The typical speed is the one that people of this height choose."
    )
    if not speeds[0][0] <= dimensionless <= speeds[-1][0]:
        description += " This walk is outside the published speeds, so the nearest is used."
    return GaitReference(description, curves, {name: Typical(*row.tolist()) for name, row in rows.items()})


def _at(speed: float, speeds: Array, rows: Array) -> Array:
    """Between the two rows of the nearest speeds."""
    weights = [np.interp(speed, np.array(speeds)[:, 0], own) for own in np.eye(len(speeds))]
    return np.tensordot(weights, rows, 1)


@cache
def _published() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("published.json").read_text(encoding="utf-8"))
