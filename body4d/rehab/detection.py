"""Which repetitions a recording holds, of which exercise, and why there are none."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from body4d.rehab.kinematics import LIMBS, SEGMENTS, Motion
from body4d.rehab.repetitions.candidates import Candidate, least_full, least_partial, without_overlaps
from body4d.rehab.repetitions.main_swing import main_swing
from body4d.rehab.repetitions.template import MovementTemplate, cosine, moves
from body4d.rehab.repetitions.viterbi import viterbi
from body4d.rehab.scoring.reference import Reference
from body4d.rehab.scoring.results import Repetition
from body4d.rehab.smoothing import RATE
from sensors.anatomy.joints import SIDES, opposite
from sensors.core.arrays import finite_median, lengths

NO_MOVEMENT = "no movement was found"
_MOST_LOST = 0.25
_MOST_STRETCH = 0.13
# Radians of a segment.
_MOST_JITTER, _MOST_SWAY = 0.25, 0.25
# On a pinned side, a repetition is the other side's if its match is worse by this much.
_CLEARLY_OTHER_SIDE = 0.25
# The cost, in units of the match, of starting or stopping an exercise between two like movements. It fades with time.
_SWITCH, _FADING_SECONDS = 0.3, 20
_VIEWS = {"3D": "3D", "front": "a 2D picture from the front", "side": "a 2D picture from the side"}
_BETTER_VIEW = "keep the whole body in view, in good light"


@dataclass
class Findings:
    """Candidates in order of time, each with its exercise.

    Attributes:
        unfinished: those that the recording starts or stops in.
        other_side: those done with the side that was not asked for.
        foreign: movements that are none of the exercises.
    """

    finished: list[tuple[Reference, Candidate]] = field(default_factory=list)
    unfinished: list[tuple[Reference, Candidate]] = field(default_factory=list)
    other_side: list[tuple[Reference, Candidate]] = field(default_factory=list)
    foreign: list[tuple[Reference, Candidate]] = field(default_factory=list)


class _Proposal(NamedTuple):
    """A candidate as a repetition of one exercise. Of those that overlap, the one that sorts first is taken."""

    foreign: bool
    cost: float
    other_side: bool
    reference: Reference
    candidate: Candidate


def find(references: Sequence[Reference], motions: Sequence[Motion], side: str | None) -> list[Findings]:
    """What each recording holds. Each part of it goes to the exercise and side that explain it best."""
    proposals: list[list[_Proposal]] = [[] for _ in motions]
    for reference in references:
        template = reference.template_
        found = [
            [template.candidates(motion, mirrored) for mirrored in template.sides if motion.view == reference.view_]
            for motion in motions
        ]
        matches = iter(reference.match([each for sides in found for own in sides for each in own]).tolist())
        for own, sides in zip(proposals, found, strict=True):
            own += _proposals(reference, [list(zip(each, matches, strict=False)) for each in sides], side)
    return list(map(_findings, proposals))


def _proposals(
    reference: Reference, sides: list[list[tuple[Candidate, float]]], side: str | None
) -> Iterator[_Proposal]:
    """From the candidates on each side, with their matches."""
    pairs = [pair for each in sides for pair in each]
    known = [flag for each in sides for flag in _is_exercise(reference, each)]
    usual = np.percentile([candidate.cost for candidate, _ in compress(pairs, known)] or [0], 25)
    for (candidate, match), is_known in zip(pairs, known, strict=True):
        other_side = side is not None and reference.template_.side(candidate.mirrored) not in (None, side)
        cost = candidate.cost + usual - match + (_CLEARLY_OTHER_SIDE if other_side else 0)
        yield _Proposal(not is_known, cost, other_side, reference, candidate)


def _findings(proposals: list[_Proposal]) -> Findings:
    findings = Findings()
    for place in without_overlaps([each.candidate for each in proposals], [each[:2] for each in proposals]):
        foreign, _, unwanted, reference, candidate = proposals[place]
        own = findings.finished if candidate.finished else findings.unfinished
        (findings.foreign if foreign else findings.other_side if unwanted else own).append((reference, candidate))
    heights = [candidate.height for _, candidate in findings.finished]
    # Among many movements that are none of the exercises, one or two are like one by chance.
    if len(findings.foreign) > 2 * len(heights) and 2 * sum(heights) < sum(a.height for _, a in findings.foreign):
        findings.foreign, findings.finished = findings.foreign + findings.finished, []
    least = least_partial(heights)
    for pairs in (findings.finished, findings.unfinished):
        pairs[:] = [(reference, candidate) for reference, candidate in pairs if candidate.height >= least]
    return findings


def _is_exercise(reference: Reference, matched: list[tuple[Candidate, float]]) -> list[bool]:
    """Which candidates are the exercise. People keep to one for a while, so this is a Markov chain of two states."""
    if not matched:
        return []
    transitions = []
    for (before, _), (after, _) in pairwise(matched):
        similarity = max(float(cosine(before.swing, after.swing, reference.template_.weights)), 0)
        switch = _SWITCH * similarity * math.exp((before.peak.end - after.peak.start) / RATE / _FADING_SECONDS)
        transitions.append([(0, -switch), (-switch, 0)])
    emissions = [(0, match - reference.least_match_) for _, match in matched]
    return list(map(bool, viterbi((0, 0), transitions, emissions, (0, 0))))


def counted(attempts: Sequence[Repetition]) -> list[Repetition]:
    """The repetitions, with those marked as partial that fall well short of the person's others on that side."""
    reaches = defaultdict(list)
    for each in attempts:
        reaches[each.exercise, each.side].append(each.reach)
    least = {kind: least_full(each) for kind, each in reaches.items()}
    return [replace(each, counted=each.reach >= least[each.exercise, each.side]) for each in attempts]


