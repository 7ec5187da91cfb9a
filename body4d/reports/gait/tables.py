"""Gait results as lines and tables, for the terminal, the report and the study's CSV."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from body4d.gait import MEASURES, PEAKS, Change, Entry, GaitAnalysis, compare_sides, compare_visits
from body4d.gait.curves import CURVES
from body4d.gait.events.recorded import AGREEMENT, DETECTED, FILE, PLATES, TABLE
from body4d.gait.measures import PER_STRIDE, Measure
from body4d.gait.norms.reference import Typical
from body4d.gait.norms.scores import PROFILE
from body4d.gait.results import Estimate
from body4d.reports.gait.findings import TYPICAL_SPREAD, excess, typical_peak
from body4d.reports.words import absences
from sensors.anatomy.joints import SIDES

Table = tuple[list[str], list[list[str]]]
_KEY_MEASURES = ("speed", "cadence", "stride_length", "stance", "double_support")
LAST_COLUMN = "no_measures_because"
_SHOWN = MEASURES | {key: Measure(peak.label, "°", 0) for key, peak in PEAKS.items()}
_OF_A_RUN, _OF_A_WALK = ("contact_time", "flight_time"), ("double_support",)
_EVENT_SOURCES = {DETECTED: "the motion", FILE: "the file", PLATES: "the force plates", TABLE: "the table"}
_EVENT_KINDS = {"strike": "strike", "off": "toe-off"}


def headline(analysis: GaitAnalysis) -> str:
    if analysis.reason:
        return analysis.reason
    counts = ", ".join(f"{count} {why}" for why, count in analysis.left_out.items())
    used = f"{len(analysis.used)} of {len(analysis.strides)} strides used"
    return f"{analysis.mode}{', running' if analysis.running else ''}; {used}" + (
        f" (left out: {counts})" if counts else ""
    )


def remarks(analysis: GaitAnalysis) -> list[str]:
    """What is estimated, what is absent and why, and the reader's notes."""
    lines = [] if analysis.reason else [*estimate_lines(analysis), *absence_lines(analysis)]
    return [*lines, *(f"Note: {note}" for note in analysis.notes)]


def estimate_lines(analysis: GaitAnalysis) -> list[str]:
    reasons = dict.fromkeys(analysis.rough[name] for name in analysis.estimates)
    return [f"~ marks an estimate, {' or '.join(reasons)}."] if reasons else []


def absence_lines(analysis: GaitAnalysis) -> list[str]:
    return absences({MEASURES[name].label.lower(): why for name, why in analysis.absent.items()})


def absent_curve_lines(analysis: GaitAnalysis) -> list[str]:
    reasons = {CURVES[name].lower(): why for name, why in analysis.absent_curves.items()}
    return [] if analysis.reason else absences(reasons)


def score_lines(analysis: GaitAnalysis) -> list[str]:
    if (score := analysis.gait_profile) is None:
        return []
    count = len({name for own in analysis.movement_analysis_profile.values() for name in own})
    partial = f" It covers only {count} of the {len(PROFILE)} usual angles." if count < len(PROFILE) else ""
    lines = [
        f"Gait Profile Score: {score.value:.1f}° ({score.low:.1f} to {score.high:.1f}). Lower is more typical.{partial}"
    ]
    if indices := ", ".join(f"{side} {index:.0f}" for side, index in analysis.gait_deviation_index.items()):
        lines.append(f"Gait Deviation Index: {indices}. 100 is typical, and each 10 below is a standard deviation.")
    return lines


def event_lines(analysis: GaitAnalysis) -> list[str]:
    """Where the events come from, and how well the recorded ones agree with the motion."""
    rest = ", and from the motion off the plates" if analysis.event_source == PLATES else ""
    lines = [f"The events used are from {_EVENT_SOURCES[analysis.event_source]}{rest}."]
    for source in dict.fromkeys(check.source for check in analysis.event_checks):
        agree = [check.agrees for check in analysis.event_checks if check.source == source]
        lines.append(
            f"Of the {len(agree)} events from {_EVENT_SOURCES[source]}, {sum(agree)} are within "
            f"{1000 * AGREEMENT:.0f} ms of those found from the motion."
        )
    return lines if analysis.event_checks else []


