"""The page of `body4d rehab score`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from body4d.rehab import Assessment, ExerciseScorer
from body4d.rehab.comparison import angle_curves, faulty_joints, reached, reference_beside
from body4d.rehab.reference import Reference
from body4d.skeleton import clean
from sensors import SkeletonSequence
from sensors.files import PathLike
from tasks.outputs import MOST_SCENES
from tasks.reports.page import Block, columns, heading, paragraph, table, write_page
from tasks.reports.player import player
from tasks.reports.rehab_figures import curves_figure, progress_figure
from tasks.reports.rehab_tables import REPETITION_HEADER, headline, repetition_rows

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


def write_report(scorer: ExerciseScorer, visits: Sequence[Visit], path: PathLike) -> None:
    write_page(path, "Exercise report", report_blocks(scorer, visits))


def report_blocks(scorer: ExerciseScorer, visits: Sequence[Visit]) -> list[Block]:
    """All the visits in a table; then for each exercise its last visit in full, the progress, and the earlier ones."""
    blocks = [] if visits[-1].assessment.attempts else _summary(visits[-1])
    if len(visits) > 1:
        rows = [[each.name, headline(each.assessment), "; ".join(each.assessment.feedback[:1])] for each in visits]
        blocks.append(table(["Recording", "Result", "Main fault"], rows))
    for reference in scorer.references_:
        if own := [part for visit in visits if (part := _part_of(visit, reference.name)).assessment.attempts]:
            *earlier, last = own
            if sum(block["kind"] == "player" for block in blocks) >= MOST_SCENES:
                last = replace(last, recording=None)
            blocks += [heading(reference.name)] * (len(scorer.references_) > 1)
            blocks += [*_summary(last), *_details(reference, last), *_repetitions("Each repetition", last)]
            blocks += _progress(reference, own) if earlier else []
            for visit in reversed(earlier):
                blocks += _repetitions(f"Earlier visit: {visit.name}", visit)
    scales = " ".join(dict.fromkeys(_SCALES[reference.mode_] for reference in scorer.references_))
    return [*blocks, heading("About"), paragraph(f"{scales} body4d is not a medical device.", "quiet")]


def _part_of(visit: Visit, exercise: str) -> Visit:
    own = Assessment.of([each for each in visit.assessment.attempts if each.exercise == exercise])
    return replace(visit, assessment=replace(own, notes=visit.assessment.notes, track=visit.assessment.track))


def _summary(visit: Visit) -> list[Block]:
    text = headline(visit.assessment)
    return [
        paragraph(visit.name, "quiet"),
        paragraph(text[0].upper() + text[1:], "lead"),
        *(paragraph(f"{line[0].upper()}{line[1:]}.", "warning") for line in visit.assessment.feedback),
        *(paragraph(f"Note: {note}.", "quiet") for note in visit.assessment.notes),
    ]


def _details(reference: Reference, visit: Visit) -> list[Block]:
    if not (scored := [each for each in visit.assessment.attempts if each.curves]):
        return []
    blocks = []
    if (whole := visit.recording) is not None:
        person = next((each for each in whole.others if each.track == visit.assessment.track), whole)
        shown = clean(person).between(scored[0].start, min(scored[-1].end, scored[0].start + _PLAYED_SECONDS))
        caption = "The reference is pale, and keeps this person's pace. Joints at fault are red."
        tracks = [shown, reference_beside(reference, shown, scored)]
        blocks.append(player(tracks, caption, faulty_joints(shown, scored), ghost=True))
    curves, progress = angle_curves(reference, scored), reference.aligner_.progress_
    figures = columns(*(curves_figure(each, progress, reference.turn_) for each in curves))
    return [*blocks, paragraph(_CURVES_CAPTION, "quiet"), figures]


def _repetitions(title: str, visit: Visit) -> list[Block]:
    return [paragraph(title, "lead"), table(REPETITION_HEADER, repetition_rows(visit.assessment))]


def _progress(reference: Reference, visits: Sequence[Visit]) -> list[Block]:
    figures = [progress_figure("score", [each.assessment.score for each in visits], reference.pass_mark_, (0, 102))]
    peaks = [reached(reference, each.assessment.attempts) for each in visits]
    if known := next((peak for peak in peaks if peak), None):
        title = f"{known[0].replace('_', ' ')} reached, degrees"
        figures.append(progress_figure(title, [peak and peak[1] for peak in peaks], known[2]))
    return [paragraph("Progress", "lead"), columns(*figures)]
