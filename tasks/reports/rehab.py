"""The page and the tables of `body4d rehab`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from body4d.rehab import Assessment, ExerciseScorer, Mobility, Repetition
from body4d.rehab.comparison import angle_curves, faulty_joints, reached, reference_beside
from body4d.rehab.examples import DEFAULT_EXERCISE
from body4d.skeleton import clean
from sensors import SkeletonSequence
from sensors.files import PathLike
from tasks.reports.page import Block, columns, heading, paragraph, table, write_page
from tasks.reports.player import player
from tasks.reports.rehab_figures import curves_figure, progress_figure

REPETITION_COLUMNS = "path repetition exercise side start end reach counted score feedback reason".split()
MEASURE_COLUMNS = ("path", "measure", "value", "unit")
REPETITION_HEADER = ("Repetition", "From and to, s", "Working side", "Score", "Feedback")
_PLAYED_SECONDS = 60
_CURVES_CAPTION = (
    "Each line is a repetition, red where that joint is at fault. The dotted line is the references' mean, and the "
    "band is what they allow from this person's resting posture."
)
_SCALES = {
    "references": "A score of 80 is the edge of what the good examples do, and 50 is twice as far from their mean.",
    "labels": "A score of 80 is the line between the correct and the incorrect examples.",
    "scores": "Scores are on the scale of the clinicians' scores that the model learned from.",
}


@dataclass(frozen=True)
class Visit:
    """One scored recording. Without the `recording`, the report has no animation of it."""

    name: str
    assessment: Assessment
    recording: SkeletonSequence | None = None


def headline(result: Assessment) -> str:
    if result.score is None:
        return f"cannot score: {result.reason}"
    name = "" if result.exercise == DEFAULT_EXERCISE else f" of {result.exercise}"
    partial = f" and {extra} partial" if (extra := len(result.attempts) - result.count) else ""
    return f"score {result.score:.0f}, {result.count} repetition{'s' * (result.count != 1)}{partial}{name}"


def advice(repetition: Repetition) -> str:
    return f"cannot score: {repetition.reason}" if repetition.reason else "; ".join(repetition.feedback) or "good"


def repetition_rows(result: Assessment) -> Iterator[list[Any]]:
    several = len({each.exercise for each in result.attempts}) > 1
    for number, each in zip(accumulate(a.counted for a in result.attempts), result.attempts, strict=True):
        name = f"{int(number) if each.counted else 'partial'}{f' ({each.exercise})' * several}"
        points = "" if each.score is None else f"{each.score:.0f}"
        yield [name, f"{each.start:.1f} to {each.end:.1f}", each.side or "both", points, advice(each)]


def write_report(scorer: ExerciseScorer, visits: Sequence[Visit], path: PathLike) -> None:
    write_page(path, "Exercise report", report_blocks(scorer, visits))


def report_blocks(scorer: ExerciseScorer, visits: Sequence[Visit]) -> list[Block]:
    """The last of the visits in full, progress over all of them, and each repetition of the earlier ones."""
    *earlier, last = visits
    blocks = [*_summary(last), *_details(scorer, last), *_repetitions("Each repetition", last)]
    if earlier:
        blocks += [heading("Progress"), *_progress(scorer, visits)]
    for visit in reversed(earlier):
        blocks += _repetitions(f"Earlier visit: {Path(visit.name).name}", visit)
    scales = " ".join(dict.fromkeys(_SCALES[reference.mode_] for reference in scorer.references_))
    return [*blocks, heading("About"), paragraph(f"{scales} body4d is not a medical device.", "quiet")]


def _summary(visit: Visit) -> list[Block]:
    text = headline(visit.assessment)
    return [
        paragraph(visit.name, "quiet"),
        paragraph(text[0].upper() + text[1:], "lead"),
        *(paragraph(f"{line[0].upper()}{line[1:]}.", "warning") for line in visit.assessment.feedback),
        *(paragraph(f"Note: {note}.", "quiet") for note in visit.assessment.notes),
    ]


def _details(scorer: ExerciseScorer, visit: Visit) -> list[Block]:
    attempts, blocks = visit.assessment.attempts, []
    for name in dict.fromkeys(each.exercise for each in attempts if each.curves):
        (reference,), own = scorer.choose(name), [each for each in attempts if each.exercise == name and each.curves]
        blocks.append(heading("Beside the reference" if name == DEFAULT_EXERCISE else f"{name} beside the reference"))
        if visit.recording is not None:
            shown = clean(visit.recording).between(own[0].start, min(own[-1].end, own[0].start + _PLAYED_SECONDS))
            caption = "The reference is pale, and keeps this person's pace. Joints at fault are red."
            tracks = [shown, reference_beside(reference, shown, own)]
            blocks.append(player(tracks, caption, faulty_joints(shown, own), ghost=True))
        turn = reference.aligner_.progress_
        blocks += [
            paragraph(_CURVES_CAPTION, "quiet"),
            columns(*(curves_figure(each, turn, reference.turn_) for each in angle_curves(reference, own))),
        ]
    return blocks


def _repetitions(title: str, visit: Visit) -> list[Block]:
    rows = list(repetition_rows(visit.assessment))
    return [heading(title), table(REPETITION_HEADER, rows)] if rows else []


def _progress(scorer: ExerciseScorer, visits: Sequence[Visit]) -> list[Block]:
    blocks = []
    for reference in scorer.references_:
        own = [Assessment.of([a for a in v.assessment.attempts if a.exercise == reference.name]) for v in visits]
        peaks = [reached(reference, each.attempts) for each in own]
        if known := next((peak for peak in peaks if peak), None):
            prefix = "" if reference.name == DEFAULT_EXERCISE else f"{reference.name}: "
            scores = progress_figure(f"{prefix}score", [e.score for e in own], reference.pass_mark_, (0, 102))
            title = f"{prefix}{known[0].replace('_', ' ')} reached, degrees"
            blocks.append(columns(scores, progress_figure(title, [p and p[1] for p in peaks], known[2])))
    rows = [
        [number, Path(visit.name).name, headline(visit.assessment), "; ".join(visit.assessment.feedback[:1])]
        for number, visit in enumerate(visits, 1)
    ]
    return [*blocks, table(["Visit", "Recording", "Result", "Main fault"], rows)]


def repetition_records(visits: Sequence[Visit]) -> list[dict[str, Any]]:
    """A row for each repetition, and one with the reason for a visit that has none."""
    rows: list[list[Any]] = []
    for visit in visits:
        for number, each in enumerate(visit.assessment.attempts, 1):
            numbers = [round(each.start, 2), round(each.end, 2), round(each.reach, 2), each.counted]
            verdict = [each.score and round(each.score, 1), "; ".join(each.feedback), each.reason]
            rows.append([visit.name, number, each.exercise, each.side, *numbers, *verdict])
        if not visit.assessment.attempts:
            rows.append([visit.name, *[None] * (len(REPETITION_COLUMNS) - 2), visit.assessment.reason])
    return [dict(zip(REPETITION_COLUMNS, row, strict=True)) for row in rows]


def measure_records(results: Sequence[tuple[str, Mobility]]) -> list[dict[str, Any]]:
    rows = []
    for name, result in results:
        values = [
            (f"{angle}_{part}", value, "degrees")
            for angle, parts in result.as_dict()["range_of_motion"].items()
            for part, value in parts.items()
        ]
        if stands := result.sit_to_stand:
            values.append(("sit_to_stand", stands.seconds, "s"))
        if trip := result.up_and_go:
            values.append(("timed_up_and_go", trip.seconds, "s"))
            values += [(f"timed_up_and_go_{phase.name}", phase.seconds, "s") for phase in trip.phases]
        rows += [[name, measure, round(value, 2), unit] for measure, value, unit in values]
    return [dict(zip(MEASURE_COLUMNS, row, strict=True)) for row in rows]
