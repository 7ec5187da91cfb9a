"""The change between two scans of one person, with the pose taken out."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from body4d.shape.fitting import Model, fit_body
from body4d.shape.fitting.clouds import FINE, from_scan
from body4d.shape.fitting.correspondences import Correspondences, sampled
from body4d.shape.fitting.gauss_newton import fit_shape
from body4d.shape.measures import girths
from body4d.shape.registration import Registration, register_fit
from body4d.shape.scans import as_sequence, has_true_size, only_surface
from body4d.shape.segments import LIMB_BONES, segment_triangles, volume
from body4d.surface.repair import vertex_areas
from sensors._runtime.threads import one_blas_thread
from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable
from sensors.core.surface import Surface

# Metres of a segment's mean thickness: the least standard deviation between two scans of an unchanged person.
_LEAST_NOISE = 0.0004
# The share of a segment that both scans must show, and the share of the height by which they may differ.
_LEAST_SEEN, _MOST_GROWTH = 0.5, 0.04
# Student's t for the 11 segments from which the noise is estimated. One ring is noisier than a whole segment.
_T, _RING_NOISE = 2.23, 1.5
_SEGMENT_OF_GIRTH = {"chest": "chest", "waist": "abdomen", "hips": "pelvis"}


class MeasureChange(NamedTuple):
    """One volume or girth at two scans.

    Attributes:
        measure: such as `left_shank_volume`, `waist_girth`, or `shank_volume_left_minus_right`.
        unit: `l` for litres, or `m`.
        before: its value in the first scan; None if the scans do not show it.
        after: its value in the second.
        margin: half the 95% interval of `after` minus `before`.
    """

    measure: str
    unit: str
    before: float | None
    after: float | None
    margin: float | None


@dataclass(frozen=True, eq=False, repr=False)
class ShapeChange(Reportable):
    """How one person's surface differs between two scans.

    Attributes:
        body: the person at rest, as in the second scan.
        outward: (vertices,) metres by which the surface has moved outwards; NaN where a scan does not show it.
        measures: the volume of each segment, the girths, and left minus right for each limb.
        sources: the names of the two scans, where they are known.
    """

    _reporter = "body4d.reports.shape.change"

    body: Surface
    outward: Array
    measures: list[MeasureChange]
    sources: tuple[str | None, ...]


@one_blas_thread()
def compare_scans(before: Any, after: Any, model: Model = None) -> ShapeChange:
    """Measure swelling or loss of tissue between two scans of one person. Their poses may differ.

    One body shape is fitted to both scans, so that they share their joints and segments. The margins come from how
    much the segments' changes scatter, so they widen with different poses, clothes and noise.

    Args:
        before: a mesh or a point cloud of the whole person in true units, or the path of one.
        after: the later scan.
        model: a `BodyModel`, or the file of a SMPL model. By default, the free body.

    Returns:
        The map of change, and each volume and girth with its margin.
    """
    scans = [as_sequence(before), as_sequence(after)]
    first, second = _registered_together(scans, model)
    rig, rests = first.fit.rig, [first.at_rest(), second.at_rest()]
    seen, outward = np.minimum(first.support[0], second.support[0]) > 0.1, second.offsets[0] - first.offsets[0]
    areas = {name: vertex_areas(rests[0], triangles) for name, triangles in segment_triangles(rig).items()}
    shown = {name: area for name, area in areas.items() if area @ seen > _LEAST_SEEN * area.sum()}
    thickening = np.array([area @ outward / area.sum() for area in shown.values()] or [0.0])
    noise = max(1.48 * float(np.median(np.abs(thickening - np.median(thickening)))), _LEAST_NOISE)

    def measured(name: str, unit: str, segment: str, values: list[float], margin: float) -> MeasureChange:
        return (
            MeasureChange(name, unit, values[0], values[1], margin)
            if segment in shown
            else MeasureChange(name, unit, None, None, None)
        )

    measures = []
    for name, triangles in segment_triangles(rig).items():
        litres = [1000 * volume(rest, triangles) for rest in rests]
        measures.append(measured(f"{name}_volume", "l", name, litres, 1000 * _T * noise * float(areas[name].sum())))
    tapes = [girths(rig, rest) for rest in rests]
    for part in tapes[0]:
        for place, name in enumerate([part] if part in _SEGMENT_OF_GIRTH else [f"{side}_{part}" for side in SIDES]):
            values, margin = [tape[part][place] for tape in tapes], 2 * np.pi * _T * _RING_NOISE * noise
            measures.append(measured(f"{name}_girth", "m", _SEGMENT_OF_GIRTH.get(part, name), values, margin))
    body, sources = Surface(rests[1], rig.model.triangles), tuple(scan.source for scan in scans)
    return ShapeChange(body, np.where(seen, outward, np.nan), [*measures, *_left_minus_right(measures)], sources)


def _registered_together(scans: list[Any], model: Model) -> list[Registration]:
    for scan in scans:
        only_surface(scan)
        if not has_true_size(scan):
            why = "was scaled to a side or an area of 1" if scan.metric else "is in unknown units"
            raise InputError(f"{why}, so no change can be measured; give scans with their true size", scan.source)
    fits = [fit_body(scan, model) for scan in scans]
    rig = fits[0].rig
    heights = [np.ptp(rig.model.rest(fit.shape)[0][:, 1]) for fit in fits]
    if abs(heights[1] / heights[0] - 1) > _MOST_GROWTH:
        sizes = f"is {heights[1]:.2f} m tall and the first scan {heights[0]:.2f} m"
        raise InputError(f"{sizes}; give two scans of one person, in the same units", scans[1].source)
    evidence = [Correspondences(from_scan(scan.surface()), 0.02, skin_weight=0) for scan in scans]
    start = (fits[0].shape + fits[1].shape) / 2, np.concatenate([fit.poses for fit in fits])
    shape, poses, _ = fit_shape(sampled(rig, FINE)[0], *start, evidence, 6, 2)
    return [
        register_fit(replace(fit, shape=shape, poses=pose[None]), scan)
        for fit, pose, scan in zip(fits, poses, scans, strict=True)
    ]


def _left_minus_right(measures: list[MeasureChange]) -> list[MeasureChange]:
    named: dict[str, Any] = {each.measure: each for each in measures}
    found = []
    for name in (f"{part}_{kind}" for kind in ("volume", "girth") for part in LIMB_BONES):
        left, right = named[f"left_{name}"], named[f"right_{name}"]
        if left.margin is not None and right.margin is not None:
            values = left.before - right.before, left.after - right.after, float(np.hypot(left.margin, right.margin))
            found.append(MeasureChange(f"{name}_left_minus_right", left.unit, *values))
    return found
