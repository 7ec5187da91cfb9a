"""All that is learned about one exercise."""

from collections import Counter
from collections.abc import Sequence, Sized
from dataclasses import replace
from itertools import islice
from typing import Any, Self

import numpy as np

from body4d.rehab.examples import Example
from body4d.rehab.kinematics import ANGLES, MIRRORED_ANGLES, THIGHS, Motion, mirror_angles
from body4d.rehab.repetitions.candidates import Candidate, full_ones
from body4d.rehab.repetitions.measures import main_angle, measures_of, ranges_of, typical_ranges
from body4d.rehab.repetitions.mismatch import MISMATCH_WEIGHTS, SAME_EXERCISE_BIAS, Mismatch, pose_mismatches
from body4d.rehab.scoring.alignment import Aligner, Curves, stacks_of
from body4d.rehab.scoring.consensus import consensus_repetitions
from body4d.rehab.scoring.feedback import Wording
from body4d.rehab.scoring.limits import PASS_MARK, Limits, look_like_one_person, score_of
from body4d.rehab.scoring.normative_band import Deviations, NormativeBand
from body4d.rehab.scoring.prescription import Prescription
from body4d.rehab.scoring.quality_model import QualityModel, shakiness, sizes_of
from body4d.rehab.scoring.results import MOST_FAULTS, Fault, Repetition
from body4d.rehab.scoring.targets import angle_fault, tempo_fault
from body4d.rehab.scoring.tolerance import BEYOND, MAIN, PATH, SHORT, combined
from body4d.temporal.clips import interpolate
from body4d.temporal.estimator import Estimator
from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array, or_zero
from sensors.core.errors import InputError

# With clinicians' scores, the recordings from this percentile up are the references.
_BEST_PERCENTILE = 60
# With this many of the rarer kind of example, what they teach counts as much as the plain distance.
_HALF_TRUST = 5
_SEVERITY_PER_LOG_ODDS = 0.25
# A fault that the incorrect examples never showed still fails, at this multiple of its limit.
_UNSEEN_FAULT = 1.4
_LEAST_MATCH = 0.55
_COMMON = 0.15
_LEAST_JOINT_SHARE = 0.3
_LEARNED = ("labels", "scores")
_AS_SHOWN = Prescription()
# One person's pace is a habit. Where several agree on one, going this many spreads faster is a fault.
_PEOPLE_WHO_SET_A_TEMPO, _MOST_HASTE = 3, 3
_MATCH_PER_LOG_ODDS = 0.1


