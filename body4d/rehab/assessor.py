"""From a recording to its result, with or without references. Files and live use both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from body4d.rehab.counting import repeated_movement
from body4d.rehab.detection import Findings, counted, find, tracking_fault, unfinished_note, why_none
from body4d.rehab.kinematics import ANGLES, MEASURED, MIRRORED_ANGLES, Motion, joint_of
from body4d.rehab.people import patient_among, people_of
from body4d.rehab.repetitions.candidates import Candidate
from body4d.rehab.scoring.prescription import Prescription
from body4d.rehab.scoring.reference import Reference
from body4d.rehab.scoring.results import Assessment, Repetition
from body4d.rehab.scoring.tolerance import WORKING
from body4d.rehab.smoothing import RATE
from body4d.skeleton.cleaning import describe_gaps
from sensors._runtime.threads import one_blas_thread
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.errors import InputError, error_context
from sensors.motion import reconstruct

# A repetition is over once it is most of the way back and has stopped falling, or has stayed put for a while.
_RETURNED, _SETTLED, _STAYED = 0.8, 0.1, 2.0


class Latest(NamedTuple):
    """The repetitions that have just ended, the start of one under way (or infinity), and why there is neither."""

    ended: list[Repetition]
    under_way: float
    reason: str | None


@dataclass(frozen=True)
class Assessor:
    """The exercises to look for, and what the therapist asks. With no references, it counts and measures."""

    references: Sequence[Reference]
    prescription: Prescription

    @one_blas_thread()
    def recording(self, recording: SkeletonSequence, track: int | None = None) -> Assessment:
        """The result of the patient, with those of anyone else who exercises."""
        with error_context(getattr(recording, "source", None)):
            results = [self._person(person) for person in people_of(recording, track)]
        main = results.pop(patient_among([result.attempts for result in results]))
        if results and main.attempts:
            main = main.noting(f"{len(results) + 1} people were in view; this is track {main.track}")
        return replace(main, others=tuple(result for result in results if result.attempts))

    def latest(self, recent: SkeletonSequence, since: float, leaving: bool) -> Latest:
        """What the last seconds of one person show after the time `since`. If they are `leaving`, no more will come."""
        try:
            motion = self._motion(recent)
        except InputError as error:
            return Latest([], np.inf, error.reason)
        if not self.references:
            result = repeated_movement(motion, self.prescription.side)
            over = motion.times[-1] - (0 if leaving else _SETTLED)
            ended = [
                each for each in result.attempts if since < each.turn and each.end <= over and each.start > since - 1
            ]
            return Latest(ended, max(since, motion.times[0]) if result.attempts else np.inf, None)
        [findings] = find(self.references, [motion], self.prescription.side)
        new = [pair for pair in findings.finished if motion.times[pair[1].peak.apex] > since]
        ended = [self._judged(reference, candidate) for reference, candidate in new if leaving or _is_over(candidate)]
        moving = [motion.times[c.peak.start] for _, c in new + findings.unfinished if c.peak.rise >= c.peak.fall]
        busy = findings.finished or findings.unfinished
        reason = None if busy else why_none(self.references, motion, findings, self.prescription.side)
        return Latest(ended, min(moving, default=np.inf), reason)

    def _person(self, person: SkeletonSequence) -> Assessment:
        try:
            motion = self._motion(person)
        except InputError as error:
            return Assessment(reason=error.reason, track=person.track)
        result = self._scored(motion) if self.references else repeated_movement(motion, self.prescription.side)
        return replace(result, track=person.track, notes=()).noting(
            *person.notes, *describe_gaps(person), *result.notes
        )

    def _motion(self, person: SkeletonSequence) -> Motion:
        """2D points are compared with 2D references from the same view. For any others, a body is fitted to them."""
        motion = Motion.of(person)
        views = {reference.view_ for reference in self.references}
        return Motion.of(reconstruct(person)) if motion.view not in views and "3D" in views else motion

    def _scored(self, motion: Motion) -> Assessment:
        [findings] = find(self.references, [motion], side := self.prescription.side)
        judged = [self._judged(reference, candidate) for reference, candidate in findings.finished]
        if findings.unfinished and _is_last_stand(*findings.unfinished[-1]):
            reference, candidate = findings.unfinished.pop()
            stand = reference.judge(candidate, "the person stays standing, so there is no way down to score")
            judged.append(replace(stand, seconds=None))
        attempts = counted(sorted(judged, key=lambda each: each.turn))
        result = Assessment.of(attempts, None if attempts else why_none(self.references, motion, findings, side))
        return result.noting(*_left_out(findings, side), *self._unjudged(attempts))

    def _judged(self, reference: Reference, candidate: Candidate) -> Repetition:
        reason = tracking_fault(reference.template_, candidate.motion, candidate.peak.frames)
        return reference.judge(candidate, reason, self.prescription)

    def _unjudged(self, attempts: Sequence[Repetition]) -> list[str]:
        references, joints = {reference.name: reference for reference in self.references}, []
        for attempt in attempts:
            if attempt.curves is not None:
                reference, named = references[attempt.exercise], self.prescription.named(attempt.mirrored)
                wanted = reference.limits_.roles_ <= WORKING if named is None else named
                lacking = wanted & np.isnan(attempt.curves.angles - reference.band_.mean_).all(axis=0)
                lacking &= np.isfinite(reference.band_.mean_).all(axis=0) | (named is not None)
                names = np.array(ANGLES)[lacking[MIRRORED_ANGLES] if attempt.mirrored else lacking]
                joints += [joint_of(name) for name in names if name in MEASURED and name.endswith("flexion")]
        return [f"not tracked, so not judged: {', '.join(dict.fromkeys(joints))}".replace("_", " ")] if joints else []


def _is_over(candidate: Candidate) -> bool:
    peak = candidate.peak
    since = (len(candidate.motion) - 1 - peak.end) / RATE
    return since >= (_SETTLED if peak.fall >= _RETURNED * peak.rise else _STAYED)


def _is_last_stand(reference: Reference, candidate: Candidate) -> bool:
    """Chair stands are counted on the way up, so a set may end on the feet."""
    ready = reference.mode_ == "definition" and reference.name == "sit_to_stand"
    return ready and candidate.peak.rise > candidate.peak.fall and candidate.progress.max() >= _RETURNED


def _left_out(findings: Findings, side: str | None) -> list[str]:
    if not findings.finished:
        return []
    notes = [unfinished_note(candidate) for _, candidate in findings.unfinished]
    if unlike := sum(candidate.finished and candidate.peak.height > 0.5 for _, candidate in findings.foreign):
        notes.append(f"movements too unlike the references to count were left out: {unlike}")
    if findings.other_side:
        notes.append(f"repetitions that were not on the {side} side were left out: {len(findings.other_side)}")
    return notes