def disagreements(analysis: GaitAnalysis) -> Table:
    rows = [
        [
            f"{check.side.title()} {_EVENT_KINDS[check.kind]}",
            _EVENT_SOURCES[check.source].capitalize(),
            f"{check.time:.3f}",
            "Not found" if check.detected is None else f"{check.detected:.3f}",
            "" if check.detected is None else f"{1000 * (check.detected - check.time):+.0f}",
        ]
        for check in analysis.event_checks
        if not check.agrees
    ]
    return ["Event that differs", "Recorded by", "Recorded (s)", "From the motion (s)", "Difference (ms)"], rows


def measures(analysis: GaitAnalysis) -> Table:
    sides = {side.title(): values for side in SIDES if (values := analysis.of_side(side))}
    typical = analysis.reference.measures if analysis.reference else {}
    rows = [
        [
            _title(name),
            f"{'~' if name in analysis.estimates else ''}{_with_interval(name, found)}",
            *(_cell(analysis, name, values.get(name)) for values in sides.values()),
            _range(name, typical.get(name), {"": found}),
        ]
        for name, found in analysis.estimates_of().items()
        if _applies(analysis, name)
    ]
    return ["Measure", "Both", *sides, "Typical"], rows


def peaks(analysis: GaitAnalysis) -> Table:
    sides, rows = {side: analysis.peaks(side) for side in SIDES}, []
    for key in PEAKS:
        if found := {side: own[key] for side, own in sides.items() if key in own}:
            cells = [_with_interval(key, found[side]) if side in found else "" for side in SIDES]
            rows.append([_title(key), *cells, _range(key, typical_peak(analysis, key), found)])
    return ["Peak", "Left", "Right", "Typical"], rows


def _with_interval(name: str, found: Estimate) -> str:
    value, low, high = (f"{number:z.{_SHOWN[name].decimals}f}" for number in found)
    return f"{value} ({low} to {high})"


def _range(name: str, typical: Typical | None, found: Mapping[str, Estimate]) -> str:
    """The typical range, and which values are clearly outside it."""
    if typical is None:
        return ""
    low, high = (f"{typical.mean + sign * TYPICAL_SPREAD * typical.sd:z.{_SHOWN[name].decimals}f}" for sign in (-1, 1))
    beyond = {side: distance for side, each in found.items() if (distance := excess(each, typical))}
    marks = [f"{side or 'this'} is {'high' if distance > 0 else 'low'}" for side, distance in beyond.items()]
    return "; ".join([f"{low} to {high}", *marks])


def _applies(analysis: GaitAnalysis, name: str) -> bool:
    return name not in (_OF_A_WALK if analysis.running else _OF_A_RUN)


def overview(analyses: Sequence[GaitAnalysis]) -> Table:
    rows = [
        [str(each.source), *(_cell(each, name, each.summary[name]) for name in _KEY_MEASURES), headline(each)]
        for each in analyses
    ]
    return ["Recording", *map(_title, _KEY_MEASURES), "Strides"], rows


def changes(before: GaitAnalysis, after: GaitAnalysis) -> Table:
    return _changes("Measure", before, after, compare_visits(before, after))


def side_changes(before: GaitAnalysis, after: GaitAnalysis) -> Table:
    return _changes("By side and angle", before, after, _own_to_a_side(before, after))


def change_summary(before: GaitAnalysis, after: GaitAnalysis) -> str:
    found = [*compare_visits(before, after), *_own_to_a_side(before, after)]
    clear = [change for change in found if change.clear and _applies(after, change.measure)]
    if not clear:
        return "Nothing changed by more than these recordings can detect."
    largest = sorted(clear, key=lambda change: change.margin / abs(change.difference))[:3]
    parts = []
    for change in largest:
        side, direction = f" on the {change.side}" if change.side else "", "rose" if change.difference > 0 else "fell"
        parts.append(f"{_SHOWN[change.measure].label.lower()}{side} {direction}")
    return f"The clearest changes: {'; '.join(parts)}."


