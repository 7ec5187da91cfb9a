"""Which repetitions a recording holds, of which exercise, and why there are none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from body4d.rehab.channels import LIMBS, SEGMENTS
from body4d.rehab.consensus import main_swing
from body4d.rehab.motion import Motion
from body4d.rehab.pattern import Attempt, is_fidget, moves, without_overlaps
from body4d.rehab.reference import Reference
from sensors.arrays import finite_median, lengths
from sensors.joints import SIDES, opposite

NO_MOVEMENT = "no movement was found"
_MOST_LOST = 0.25
_MOST_STRETCH = 0.13
# Radians of a segment.
_MOST_JITTER, _MOST_SWAY = 0.25, 0.25
# On a pinned side, a repetition is the other side's if its match is worse by this much.
_CLEARLY_OTHER_SIDE = 0.25
_VIEWS = {"3D": "3D", "front": "a 2D picture from the front", "side": "a 2D picture from the side"}
_BETTER_VIEW = "keep the whole body in view, in good light"


@dataclass
class Findings:
    """Attempts in order of time, each with its exercise.

    Attributes:
        unfinished: those that the recording starts or stops in.
        other_side: those done with the side that was not asked for.
        foreign: movements that are none of the exercises.
    """

    finished: list[tuple[Reference, Attempt]] = field(default_factory=list)
    unfinished: list[tuple[Reference, Attempt]] = field(default_factory=list)
    other_side: list[tuple[Reference, Attempt]] = field(default_factory=list)
    foreign: list[tuple[Reference, Attempt]] = field(default_factory=list)


def find(references: Sequence[Reference], motion: Motion, side: str | None) -> Findings:
    """Each stretch goes to the exercise and side that explain it best."""
    candidates, costs = [], []
    for reference in references:
        if reference.view_ != motion.view:
            continue
        pattern = reference.pattern_
        attempts = [a for mirrored in pattern.sides for a in pattern.attempts(motion, mirrored)]
        matching = [a.cost for a in attempts if reference.match(a) >= reference.least_match_]
        # People keep to one exercise for a while, so its other repetitions vouch for a doubtful one.
        usual = np.percentile(matching, 25) if matching else 0
        for attempt in attempts:
            unwanted = side is not None and pattern.side(attempt.mirrored) not in (None, side)
            foreign = reference.match(attempt) < reference.least_match_
            candidates.append((reference, attempt, unwanted, foreign))
            costs.append(
                attempt.cost + usual - reference.match(attempt) + _CLEARLY_OTHER_SIDE * unwanted + 99 * foreign
            )
    findings = Findings()
    for place in without_overlaps([candidate[1] for candidate in candidates], costs):
        reference, attempt, unwanted, foreign = candidates[place]
        own = findings.finished if attempt.finished else findings.unfinished
        (findings.foreign if foreign else findings.other_side if unwanted else own).append((reference, attempt))
    heights = [attempt.hump.height for _, attempt in findings.finished]
    # Among many movements that are none of the exercises, one or two are like one by chance.
    if len(findings.foreign) > 2 * len(heights) and 2 * sum(heights) < sum(a.hump.height for _, a in findings.foreign):
        findings.foreign, findings.finished = findings.foreign + findings.finished, []
    for found in (findings.finished, findings.unfinished):
        found[:] = [pair for pair in found if not is_fidget(pair[1].hump.height, heights)]
    return findings


def tracking_fault(reference: Reference, motion: Motion, frames: slice = slice(None)) -> str | None:
    """Why these frames cannot be trusted, if they cannot. `motion` is on the references' side."""
    needed = reference.pattern_.needed
    lost = np.isnan(motion.pose[frames][:, needed, 0]).mean(axis=0)
    if lost.max() > _MOST_LOST:
        return f"poor tracking: the body parts that move were lost for {lost.max():.0%} of the time; {_BETTER_VIEW}"
    jitter = finite_median(lengths(motion.pose_jitter[frames][:, needed])).max()
    if np.median(motion.stretch[frames]) > _MOST_STRETCH or jitter > _MOST_JITTER:
        return f"poor tracking: the joints jump about too much to measure; {_BETTER_VIEW}"
    return None


def why_none(references: Sequence[Reference], motion: Motion, findings: Findings, side: str | None) -> str:
    """The reason why no repetition was found."""
    usable = [reference for reference in references if reference.view_ == motion.view]
    if not usable:
        return f"the recording is {_VIEWS[motion.view]} and the references are {_VIEWS[references[0].view_]}"
    missing = [_missing_joints(reference, motion, side) for reference in usable]
    if all(missing):
        return f"the exercise needs joints that were not tracked: {', '.join(min(missing, key=len))}"
    turned = [(r, motion.mirrored if m else motion) for r in usable for m in r.pattern_.sides]
    if all(faults := [tracking_fault(*pair) for pair in turned]):
        return str(faults[0])
    if findings.other_side:
        return f"no repetition was done on the {side} side, only on the other"
    if findings.unfinished:
        return "no complete repetition: the recording starts or stops in the middle of one"
    if not moves(main_swing(motion)[1], _MOST_SWAY):
        return NO_MOVEMENT
    if lacking := _missing_joints(usable[0], motion, side, either=False):
        return f"the exercise was not seen, and joints that it may need were not tracked: {', '.join(lacking)}"
    names = " or ".join(reference.name for reference in references)
    taught = f"it is not {names}" if len(references) > 1 or names != "exercise" else "it is unlike the references"
    rough = np.median(motion.stretch) > _MOST_STRETCH / 2
    return f"the movement is another exercise{', or too poorly tracked to tell' * bool(rough)}: {taught}"


def _missing_joints(reference: Reference, motion: Motion, side: str | None, either: bool = True) -> list[str]:
    """The joints that the exercise lacks on its better side, or without `either` on its worse."""
    pattern, lists = reference.pattern_, []
    seen = np.array(motion.sequence.joints)[np.isfinite(motion.positions[..., 0]).any(axis=0)]
    for mirrored in pattern.sides:
        if side is None or pattern.side(mirrored) in (None, side):
            segments = [opposite(SEGMENTS[s]) if mirrored else SEGMENTS[s] for s in pattern.needed]
            absent = [name for name in segments if np.isnan(motion.whole_pose[0, SEGMENTS.index(name), 0])]
            lists.append([j for j in dict.fromkeys(j for name in absent for j in _joints(name)) if j not in seen])
    return (min if either else max)(lists, key=len)


def _joints(segment: str) -> list[str]:
    side, _, limb = segment.partition("_")
    if limb:
        return [f"{side}_{joint}" for joint in LIMBS[limb]]
    parts = {"trunk": ("shoulder", "hip"), "shoulders": ("shoulder",), "head": ("shoulder", "ear")}[segment]
    return [f"{side}_{part}" for part in parts for side in SIDES]
