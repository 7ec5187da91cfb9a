"""Names for the nodes of a BVH hierarchy."""

from sensors.bone_names import limb_names, unprefixed
from sensors.formats.bvh.hierarchy import Node
from sensors.joints import joint_name

_TIPS = {"head": "head_top", "ankle": "foot", "fore_foot": "foot", "wrist": "hand"}


def name_nodes(nodes: list[Node]) -> dict[int, str]:
    """A name for each node to keep. Of a human rig's end sites, those are the head's, hands' and feet's."""
    written = {place: unprefixed(node.name) for place, node in enumerate(nodes) if node.name}
    names = {place: joint_name(name) or "joint" for place, name in written.items()}
    renamed = limb_names(written)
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
