"""The joints of a table, from the names in its header."""

import re

import numpy as np

from sensors.arrays import Array
from sensors.formats.numbered import fitting_layout, name_joints
from sensors.formats.options import ReadOptions
from sensors.joints import HAND_JOINTS, SIDES, words
from sensors.layouts import LAYOUTS, Layout, as_layout
from sensors.markers import PLACED, joint_centres


def named_joints(names: list[str], values: Array, options: ReadOptions) -> tuple[Layout, Array, list[str]]:
    """The layout and its values, for joints that are named, numbered, or a laboratory's markers."""
    if all(name[-1:].isdigit() for name in names) and (numbered := _numbered(names, values, options)):
        return numbered
    if values.shape[2] == 3 and any("asi" in name for name in names) and (joints := joint_centres(names, values)):
        return as_layout(joints), np.stack(list(joints.values()), axis=1), [PLACED]
    return as_layout(names), values, []


def _numbered(names: list[str], values: Array, options: ReadOptions) -> tuple[Layout, Array, list[str]] | None:
    """The same for names such as `12` or `left_hand_3`; None if they fit no layout."""
    parts: dict[str, dict[int, int]] = {}
    for place, name in enumerate(names):
        if not (match := re.fullmatch(r"(\D*?)_?(\d+)(?:\.0)?", name)):
            return None
        parts.setdefault(match[1], {})[int(match[2])] = place
    places = {stem: [part[number] for number in sorted(part)] for stem, part in parts.items()}
    if len(places) > 1:
        hands = {
            f"{side}_{joint}": place
            for side in SIDES
            for stem, part in places.items()
            if side in words(stem) and len(part) == len(HAND_JOINTS)
            for joint, place in zip(HAND_JOINTS, part, strict=True)
        }
        body = [part for part in places.values() if len(part) == len(LAYOUTS["mediapipe"])]
        if hands and (options.kind == "hands" or not body):
            return as_layout(hands), values[:, list(hands.values())], []
        if not body:
            return None
        places = {"": body[0]}
    ordered = values[:, next(iter(places.values()))]
    if not (options.layout or fitting_layout(ordered[..., :2])):
        return None
    layout, notes = name_joints(ordered[..., :2], options.layout)
    return layout, ordered, notes
