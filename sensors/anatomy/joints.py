"""Joint names: one spelling for each, and how the joints hang together."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

SIDES = ("left", "right")

# Our name, then what other tools call the same joint. Word order and case do not matter.
_MIDLINE_SYNONYMS = {
    "pelvis": ("hip center", "hip centre", "hip centro", "spine base", "hips", "mid hip", "root", "waist"),
    "spine": ("spine mid", "spine navel", "torso"),
    "chest": ("spine chest", "thorax"),
    "neck": ("shoulder center", "shoulder centre", "spine shoulder", "mid shoulder", "head bottom", "neck 01"),
    "head": (),
    "head_top": ("head tip", "head end"),
    "nose": (),
}
_SIDED_SYNONYMS = {
    "clavicle": ("collar",),
    "shoulder": (),
    "elbow": (),
    "wrist": (),
    "hand": (),
    "hand_tip": (),
    "thumb": (),
    "index": (),
    "pinky": (),
    "hip": (),
    "knee": (),
    "ankle": (),
    "heel": (),
    "foot": ("toe", "toes", "foot index", "big toe", "toe base"),
    "small_toe": (),
    "eye": (),
    "ear": (),
}
# What FreeMoCap and scripts around MediaPipe put before the name of a joint.
_PREFIXES = {"body", "pose", "mediapipe"}
_SIDE_SPELLINGS = {"l": "left", "r": "right"}

_MIDLINE_PARENTS = {
    "spine": "pelvis",
    "chest": "spine",
    "spine_shoulder": "chest",
    "neck": "spine_shoulder",
    "head": "neck",
    "head_top": "head",
    "nose": "head",
}
_SIDED_PARENTS = {
    "clavicle": "neck",
    "shoulder": "clavicle",
    "elbow": "shoulder",
    "wrist": "elbow",
    "hand": "wrist",
    "hand_tip": "hand",
    "thumb": "wrist",
    "index": "wrist",
    "pinky": "wrist",
    "hip": "pelvis",
    "knee": "hip",
    "ankle": "knee",
    "heel": "ankle",
    "foot": "ankle",
    "small_toe": "ankle",
    "eye": "nose",
    "ear": "eye",
    "eye_inner": "eye",
    "eye_outer": "eye",
    "mouth": "nose",
}
_FINGERS = [
    ["wrist", *(f"{finger}_{knuckle}" for knuckle in knuckles)]
    for finger in ("thumb", "index_finger", "middle_finger", "ring_finger", "pinky")
    for knuckles in [("cmc", "mcp", "ip", "tip") if finger == "thumb" else ("mcp", "pip", "dip", "tip")]
]
_HAND_PARENTS = {joint: parent for finger in _FINGERS for parent, joint in pairwise(finger)}
HAND_JOINTS = ("wrist", *_HAND_PARENTS)
PARENTS = (
    _MIDLINE_PARENTS
    | _HAND_PARENTS
    | {
        f"{side}_{joint}": parent if parent in _MIDLINE_SYNONYMS else f"{side}_{parent}"
        for side in SIDES
        for joint, parent in (_SIDED_PARENTS | _HAND_PARENTS).items()
    }
)


def words(name: str) -> list[str]:
    """The lower-case words of a name in any of snake, camel, dotted or spaced form."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.lower())


def _spellings() -> dict[str, str]:
    table = {}
    for joint, synonyms in _MIDLINE_SYNONYMS.items():
        for parts in map(words, (joint, *synonyms)):
            table["".join(parts)] = table["".join(reversed(parts))] = joint
    for joint, synonyms in _SIDED_SYNONYMS.items():
        for parts in map(words, (joint, *synonyms)):
            for stem in ("".join(parts), "".join(reversed(parts))):
                for short, side in _SIDE_SPELLINGS.items():
                    for spelling in (side + stem, stem + side, short + stem, stem + short):
                        table.setdefault(spelling, f"{side}_{joint}")
    return table


_SPELLINGS = _spellings()


@lru_cache(maxsize=4096)
def joint_name(name: str) -> str:
    """Our name for a joint: `WristLeft`, `WRIST_LEFT` and `LWrist` are all `left_wrist`.

    An unknown joint keeps its words, in snake case with the side first.
    """
    parts = words(name.rpartition(":")[2])
    if known := _SPELLINGS.get("".join(parts)):
        return known
    if _PREFIXES.intersection(parts):
        bare = [part for part in parts if part not in _PREFIXES]
        if (joint := _SPELLINGS.get("".join(bare), _side_first(bare))) == "pelvis" or joint in PARENTS:
            return joint
    return _side_first(parts)


def _side_first(parts: list[str]) -> str:
    parts = [_SIDE_SPELLINGS.get(part, part) for part in parts] if len(parts) > 1 else parts
    return "_".join(sorted(parts, key=lambda part: part not in SIDES))


def joint_names(names: "tuple[str, ...] | list[str]") -> tuple[str, ...]:
    """Our names for a set of joints. A synonym yields to the joint that bears our name itself."""
    ours = [joint_name(name) for name in names]
    plain = [_side_first(words(name)) for name in names]
    return tuple(own if ours.count(name) > 1 else name for name, own in zip(ours, plain, strict=True))


def opposite(joint: str) -> str:
    """The same joint on the other side; a midline joint is its own opposite."""
    side, _, rest = joint.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{rest}" if side in SIDES and rest else joint


def side_of(name: str) -> str | None:
    """`left` for `left_knee`; None for a joint or an angle on the midline."""
    return side if (side := name.partition("_")[0]) in SIDES else None


def unsided(name: str) -> str:
    """`knee` for `left_knee`; a name on the midline stays as it is."""
    return name.partition("_")[2] if side_of(name) else name


def both_sides(*joints: str) -> tuple[str, ...]:
    """The left joints in order, then the right ones."""
    return tuple(f"{side}_{joint}" for side in SIDES for joint in joints)
