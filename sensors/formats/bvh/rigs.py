"""Our names for the joints of animation rigs, which name a joint after the bone that begins there."""

import re

from sensors.formats.bvh.hierarchy import Node
from sensors.joints import SIDES, joint_name, words

_BONES = {
    "hip": "upleg upperleg legupper thigh femur",
    "knee": "lowleg lowerleg leglower shin calf tibia leg",
    "ankle": "foot",
    "foot": "toebase toes toe toe0 ball",
    "shoulder": "upperarm uparm armupper humerus shldr arm",
    "elbow": "forearm lowerarm lowarm armlower radius",
    "wrist": "hand",
}
_PREFIX = re.compile(r"^(.*:|mixamorig\d*_?|bip0*1[ _](?=.)|cc_base_|character\d_)", re.IGNORECASE)
_TIPS = {"head": "head_top", "ankle": "foot", "fore_foot": "foot", "wrist": "hand"}


def name_nodes(nodes: list[Node]) -> dict[int, str]:
    """A name for each node to keep. Of a human rig's end sites, those are the head's, hands' and feet's."""
    written = {place: _PREFIX.sub("", node.name) for place, node in enumerate(nodes) if node.name}
    names = {place: joint_name(name) or "joint" for place, name in written.items()}
    renamed: dict[int, str] = {}
    for side in SIDES:
        stems = {stem: place for place, name in reversed(written.items()) if (stem := _stem(name, side))}
        if "leg" in stems and stems.keys() & {"shin", "calf", "knee"}:
            stems.setdefault("upleg", stems.pop("leg"))
        found = {joint: next((stems[b] for b in bones.split() if b in stems), None) for joint, bones in _BONES.items()}
        for limb in (("knee", "hip", "ankle", "foot"), ("elbow", "shoulder", "wrist")):
            if found[limb[0]] is not None or limb[0] in stems:
                taken = {"ankle", "wrist", "knee", "elbow"} & stems.keys()
                renamed |= {
                    p: f"{side}_{joint}" for joint in limb if joint not in taken and (p := found[joint]) is not None
                }
        if f"{side}_shoulder" in renamed.values() and "shoulder" in stems:
            renamed[stems["shoulder"]] = f"{side}_clavicle"
    if pelvises := [place for place, name in names.items() if name == "pelvis"]:
        renamed[min(pelvises, key=lambda place: written[place].lower() not in ("hips", "pelvis"))] = "pelvis"
    chosen, human = {name: place for place, name in renamed.items()}, any("_" in name for name in renamed.values())
    kept: dict[str, int] = {}
    for place, node in enumerate(nodes):
        name = renamed.get(place) or names.get(place)
        if name is None:
            parent = renamed.get(node.parent) or names.get(node.parent, "joint")
            side, part = parent.split("_", 1) if parent.startswith(("left_", "right_")) else ("", parent)
            name = f"{side}_{_TIPS[part]}".lstrip("_") if human and part in _TIPS else f"{parent}_site"
            if not any(node.offset) or name in chosen or name in names.values() or (human and part not in _TIPS):
                continue
        kept[name if chosen.get(name, kept.get(name, place)) == place else f"{name}_{place}"] = place
    return {place: name for name, place in kept.items()}


def _stem(name: str, side: str) -> str | None:
    """`upleg` for `LeftUpLeg`, `UpLeg.L` and `lupleg`; None for a name of the other side, or of none."""
    parts = words(name)
    if rest := [part for part in parts if part not in (side, side[0])] if {side, side[0]} & set(parts) else []:
        return "".join(rest)
    joined = "".join(parts)
    stem = joined.removeprefix(side) if joined.startswith(side) else joined.removeprefix(side[0])
    return stem if stem != joined else None
