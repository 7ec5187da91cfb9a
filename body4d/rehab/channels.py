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
THIGHS = np.array([SEGMENTS.index(name) for name in both_sides("thigh")])
# Short segments are tracked worse, and say less about which exercise this is.
SEGMENT_WEIGHTS = np.array([1.2, 1.0, 0.4, *[1.0, 0.7, 1.0, 1.0, 0.3] * 2])
# The legs carry each other's load, but an arm is free to do anything while the other works.
REGIONS = np.array("trunk trunk head left_arm left_arm legs legs feet right_arm right_arm legs legs feet".split())
MIRRORED_SEGMENTS = [SEGMENTS.index(opposite(segment)) for segment in SEGMENTS]
MIRRORED_AXES = np.array([[1, -1, -1] if segment == "shoulders" else [-1, 1, 1] for segment in SEGMENTS])

# Standard deviations in degrees by which good performers differ, in posture and in movement from that posture:
# the least, with flawless tracking and nothing else stirring, and then the usual with a depth camera.
_MIDLINE = {
    "trunk_flexion": (3, 1.5, 4, 2),
    "trunk_side_bend": (3, 1.5, 3, 2),
    "trunk_rotation": (3, 2, 5, 4),
    "pelvis_tilt": (4, 2, 4, 3),
    "pelvis_rotation": (4, 2.5, 4, 5),
    "shoulder_tilt": (3, 2, 4, 3),
    "neck_flexion": (10, 4, 11, 9),
    "neck_side_bend": (5, 3, 7, 6),
}
_SIDED = {
    "hip_flexion": (3, 1.5, 5, 3),
    "hip_abduction": (3, 2, 5, 5),
    "knee_flexion": (3, 2, 6, 4),
    "knee_valgus": (5, 4.5, 7, 7),
    "ankle_dorsiflexion": (12, 6, 15, 14),
    "shoulder_elevation": (3, 2, 12, 5),
    "shoulder_flexion": (3, 2.5, 12, 7),
    "shoulder_abduction": (3, 2.5, 12, 6),
    "shoulder_rotation": (8, 4, 18, 10),
    "elbow_flexion": (3, 2, 16, 7),
}
# Left less right, for exercises that both sides do together.
PAIRED = ("hip_flexion", "hip_abduction", "knee_flexion", "shoulder_elevation", "elbow_flexion")
MEASURED = (*_MIDLINE, *both_sides(*_SIDED))
ANGLES = (*MEASURED, *(f"uneven_{angle}" for angle in PAIRED))
LEFTS, RIGHTS = ([ANGLES.index(f"{side}_{angle}") for angle in PAIRED] for side in SIDES)
LEAST_SPREADS, USUAL_SPREADS = np.array(
    [*_MIDLINE.values(), *[*_SIDED.values()] * 2, *(np.multiply(_SIDED[angle], 1.4) for angle in PAIRED)]
).T.reshape(2, 2, -1)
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
