"""Putting one sensor's skeleton into another's joints."""

from collections.abc import Sequence

import numpy as np

from sensors.anatomy.conventions import STANDING_OR_LYING, turn_y_up
from sensors.anatomy.joints import SIDES, both_sides
from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import segments_of
from sensors.anatomy.skeleton import SkeletonSequence

# Joints that some sensors lack, as weighted sums of others. The first recipe that fits is used.
_RECIPES: dict[str, list[dict[str, float]]] = {
    "pelvis": [dict.fromkeys(both_sides("hip"), 0.5)],
    "neck": [dict.fromkeys(both_sides("shoulder"), 0.5)],
    "spine": [dict.fromkeys(both_sides("hip"), 0.3) | dict.fromkeys(both_sides("shoulder"), 0.2)],
    "chest": [dict.fromkeys(both_sides("hip"), 0.15) | dict.fromkeys(both_sides("shoulder"), 0.35)],
    "head": [dict.fromkeys(both_sides("ear"), 0.5), {"nose": 1.0}],
    **{f"{side}_hand": [{f"{side}_wrist": 1.3, f"{side}_elbow": -0.3}] for side in SIDES},
}


def match_joints(
    sequence: SkeletonSequence, joints: Sequence[str], needed_by: str = "this task", optional: Sequence[str] = ()
) -> SkeletonSequence:
    """The sequence with exactly these joints, matched by name.

    A missing pelvis, spine, chest, neck, head or hand is placed from its neighbours. If the rest that are
    missing are all `optional`, they are NaN. Otherwise `MissingJointsError` names them.
    """
    if sequence.joints == tuple(joints):
        return sequence
    for joint in joints:
        recipes = (recipe for recipe in _RECIPES.get(joint, []) if all(part in sequence.layout for part in recipe))
        if joint not in sequence.layout and (recipe := next(recipes, None)):
            sequence = _with_joint(sequence, joint, recipe)
    if set(missing := [joint for joint in joints if joint not in sequence.layout]) <= set(optional):
        for joint in missing:
            sequence = _with_joint(sequence, joint, {sequence.joints[0]: np.nan})
    # `select` keeps the name of a joint that stands in for another, which the layout may have too.
    return sequence.select(joints, needed_by).replace(layout=Layout(tuple(joints)))


def source_kind(layout: Layout) -> str:
    """What to ask of a camera or a video in order to get these joints."""
    limbs = len(segments_of(layout)[0])
    return "hands" if not limbs and any("thumb" in joint for joint in layout.joints) else "skeleton"


def stand_on_z(examples: Sequence[SkeletonSequence]) -> bool:
    """Whether a body that may be standing on z or lying along it is standing, going by the examples of a task.

    It is, unless more of them are in that doubt than are known to stand on z, as exercises on a bed would be.
    """
    in_doubt = sum(STANDING_OR_LYING in example.notes for example in examples)
    return in_doubt <= sum(example.source_up == "z" for example in examples)


def stood_up(sequence: SkeletonSequence) -> SkeletonSequence:
    """The sequence with z taken for up, if it was in doubt between standing on z and lying along it."""
    if STANDING_OR_LYING not in sequence.notes:
        return sequence
    notes = tuple(note for note in sequence.notes if note != STANDING_OR_LYING)
    return sequence.replace(positions=turn_y_up(sequence.positions, "z"), source_up="z", notes=notes)


def _with_joint(sequence: SkeletonSequence, joint: str, recipe: dict[str, float]) -> SkeletonSequence:
    parts, confidence = sequence.layout.indices(recipe), sequence.confidence
    path = np.array(list(recipe.values())) @ sequence.positions[:, parts]
    return sequence.replace(
        positions=np.concatenate([sequence.positions, path[:, None]], axis=1),
        layout=Layout((*sequence.joints, joint)),
        confidence=None if confidence is None else np.column_stack([confidence, confidence[:, parts].min(axis=1)]),
    )