def tracking_fault(template: MovementTemplate, motion: Motion, frames: slice = slice(None)) -> str | None:
    """Why these frames cannot be trusted, if they cannot. `motion` is on the references' side."""
    needed = template.needed
    lost = np.isnan(motion.pose[frames][:, needed, 0]).mean(axis=0)
    if lost.max() > _MOST_LOST:
        return f"poor tracking: the body parts that move were lost for {lost.max():.0%} of the time; {_BETTER_VIEW}"
    jitter = finite_median(lengths(motion.pose_jitter[frames][:, needed])).max()
    if np.median(motion.stretch[frames]) > _MOST_STRETCH or jitter > _MOST_JITTER:
        return f"poor tracking: the joints jump about too much to measure; {_BETTER_VIEW}"
    return None


def unfinished_note(candidate: Candidate) -> str:
    time = candidate.motion.times[candidate.peak.apex]
    return f"the repetition at {time:.1f} s is cut off or unfinished, and was not counted"


def why_none(references: Sequence[Reference], motion: Motion, findings: Findings, side: str | None) -> str:
    """The reason why no repetition was found."""
    usable = [reference for reference in references if reference.view_ == motion.view]
    if not usable:
        return f"the recording is {_VIEWS[motion.view]} and the references are {_VIEWS[references[0].view_]}"
    missing = sorted((_missing_joints(reference, motion, side) for reference in usable), key=len)
    if all(missing):
        return f"the exercise needs joints that were not tracked: {', '.join(missing[0])}"
    turned = [(r.template_, motion.mirrored if m else motion) for r in usable for m in r.template_.sides]
    if all(faults := [tracking_fault(*pair) for pair in turned]):
        return str(faults[0])
    if findings.other_side:
        return f"no repetition was done on the {side} side, only on the other"
    if findings.unfinished:
        return "no complete repetition: the recording starts or stops in the middle of one"
    if all(lists := [_missing_joints(reference, motion, side, either=False) for reference in usable]):
        lacking = lists[0]
        return f"the exercise was not seen, and joints that it may need were not tracked: {', '.join(lacking)}"
    if not moves(main_swing(motion)[1], _MOST_SWAY):
        return NO_MOVEMENT
    names = " or ".join(reference.name for reference in references)
    taught = f"it is not {names}" if len(references) > 1 or names != "exercise" else "it is unlike the references"
    supports = [candidate.support for reference, candidate in findings.foreign if reference.is_other_support(candidate)]
    if 2 * len(supports) > len(findings.foreign):
        return f"the movement is another exercise: the person {supports[0]}, and the references do not"
    rough = np.median(motion.stretch) > _MOST_STRETCH / 2
    return f"the movement is another exercise{', or too poorly tracked to tell' if rough else ''}: {taught}"


def _missing_joints(reference: Reference, motion: Motion, side: str | None, either: bool = True) -> list[str]:
    """The joints that the exercise lacks on its better side, or without `either` on its worse."""
    template, lists = reference.template_, []
    seen = np.array(motion.sequence.joints)[np.isfinite(motion.positions[..., 0]).any(axis=0)]
    for mirrored in template.sides:
        if side is None or template.side(mirrored) in (None, side):
            segments = [opposite(SEGMENTS[s]) if mirrored else SEGMENTS[s] for s in template.needed]
            absent = [name for name in segments if np.isnan(motion.whole_pose[0, SEGMENTS.index(name), 0])]
            lists.append([j for j in dict.fromkeys(j for name in absent for j in _joints(name)) if j not in seen])
    return (min if either else max)(lists, key=len)


def _joints(segment: str) -> list[str]:
    side, _, limb = segment.partition("_")
    if limb:
        return [f"{side}_{joint}" for joint in LIMBS[limb]]
    parts = {
        "trunk": ("shoulder", "hip"),
        "shoulders": ("shoulder",),
    }.get(segment, ("shoulder", "ear"))
    return [f"{side}_{part}" for part in parts for side in SIDES]