class Reference(Estimator):
    """One exercise: how to find it, what good repetitions look like, and how to score the others.

    Attributes:
        mode_: `references`, `labels` or `scores`, for what it was fitted on; `definition` for a ready exercise.
        pass_mark_: the score from which a repetition is good and gets no feedback.
        joints_, example_: the most typical reference repetition, as (steps, joints, dimensions) positions.
        supports_: whether the examples sit down, stay on their feet, or both.
        angle_: the name of the angle by which the exercise is measured.
        skeletons_: the examples themselves, so that the exercise can be fitted again.
        notes: what a user should know about the fit. They name files, so they are not saved.
    """

    supports_: tuple[str, ...] = ()
    lying_: bool | None = None
    skeletons_: Sequence[dict[str, Any]] = ()
    notes: Sequence[str] = ()

    def __init__(self, name: str = "exercise") -> None:
        self.name = name

    def fit(self, examples: Sequence[Example], strict: bool = True) -> Self:
        """Learn from examples of this exercise. Without `strict`, references that disagree are not refused."""
        self.mode_, self.pass_mark_, good = _references(examples)
        self.template_, found, self.notes = consensus_repetitions(good, strict and self.mode_ != "scores")
        candidates = [candidate for each in found for candidate in each]
        self.view_, self.count_ = candidates[0].motion.view, len(candidates)
        self.lying_ = candidates[0].motion.lying
        self.turn_ = "furthest" if self.lying_ else self.template_.turn
        self.supports_ = self._supports(candidates)
        self.aligner_ = Aligner().fit(self.template_, candidates)
        curves = [self.aligner_.align(candidate) for candidate in candidates]
        people = np.array([example.person for example, each in zip(good, found, strict=True) for _ in each])
        people = np.zeros_like(people) if look_like_one_person(curves) else people
        self.people_ = len(set(people))
        self.band_ = NormativeBand().fit(curves, self.template_.two_sided_, self.people_)
        self.limits_ = Limits().fit(
            self.template_, self.band_, self.aligner_.progress_, self.people_, self.view_ != "3D", curves
        )
        self.angle_ = ANGLES[main_angle(self.template_, typical_ranges(candidates))]
        self.skeletons_ = [example.stored() for example in examples]
        self.least_match_ = _LEAST_MATCH
        typical = int(np.argmin([candidate.cost for candidate in candidates]))
        self._keep_example(candidates[typical], curves[typical])
        if self.mode_ != "references":
            pairs = zip(candidates, curves, strict=True)
            aligned = {example.place: list(islice(pairs, len(each))) for example, each in zip(good, found, strict=True)}
            self._fit_quality_model([example for example in examples if example.motion.view == self.view_], aligned)
        return self

    def _supports(self, candidates: Sequence[Candidate]) -> tuple[str, ...]:
        seen = Counter(candidate.support for candidate in candidates if self.template_.bends_both_legs)
        return tuple(kind for kind, count in seen.items() if kind and count >= _COMMON * len(candidates))

    def _keep_example(self, candidate: Candidate, curves: Curves) -> None:
        motion = candidate.motion
        self.joints_, self.example_mirrored_ = motion.sequence.joints, candidate.mirrored
        self.example_ = interpolate(motion.positions, np.interp(curves.times, motion.times, np.arange(len(motion))))

    def _fit_quality_model(
        self, examples: Sequence[Example], aligned: dict[int, list[tuple[Candidate, Curves]]]
    ) -> None:
        """`aligned` has the repetitions that are already known, by their example's place."""
        by_score = self.mode_ == "scores"
        known = [example for example in examples if (example.score if by_score else example.correct) is not None]
        found = [
            aligned.get(example.place) or [(a, self.aligner_.align(a)) for a in self.best_candidates(example.motion)]
            for example in known
        ]
        candidates, curves = zip(*(pair for each in found for pair in each), strict=True)
        self.supports_ = self._supports(candidates)
        # What the user calls this exercise, however badly done, must not be taken for another.
        matches = [each.max() for each in split_like(self.match(candidates), found)]
        self.least_match_ = float(np.clip(np.percentile(matches, 3) - 0.05, _LEAST_MATCH - 0.15, _LEAST_MATCH))
        sizes = split_like(np.concatenate([self._sizes(each) for each in stacks_of(curves)]), found)
        if by_score:
            scores = np.array([example.score for example in known])
            self.quality_model_ = QualityModel().fit_scores(np.array([np.mean(each, axis=0) for each in sizes]), scores)
            return
        incorrect = np.repeat([not example.correct for example in known], [len(each) for each in sizes])
        self.quality_model_ = QualityModel().fit_labels(np.concatenate(sizes), incorrect)
        fewest = min(incorrect.sum(), (~incorrect).sum())
        self.trust_ = float(fewest / (fewest + _HALF_TRUST))

    def best_candidates(self, motion: Motion) -> list[Candidate]:
        """The repetitions of a recording that is known to show this exercise; at worst, all of it as one."""
        candidates = self.template_.best_candidates(motion)
        return full_ones([a for a in candidates if a.finished] or candidates) or [self.template_.whole(motion)]

    def match(self, candidates: Sequence[Candidate]) -> Array:
        """(candidates,) about 1 for the references' movement, `_LEAST_MATCH` at even odds, and less for another."""
        if not candidates:
            return np.zeros(0)
        log_odds = SAME_EXERCISE_BIAS - self.mismatches(candidates) @ MISMATCH_WEIGHTS
        return _LEAST_MATCH + _MATCH_PER_LOG_ODDS * log_odds

    def mismatches(self, candidates: Sequence[Candidate]) -> Array:
        """(candidates, `Mismatch`): the signs that each is another exercise."""
        main, uses_legs = self.limits_.roles_ == MAIN, self.template_.working[THIGHS].any()
        ranges = np.array([ranges_of(each, main) for each in candidates])
        moved = np.fmax.reduce(ranges / (self.limits_.ranges_[main] + 1e-9), axis=1)
        signs: dict[str, Any] = pose_mismatches(self.template_, candidates)
        signs["carried"] = moved < _LEAST_JOINT_SHARE * np.minimum([each.height for each in candidates], 1)
        signs["support"] = [
            (uses_legs and self.lying_ not in (None, each.motion.lying)) or self.is_other_support(each)
            for each in candidates
        ]
        return or_zero(np.column_stack([signs[name] for name in Mismatch._fields]))

    def is_other_support(self, candidate: Candidate) -> bool:
        """Whether someone plainly sits where the examples plainly squat, or the other way round."""
        return bool(self.supports_) and candidate.support not in (None, *self.supports_)

    def _sizes(self, curves: Curves) -> Array:
        sides = [curves, curves.mirrored()] if self.template_.two_sided_ else [curves]
        sizes = np.mean([sizes_of(self.band_.deviations(each, self.template_.working)) for each in sides], axis=0)
        # Clinicians mark down shaking. With labels alone it taught nothing.
        return np.concatenate([sizes, shakiness(curves)], axis=-1) if self.mode_ == "scores" else sizes

    def _learned_score(self, curves: Curves, ratios: Array) -> Array:
        badness = self.quality_model_.badness(self._sizes(curves))
        if self.mode_ == "scores":
            return np.clip(-badness, 0, 100)
        severity = np.exp(_SEVERITY_PER_LOG_ODDS * badness * self.trust_) * combined(ratios) ** (1 - self.trust_)
        return score_of(np.maximum(severity, ratios.max(axis=(-2, -1)) / _UNSEEN_FAULT**self.trust_))

    def _haste(self, deviations: Deviations) -> Array:
        """Its severity, or 0 where it is no fault."""
        hasty = (deviations.haste_z > _MOST_HASTE) & (self.people_ >= _PEOPLE_WHO_SET_A_TEMPO)
        return np.where(hasty, deviations.haste_z / _MOST_HASTE, 0)

    def scores(self, candidates: Sequence[Candidate]) -> Array:
        """The scores that `judge` gives with no prescription, for many candidates at once and with no feedback."""
        scores = []
        for curves in stacks_of([self.aligner_.align(each) for each in candidates]):
            deviations = self.band_.deviations(curves, self.template_.working)
            ratios = self.limits_.ratios(self.limits_.errors(self.band_, curves, deviations))
            own = self._learned_score(curves, ratios) if self.mode_ in _LEARNED else score_of(combined(ratios))
            scores.append(np.minimum(own, score_of(self._haste(deviations))))
        return np.concatenate(scores)

    def judge(self, candidate: Candidate, reason: str | None = None, asked: Prescription = _AS_SHOWN) -> Repetition:
        """The candidate with its score and faults, or with the `reason` why it gets none."""
        measures = measures_of(self.template_, candidate, ANGLES.index(self.angle_))
        plain = Repetition(self.name, mirrored=candidate.mirrored, **measures)
        if reason:
            return replace(plain, reason=reason)
        curves = self.aligner_.align(candidate)
        deviations = self.band_.deviations(curves, self.template_.working)
        errors = self.limits_.errors(self.band_, curves, deviations)
        ratios, missed = self._prescribed(
            self.limits_.ratios(errors, asked.named(plain.mirrored)), plain, curves, asked
        )
        wording = Wording(self.band_, self.aligner_.progress_, self.turn_, curves, deviations, errors, plain.mirrored)
        if asked.seconds is None and (haste := float(self._haste(deviations))):
            missed.append(wording.haste(haste))
        # What was learned of the whole body does not apply where the therapist has said what matters.
        learned = self.mode_ in _LEARNED and not (asked.joints or asked.targets)
        own = float(self._learned_score(curves, ratios) if learned else score_of(combined(ratios)))
        mark = self.pass_mark_ if learned else PASS_MARK
        faults = [fault for fault in missed if fault.severity > 1]
        faults += wording.faults(ratios, nearest=not faults) if own < mark else []
        score = min([own, *(score_of(fault.severity) for fault in missed if fault.severity > 1 or not learned)])
        shown = tuple(faults[:MOST_FAULTS])
        return replace(plain, curves=curves, score=float(score), faults=shown, spread=self.limits_.spread)

    def _prescribed(
        self, ratios: Array, repetition: Repetition, curves: Curves, asked: Prescription
    ) -> tuple[Array, list[Fault]]:
        """The ratios without those that the therapist's wishes replace, and the targets that were missed."""
        own, missed = curves.mirrored() if repetition.mirrored else curves, list[Fault]()
        travelled = self.band_.travelled[self.limits_.turn_].mean(axis=0)
        ways = np.sign(travelled) * (self.limits_.roles_ == MAIN)
        ways = mirror_angles(ways) if repetition.mirrored else ways
        for name, bounds in asked.targeted(repetition.side):
            angle = ANGLES.index(name)
            missed += angle_fault(own, name, bounds, ways[angle])
            ratios[:, MIRRORED_ANGLES[angle] if repetition.mirrored else angle] = 0
            # The angles that make an exercise move together, so a target for one sets the range of all.
            if ways[angle]:
                ratios[np.ix_([PATH, SHORT, BEYOND], self.limits_.roles_ == MAIN)] = 0
        if asked.side and self.template_.two_sided_:
            ratios[:, [angle.startswith((SIDES[asked.side == "left"], "uneven")) for angle in ANGLES]] = 0
        if asked.seconds and repetition.seconds:
            missed += tempo_fault(repetition.start, repetition.seconds, asked.seconds)
        return ratios, sorted(missed, key=lambda fault: -fault.severity)


def split_like(values: Array, groups: Sequence[Sized]) -> list[Array]:
    """The rows of `values` in runs as long as each of the `groups`."""
    return np.split(values, np.cumsum([len(group) for group in groups])[:-1])


def _references(examples: Sequence[Example]) -> tuple[str, float, list[Example]]:
    """The mode, the pass mark, and the examples that show how the exercise should be done."""
    scores = [example.score for example in examples if example.score is not None]
    if len(set(scores)) > 1:
        mark = float(np.percentile(scores, _BEST_PERCENTILE))
        return "scores", mark, [e for e in examples if (e.correct if e.score is None else e.score >= mark)]
    if not any(example.correct is not None for example in examples):
        return "references", PASS_MARK, list(examples)
    if not (good := [example for example in examples if example.correct]):
        raise InputError("no recording is labelled correct; add at least one good one")
    return "labels" if any(example.correct is False for example in examples) else "references", PASS_MARK, good