def comparison_warnings(before: GaitAnalysis, after: GaitAnalysis) -> list[str]:
    lines = []
    if before.sensor != after.sensor:
        lines.append(
            f"One visit was recorded with {before.sensor} and the other with {after.sensor}. Angles and variabilities "
            "depend on the sensor, so they are not compared."
        )
    if before.mode != after.mode:
        lines.append(f"One visit is {before.mode} and the other {after.mode}, which itself changes the measures.")
    return lines


def _own_to_a_side(before: GaitAnalysis, after: GaitAnalysis) -> list[Change]:
    own = ("step_length", "step_time", "stance", *_OF_A_RUN, *PEAKS)
    return [change for change in compare_sides(before, after) if change.measure in own]


def _changes(title: str, before: GaitAnalysis, after: GaitAnalysis, found: Iterable[Change]) -> Table:
    rows = []
    for change in found:
        name, decimals = change.measure, _SHOWN[change.measure].decimals
        if _applies(after, name):
            label = f"{change.side.title()}: {_title(name).lower()}" if change.side else _title(name)
            cells = [_cell(before, name, change.before), _cell(after, name, change.after)]
            cells += [f"{change.difference:+z.{decimals}f}", f"{change.margin:.{decimals}f}"]
            rows.append([label, *cells, "yes" if change.clear else "no"])
    return [title, "Before", "After", "Change", "Smallest detectable", "Beyond it"], rows


def strides(analysis: GaitAnalysis) -> Table:
    names = [name for name in ("stride_length", "step_length", "stride_time", "stance") if name not in analysis.absent]
    rows = [
        [s.side, f"{s.start:.2f}", *(_cell(analysis, n, s.measures.get(n)) for n in names), s.left_out or ""]
        for s in analysis.strides
    ]
    return ["Foot", "Strike (s)", *map(_title, names), "Left out"], rows


def study_records(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """One row for each walk or visit: its metadata, every measure, and the means of each side."""
    records = []
    for row, analysis in entries:
        sides = {side: analysis.of_side(side) for side in SIDES}
        values = analysis.summary | {f"{side}_{name}": sides[side].get(name) for name in PER_STRIDE for side in SIDES}
        counts = {"strides_used": len(analysis.used), "strides_left_out": sum(analysis.left_out.values())}
        results = {
            "mode": analysis.mode,
            **counts,
            **{name: None if value is None else round(value, 4) for name, value in values.items()},
            **{name: None if value is None else round(value, 4) for name, value in _further(analysis).items()},
            "estimates": analysis.estimates,
            "absent": "" if analysis.reason else " ".join(absence_lines(analysis)),
            LAST_COLUMN: analysis.reason,
        }
        # A study's own `speed` column, say, stays beside the measured one.
        given = {f"given_{k}" if k in results else k: value for k, value in row.items()}
        records.append((given, results))
    blanks = dict.fromkeys(name for given, _ in records for name in given)
    return [blanks | given | results for given, results in records]


def _further(analysis: GaitAnalysis) -> dict[str, float | None]:
    """The ends of each interval, the scores and the peaks, under names that every row has."""
    values: dict[str, float | None] = {}
    for name in MEASURES:
        values |= zip((f"{name}_low", f"{name}_high"), analysis.intervals.get(name, (None, None)), strict=True)
    values["gait_profile_score"] = analysis.gait_profile_score
    for side in SIDES:
        found = analysis.peaks(side)
        values[f"{side}_gait_deviation_index"] = analysis.gait_deviation_index.get(side)
        values |= {f"{side}_{key}": found[key].value if key in found else None for key in PEAKS}
    return values


def _title(name: str) -> str:
    return f"{_SHOWN[name].label} ({_SHOWN[name].unit})"


def _cell(analysis: GaitAnalysis, name: str, value: float | None) -> str:
    return "" if value is None else f"{'~' if name in analysis.estimates else ''}{value:z.{_SHOWN[name].decimals}f}"
