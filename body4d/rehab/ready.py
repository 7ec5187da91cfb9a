"""Common exercises that need no recorded reference."""

from dataclasses import dataclass, field

import numpy as np

from body4d.rehab.examples import Example
from body4d.rehab.kinematics import Motion
from body4d.rehab.scoring.prescription import snake_case
from body4d.rehab.scoring.reference import Reference
from body4d.rehab.smoothing import RATE
from sensors.anatomy.joints import both_sides
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.errors import InputError
from sensors.simulation.body import ANGLES, JOINTS, Person, pose
from sensors.simulation.exercises import on_both_sides

_TRUNK = ("pelvis", "spine", "neck", *both_sides("shoulder", "hip"))
_ARMS, _LEGS = (*_TRUNK, *both_sides("elbow", "wrist")), (*_TRUNK, *both_sides("knee", "ankle"))


@dataclass(frozen=True)
class ReadyExercise:
    """An exercise as a textbook describes it. One that uses one side is given for the right, and serves for either.

    Attributes:
        instruction: what to tell the patient.
        angle: the angle by which it is measured.
        joints: the joints that take part. No other is judged.
        change, rest: degrees of the simulated figure's angles; how they change up to the turning point, and from where.
    """

    instruction: str
    angle: str
    joints: tuple[str, ...]
    change: dict[str, float]
    rest: dict[str, float] = field(default_factory=dict)


_SEATED = on_both_sides(leg_forward=85, knee=88)
# Trackers put a straight elbow at about 20 degrees.
_SOFT_ELBOWS = on_both_sides(elbow=12)
READY_EXERCISES = {
    "squat": ReadyExercise(
        "Stand with your feet apart, bend your knees and hips as if to sit, and stand up again.",
        "knee_flexion",
        _LEGS,
        on_both_sides(leg_forward=60, knee=85) | {"lean": 35},
    ),
    "sit_to_stand": ReadyExercise(
        "Sit on a chair, stand up fully, and sit down again.",
        "knee_flexion",
        _LEGS,
        on_both_sides(leg_forward=-70, knee=-75) | {"lean": -25},
        on_both_sides(leg_forward=75, knee=82) | {"lean": 25},
    ),
    "lunge": ReadyExercise(
        "Stand with one foot well ahead of the other, lower the back knee, and rise again.",
        "knee_flexion",
        _LEGS,
        {"right_leg_forward": 45, "right_knee": 58, "left_leg_forward": 20, "left_knee": 50},
        {"right_leg_forward": 25, "right_knee": 15, "left_leg_forward": -15, "left_knee": 12},
    ),
    "heel_raise": ReadyExercise(
        "Stand tall, rise onto your toes, and lower your heels again.",
        "ankle_dorsiflexion",
        (*_LEGS, *both_sides("foot")),
        on_both_sides(ankle=-28),
    ),
    "knee_extension": ReadyExercise(
        "Sit on a chair, straighten one knee, and lower the foot again.",
        "knee_flexion",
        _LEGS,
        {"right_knee": -73},
        _SEATED,
    ),
    "knee_lift": ReadyExercise(
        "Stand tall, lift one knee towards the height of your hip, and lower it again.",
        "hip_flexion",
        _LEGS,
        {"right_leg_forward": 75, "right_knee": 85},
    ),
    "hip_abduction": ReadyExercise(
        "Stand tall, lift one straight leg out to the side, and lower it again.",
        "hip_abduction",
        _LEGS,
        {"right_leg_out": 28},
    ),
    "side_bend": ReadyExercise(
        "Bend your trunk to one side, and come upright again.", "trunk_side_bend", _TRUNK, {"side_lean": -24}
    ),
    "shoulder_flexion": ReadyExercise(
        "Raise one straight arm forwards and overhead, and lower it again.",
        "shoulder_elevation",
        _ARMS,
        {"right_arm_forward": 130},
        _SOFT_ELBOWS,
    ),
    "shoulder_abduction": ReadyExercise(
        "Raise one straight arm out to the side and overhead, and lower it again.",
        "shoulder_elevation",
        _ARMS,
        {"right_arm_out": 124},
        _SOFT_ELBOWS,
    ),
    "shoulder_rotation": ReadyExercise(
        "Keep one elbow bent and at your side, turn the forearm outwards, and bring it back.",
        "shoulder_rotation",
        _ARMS,
        {"right_arm_twist": 55},
        {"right_elbow": 80},
    ),
    "both_arms_raise": ReadyExercise(
        "Raise both straight arms forwards and overhead, and lower them again.",
        "shoulder_elevation",
        _ARMS,
        on_both_sides(arm_forward=130),
        _SOFT_ELBOWS,
    ),
    "elbow_flexion": ReadyExercise(
        "Keep one arm at your side, bend the elbow fully, and straighten it again.",
        "elbow_flexion",
        _ARMS,
        {"right_elbow": 105},
        _SOFT_ELBOWS,
    ),
}


def ready_name(exercise: str) -> str:
    if (name := snake_case(exercise)) not in READY_EXERCISES:
        raise InputError(f"there is no ready exercise called {exercise!r}; choose from {', '.join(READY_EXERCISES)}")
    return name


def ready_reference(name: str) -> Reference:
    """The reference of a figure that does the exercise once, with the limits that hold between real people."""
    exercise = READY_EXERCISES[name]
    way = np.pad(np.sin(np.linspace(0, np.pi, 3 * RATE)) ** 2, RATE // 2)
    curves = {angle: exercise.rest.get(angle, 0) + exercise.change.get(angle, 0) * way for angle in ANGLES}
    figure = SkeletonSequence(pose(Person.average(), curves), JOINTS, RATE, units="m", up="y", handed="right")
    figure = figure.replace(uncertainty=np.zeros(figure.positions.shape[:2])).select(exercise.joints)
    reference = Reference(name).fit([Example(0, name, name, 0, None, None, Motion.of(figure))])
    reference.mode_, reference.limits_.realism_, reference.skeletons_ = "definition", 1.0, []
    reference.angle_ = exercise.angle if exercise.angle.startswith("trunk") else f"right_{exercise.angle}"
    return reference
