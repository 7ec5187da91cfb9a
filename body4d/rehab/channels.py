"""The fixed lists of segments and angles that exercises are found and judged by."""

import numpy as np

from sensors.joints import SIDES, both_sides, opposite

# A limb segment's two joints.
LIMBS = {
    "upper_arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
    "foot": ("ankle", "foot"),
}
SEGMENTS = ("trunk", "shoulders", "head", *both_sides(*LIMBS))
# Short segments are tracked worse, and say less about which exercise this is.
SEGMENT_WEIGHTS = np.array([1.2, 1.0, 0.4, *[1.0, 0.7, 1.0, 1.0, 0.3] * 2])
REGIONS = np.array(["trunk", "trunk", "head", *["arms", "arms", "legs", "legs", "feet"] * 2])
MIRRORED_SEGMENTS = [SEGMENTS.index(opposite(segment)) for segment in SEGMENTS]
MIRRORED_AXES = np.array([[1, -1, -1] if segment == "shoulders" else [-1, 1, 1] for segment in SEGMENTS])

# Degrees by which good performers and sensors differ at the least: in posture, and in movement from that posture.
_MIDLINE = {
    "trunk_flexion": (3, 1.5),
    "trunk_side_bend": (3, 1.5),
    "trunk_rotation": (3, 2),
    "pelvis_tilt": (4, 2),
    "pelvis_rotation": (4, 2.5),
    "shoulder_tilt": (3, 2),
    "neck_flexion": (10, 4),
    "neck_side_bend": (5, 3),
}
_SIDED = {
    "hip_flexion": (3, 1.5),
    "hip_abduction": (3, 2),
    "knee_flexion": (3, 2),
    "knee_valgus": (5, 3),
    "ankle_dorsiflexion": (12, 6),
    "shoulder_elevation": (3, 2),
    "shoulder_flexion": (3, 2.5),
    "shoulder_abduction": (3, 2.5),
    "shoulder_rotation": (8, 4),
    "elbow_flexion": (3, 2),
}
# Left less right, for exercises that both sides do together.
PAIRED = ("hip_flexion", "hip_abduction", "knee_flexion", "shoulder_elevation", "elbow_flexion")
MEASURED = (*_MIDLINE, *both_sides(*_SIDED))
ANGLES = (*MEASURED, *(f"uneven_{angle}" for angle in PAIRED))
LEFTS, RIGHTS = ([ANGLES.index(f"{side}_{angle}") for angle in PAIRED] for side in SIDES)
LEAST_POSTURE_SPREAD, LEAST_MOVEMENT_SPREAD = np.array(
    [*_MIDLINE.values(), *[*_SIDED.values()] * 2, *(np.multiply(_SIDED[angle], 1.4) for angle in PAIRED)]
).T
MIRRORED_ANGLES = [ANGLES.index(opposite(angle)) for angle in ANGLES]
MIRRORED_SIGNS = np.array([1 if a.startswith(SIDES) or a in ("trunk_flexion", "neck_flexion") else -1 for a in ANGLES])
# Where someone faces is no fault, so only its change within a repetition is judged.
HEADING = ANGLES.index("pelvis_rotation")
# These depend on which way is up, which a tilted camera gets wrong.
FROM_VERTICAL = np.isin(ANGLES, ["trunk_flexion", "trunk_side_bend", "pelvis_tilt", *both_sides("hip_flexion")])


def joint_of(angle: str) -> str:
    """`left_knee` for `left_knee_flexion`, and `trunk` for `trunk_rotation`."""
    if angle == "shoulder_tilt":
        return "shoulders"
    return "_".join(angle.split("_")[: 2 if angle.startswith((*SIDES, "uneven")) else 1])
