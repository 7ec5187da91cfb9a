"""Counting and measuring whatever movement a recording repeats, with no reference."""

from body4d.rehab.detection import NO_MOVEMENT, counted, tracking_fault, unfinished_note
from body4d.rehab.examples import DEFAULT_EXERCISE
from body4d.rehab.kinematics import Motion
from body4d.rehab.repetitions.candidates import Candidate, least_partial
from body4d.rehab.repetitions.main_swing import main_swing
from body4d.rehab.repetitions.measures import main_angle, measures_of, typical_ranges
from body4d.rehab.repetitions.template import MovementTemplate, moves
from body4d.rehab.scoring.consensus import LEAST_SIMILARITY, refined
from body4d.rehab.scoring.results import Assessment, Repetition


def repeated_movement(motion: Motion, side: str | None) -> Assessment:
    """The recording's own main movement serves as the template."""
    rest, swing = main_swing(motion)
    if not moves(swing):
        return Assessment(reason=NO_MOVEMENT)
    template = refined(MovementTemplate().fit(rest[None], swing[None]), [motion])
    alike = [each for each in template.best_candidates(motion) if each.similarity >= LEAST_SIMILARITY]
    candidates = [each for each in alike if each.finished]
    least = least_partial([each.height for each in candidates])
    if not (candidates := [each for each in candidates if each.height >= least]):
        return Assessment(reason="no movement goes out and comes back")
    angle = main_angle(template, typical_ranges(candidates))
    if not (
        candidates := [each for each in candidates if side is None or template.side(each.mirrored) in (None, side)]
    ):
        return Assessment(reason=f"no repetition was done on the {side} side, only on the other")
    notes = (unfinished_note(each) for each in alike if not each.finished and each.height >= least)
    return Assessment.of(counted([_measured(template, each, angle) for each in candidates])).noting(*notes)


def _measured(template: MovementTemplate, candidate: Candidate, angle: int) -> Repetition:
    measures = measures_of(template, candidate, angle)
    if reason := tracking_fault(template, candidate.motion, candidate.peak.frames):
        measures |= {"range": None, "symmetry": None, "reason": reason}
    return Repetition(DEFAULT_EXERCISE, **measures)
