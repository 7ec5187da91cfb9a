"""The page of `body4d rehab score`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from body4d.rehab import Assessment, ExerciseScorer, Visit
from body4d.rehab.examples import DEFAULT_EXERCISE
from body4d.rehab.people import people_of
from body4d.rehab.scoring.comparison import AngleCurves, angle_curves, faulty_joints, reference_beside
from body4d.rehab.scoring.reference import Reference
from body4d.reports.files import MOST_SCENES
from body4d.reports.page import (
    BLUE,
    GREY,
    RED,
    Block,
    Page,
    columns,
    figure,
    figure_text,
    heading,
    paragraph,
    table,
)
from body4d.reports.players.skeleton import player
from body4d.reports.rehab.tables import (
    REPETITION_HEADER,
    day,
    headline,
    interval_words,
    measures,
    progress_words,
    repetition_records,
    repetition_rows,
    same_references,
)
from body4d.reports.words import quantity
from body4d.skeleton import clean
from sensors import SkeletonSequence
from sensors.anatomy.joints import unsided
from sensors.core.arrays import Array

_PLAYED_SECONDS = 60
_CURVES_CAPTION = (
    "Each line is a repetition, red where that joint is at fault. The dotted line is the references' mean, and the "
    "band is what they allow from this person's resting posture."
)
_SCALES = {
    "references": "A score of 80 is the edge of what the good examples do, and 50 is twice as far from their mean.",
    "definition": "A score of 80 is the edge of how people differ from the textbook movement.",
    "labels": "A score of 80 is the line between the correct and the incorrect examples.",
    "scores": "Scores are on the scale of the clinicians' scores that the model learned from.",
}
_BAND, _DOTTED = "#e1e6ec", {"color": GREY, "dash": "dot"}


def exercise_page(scorer: ExerciseScorer | None, visits: Sequence[Visit]) -> Page:
    """The report of visits, oldest first. `scorer` stands in for those that do not keep their own."""
    return Page("Exercise report", report_blocks(scorer, visits))


def report_blocks(scorer: ExerciseScorer | None, visits: Sequence[Visit]) -> list[Block]:
    """For each exercise, the latest first: its last visit and the progress. Then all visits, and technical notes."""
    visits = [replace(visit, scorer=visit.scorer or scorer) for visit in visits]
    names = dict.fromkeys(each.exercise for visit in reversed(visits) for each in visit.assessment.attempts)
    blocks, notes = ([], []) if visits[-1].assessment.attempts else (_summary([visits[-1]]), _notes(visits[-1]))
    for name in names:
        own = [part for visit in visits if (part := _part_of(visit, name)).assessment.attempts]
        *earlier, last = own
        if sum(block["kind"] == "player" for block in blocks) >= MOST_SCENES:
            last = replace(last, recording=None)
        blocks += [heading(_sentence(name.replace("_", " ")))] if name != DEFAULT_EXERCISE or len(names) > 1 else []
        blocks += [*_summary(own), *(_progress(own) if earlier else []), *_details(last)]
        blocks += _repetitions("Each repetition", last)
        for visit in reversed(earlier):
            blocks += _repetitions(f"Earlier visit: {_title(visit)}", visit)
        notes += _notes(last)
        if not all(same_references(visit, last) for visit in earlier):
            notes.append("Some earlier visits were scored by other references or targets, and keep those scores.")
    if len(visits) > 1:
        rows = [[_title(each), headline(each.assessment), "; ".join(each.assessment.feedback[:1])] for each in visits]
        blocks += [heading("All visits"), table(["Recording", "Result", "Main fault"], rows)]
    technical = (paragraph(note, "quiet") for note in dict.fromkeys([*notes, "body4d is not a medical device."]))
    return [*blocks, heading("Technical notes"), *technical]


def _part_of(visit: Visit, exercise: str) -> Visit:
    own = Assessment.of([each for each in visit.assessment.attempts if each.exercise == exercise])
    return replace(visit, assessment=replace(own, notes=visit.assessment.notes, track=visit.assessment.track))


def _reference(visit: Visit) -> Reference | None:
    if visit.scorer is None or visit.assessment.score is None:
        return None
    return visit.scorer.choose(visit.assessment.exercise)[0]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _title(visit: Visit) -> str:
    return f"{day(visit.date)}, {visit.name}" if visit.date else visit.name


def _summary(visits: Sequence[Visit]) -> list[Block]:
    """The last of these visits, in words for the patient."""
    result = visits[-1].assessment
    words = f"{_sentence(headline(result))}."
    if not result.reason:
        words = f"You did {quantity(result.count, 'repetition')}"
        words += "." if result.score is None else f" and scored {result.score:.0f} out of 100."
    faults = [paragraph(f"To work on: your {line}.".replace("your too", "too"), "warning") for line in result.feedback]
    faultless = result.score is not None and not any(each.faults for each in result.attempts)
    praise = [paragraph("There is nothing to correct.")] if faultless else []
    leads = (paragraph(line, "lead") for line in (words, progress_words(visits)) if line)
    return [*leads, *faults, *praise, paragraph(" ".join(measures(result))), paragraph(_title(visits[-1]), "quiet")]


def _notes(visit: Visit) -> list[str]:
    reference = _reference(visit)
    lines = [_SCALES[reference.mode_] if reference else None, interval_words(visit.assessment)]
    return [*filter(None, lines), *(f"{_sentence(note)}." for note in visit.assessment.notes)]


def _details(visit: Visit) -> list[Block]:
    attempts, reference, blocks = visit.assessment.attempts, _reference(visit), []
    scored = [each for each in attempts if each.curves]
    if visit.recording is not None:
        people = people_of(visit.recording)
        person = next((each for each in people if each.track == visit.assessment.track), people[0])
        first, last = (scored or attempts)[0].start, (scored or attempts)[-1].end
        shown = clean(person).between(first, min(last, first + _PLAYED_SECONDS))
        if reference and scored and reference.example_.shape[2] == shown.dimensions:
            caption = "The reference is pale, and keeps this person's pace. Joints at fault are red."
            tracks = [shown, reference_beside(reference, shown, scored)]
            blocks.append(player(tracks, caption, faulty_joints(shown, scored), ghost=True))
        else:
            blocks.append(player([shown], "The repetitions that were counted."))
    if not (reference and scored):
        return blocks
    curves, progress = angle_curves(reference, scored), reference.aligner_.progress_
    figures = columns(*(curves_figure(each, progress, reference.turn_) for each in curves))
    return [*blocks, figures, paragraph(_CURVES_CAPTION, "quiet")]


def _repetitions(title: str, visit: Visit) -> list[Block]:
    return [paragraph(title, "lead"), table(REPETITION_HEADER, repetition_rows(visit.assessment))]


def _progress(visits: Sequence[Visit]) -> list[Block]:
    results, figures = [each.assessment for each in visits], []
    if reference := _reference(visits[-1]):
        figures.append(progress_figure("score", visits, [each.score for each in results], reference.pass_mark_))
    if angle := results[-1].angle:
        ranges = [each.range if unsided(str(each.angle)) == unsided(angle) else None for each in results]
        figures.append(progress_figure(f"range of {unsided(angle).replace('_', ' ')}, degrees", visits, ranges))
    return [columns(*figures)]


def curves_figure(curves: AngleCurves, progress: Array, turn: str) -> Block:
    """An angle through each repetition, in the band of the references."""
    data: list[dict[str, Any]] = [
        {"y": curves.low.round(1), "line": {"width": 0}, "hoverinfo": "skip"},
        {"y": curves.high.round(1), "line": {"width": 0}, "fill": "tonexty", "fillcolor": _BAND, "hoverinfo": "skip"},
        {"y": curves.mean.round(1), "line": _DOTTED, "name": "reference"},
    ]
    for number, (degrees, fault) in enumerate(zip(curves.repetitions, curves.faulty, strict=True), 1):
        data.append(
            {"y": degrees.round(1), "line": {"color": RED if fault else BLUE, "width": 1.5}, "name": f"{number}"}
        )
    ticks = [0, int(np.argmin(np.abs(progress - 1))), len(progress) - 1]
    name = curves.angle.replace("_", " ").replace("hip flexion", "hip flexion (thigh from upright)")
    layout = _layout(f"{name}, degrees") | {"xaxis": {"tickvals": ticks, "ticktext": ["start", turn, "end"]}}
    return figure([{"mode": "lines", **trace} for trace in data], layout, 240)


def progress_figure(
    title: str, visits: Sequence[Visit], values: Sequence[float | None], goal: float | None = None
) -> Block:
    """A value at each visit, over the dates if all have one. A score gets a dotted line for its `goal`."""
    dates = [each.date.replace(tzinfo=None).isoformat() for each in visits if each.date]
    places: Sequence[Any] = (
        dates if len(dates) == len(visits) and dates == sorted(set(dates)) else range(1, len(visits) + 1)
    )
    axis: dict[str, Any] = {"tickvals": list(places[:: len(places) // 6 + 1])}
    one_day = len({date[:10] for date in dates}) < len(dates)
    if places is dates:
        axis |= {"type": "date", "tickformat": "%-d %b<br>%H:%M" if one_day else "%-d %b<br>%Y"}
    else:
        axis |= {"tickprefix": "visit "}
    data: list[dict[str, Any]] = [
        {"x": list(places), "y": values, "mode": "lines+markers", "line": {"color": BLUE}, "connectgaps": True}
    ]
    if goal is not None:
        data.append({"x": [places[0], places[-1]], "y": [goal] * 2, "mode": "lines", "line": _DOTTED})
    axes = {"xaxis": axis, "yaxis": {"rangemode": "tozero"} if goal is None else {"range": (0, 102)}}
    layout = _layout(title) | axes | {"margin": {"t": 36, "b": 44}}
    return figure([trace | {"hovertemplate": "%{y:.0f}<extra></extra>"} for trace in data], layout, 240)


def _layout(title: str) -> dict[str, Any]:
    text = figure_text(_sentence(title))
    return {"title": {"text": text, "font": {"size": 14}, "x": 0.02}, "showlegend": False, "margin": {"t": 36, "b": 28}}


def page_of(
    result: Assessment, scorer: ExerciseScorer | None = None, recording: SkeletonSequence | None = None
) -> Page:
    return exercise_page(scorer, [Visit((recording and recording.source) or "Recording", result, recording)])


def records_of(result: Assessment) -> Iterable[dict[str, Any]]:
    return ({key: row[key] for key in row if key != "path"} for row in repetition_records("", result))
