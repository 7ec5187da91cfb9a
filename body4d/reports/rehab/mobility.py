"""The lines, the table and the page of `body4d rehab measure`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from body4d.rehab import MOBILITY_TESTS, Mobility, PhysicalPerformance, physical_performance
from body4d.rehab.mobility.trials import ChairStand, SitToStand, Stance, Trial, UpAndGo, Walk
from body4d.reports.page import Block, Page, heading, paragraph, table
from sensors.anatomy.joints import unsided

MEASURE_COLUMNS = ("path", "measure", "value", "unit")
RANGE_HEADER = ("Angle, degrees", "Left or midline", "Range", "Right", "Range")


def range_rows(result: Mobility) -> list[list[Any]]:
    """Each angle's extremes, with the two sides abreast."""
    rows: dict[str, list[Any]] = {}
    for name, each in result.ranges.items():
        angle, column = unsided(name), 3 if name.startswith("right_") else 1
        row = rows.setdefault(angle, [angle.replace("_", " "), "", "", "", ""])
        row[column : column + 2] = f"{round(each.least)} to {round(each.most)}", round(each.most) - round(each.least)
    return list(rows.values())


def timings(result: Mobility) -> Iterator[str]:
    """A line for each trial."""
    for test, trials in result.trials.items():
        for number, trial in enumerate(trials, 1):
            which = f", trial {number} at {trial.start:.0f} s" if len(trials) > 1 else ""
            yield f"{MOBILITY_TESTS[test].title}{which}: {_in_words(trial)}"


def _in_words(trial: Trial) -> str:
    match trial:
        case SitToStand():
            seated = f" ({trial.seconds_to_seated:.1f} s to sitting again)" if trial.seconds_to_seated else ""
            return f"{trial.seconds:.1f} s{seated}; {trial.stands} stands in all"
        case ChairStand():
            return f"{trial.stands} stands"
        case UpAndGo():
            phases = ", ".join(f"{phase.name.replace('_', ' ')} {phase.seconds:.1f}" for phase in trial.phases)
            return f"{trial.seconds:.1f} s ({phases})"
        case Walk():
            return f"{trial.speed:.2f} m/s over {trial.distance:.1f} m"
        case Stance():
            sways = {"sideways": trial.sway_sideways, "forwards": trial.sway_forwards}
            sway = " and ".join(f"{100 * metres:.1f} cm {way}" for way, metres in sways.items() if metres is not None)
            held = f"{'' if trial.ended else 'at least '}{trial.seconds:.1f} s"
            return f"{held}, {trial.stance.replace('_', ' ')}; sway {sway or 'too small to measure'}"
    raise TypeError(trial)


def battery_words(battery: PhysicalPerformance) -> str:
    parts = f"balance {battery.balance}, gait {battery.gait}, chair stands {battery.chair}"
    result = f"{battery.total} of 12 ({parts})" if battery.total is not None else "; ".join(battery.absent.values())
    return f"Short Physical Performance Battery: {result}"


def remarks(result: Mobility) -> list[str]:
    """Where a test was found, those that were not done need no mention."""
    tests = [f"No {MOBILITY_TESTS[t].title}: {why}" for t, why in result.absent.items() if t in MOBILITY_TESTS]
    angles = [name.replace("_", " ") for name in result.absent if name not in (*MOBILITY_TESTS, "range_of_motion")]
    ranges = [f"No range, for poor tracking: {', '.join(angles)}"] if angles else []
    ranges += [f"No range of motion: {why}" for why in [result.absent.get("range_of_motion")] if why]
    return [*([] if result.trials else tests), *ranges, *(f"Note: {note}" for note in result.notes)]


def measure_records(path: str, result: Mobility) -> list[dict[str, Any]]:
    values = [
        (f"{angle}_{part}", value, "degrees")
        for angle, parts in result.to_dict()["range_of_motion"].items()
        for part, value in parts.items()
    ]
    for test, trials in result.trials.items():
        about = MOBILITY_TESTS[test]
        values.append((test, result.value(test), about.unit))
        for number, trial in enumerate(trials if len(trials) > 1 else (), 1):
            values.append((f"{test}_trial_{number}", getattr(trial, about.measure), about.unit))
    if trip := result.up_and_go:
        values += [(f"timed_up_and_go_{phase.name}", phase.seconds, "s") for phase in trip.phases]
    if stance := result.trial("balance"):
        sways = {"sideways": stance.sway_sideways, "forwards": stance.sway_forwards}
        values += [(f"balance_sway_{way}", 100 * metres, "cm") for way, metres in sways.items() if metres is not None]
    return [dict(zip(MEASURE_COLUMNS, (path, name, round(v, 2), unit), strict=True)) for name, v, unit in values]


def mobility_page(results: Sequence[tuple[str, Mobility]], one_person: bool = True) -> Page:
    """The results of each recording, under the battery's score if they are `one_person`'s and hold all its parts."""
    battery, notes = physical_performance(result for _, result in results), []
    blocks: list[Block] = [paragraph(battery_words(battery), "lead")] if one_person and not battery.absent else []
    for name, result in results:
        blocks += [heading(name), *(paragraph(line, "lead") for line in timings(result))]
        blocks.append(table(RANGE_HEADER, range_rows(result)))
        notes += [f"{name}: {line}" if len(results) > 1 else line for line in remarks(result)]
    notes.append("All angles are zero when standing straight. body4d is not a medical device.")
    return Page("Mobility report", [*blocks, heading("Technical notes"), *(paragraph(line, "quiet") for line in notes)])


def page_of(result: Mobility) -> Page:
    return mobility_page([("Recording", result)])


def records_of(result: Mobility) -> Iterable[dict[str, Any]]:
    return ({key: row[key] for key in MEASURE_COLUMNS[1:]} for row in measure_records("", result))
