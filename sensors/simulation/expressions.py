"""People who make the six basic expressions before a depth camera, each in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sensors.core.arrays import Array
from sensors.core.dataset import SequenceDataset
from sensors.models import FaceModel, free_face
from sensors.simulation.body import chosen, smoothstep
from sensors.simulation.depth_camera import DepthCamera
from sensors.simulation.faces import FaceTake, film_face, head_motion

RATE = 30
# For each action of an expression: its usual strength, and the share of people who use it.
EXPRESSIONS = {
    "anger": {
        "browDown": (0.8, 1), "eyeSquint": (0.5, 0.7), "eyeWide": (0.4, 0.3), "mouthPress": (0.6, 0.7),
        "mouthShrugLower": (0.4, 0.5), "noseSneer": (0.25, 0.3), "mouthFunnel": (0.3, 0.15),
    },
    "disgust": {
        "noseSneer": (0.7, 0.9), "mouthUpperUp": (0.6, 0.85), "browDown": (0.5, 0.6), "cheekSquint": (0.4, 0.5),
        "mouthFrown": (0.3, 0.35), "mouthShrugLower": (0.35, 0.4), "mouthLowerDown": (0.3, 0.25),
    },
    "fear": {
        "browInnerUp": (0.7, 0.9), "browOuterUp": (0.4, 0.5), "browDown": (0.35, 0.6), "eyeWide": (0.7, 0.85),
        "mouthStretch": (0.65, 0.85), "jawOpen": (0.2, 0.65), "mouthLowerDown": (0.3, 0.4),
    },
    "happiness": {
        "mouthSmile": (0.8, 1), "cheekSquint": (0.55, 0.7), "eyeSquint": (0.3, 0.4), "mouthUpperUp": (0.3, 0.5),
        "jawOpen": (0.15, 0.35), "mouthDimple": (0.3, 0.25),
    },
    "sadness": {
        "browInnerUp": (0.65, 0.85), "browDown": (0.4, 0.7), "mouthFrown": (0.7, 0.95),
        "mouthShrugLower": (0.5, 0.6), "cheekSquint": (0.25, 0.2), "mouthPress": (0.25, 0.2),
    },
    "surprise": {
        "browInnerUp": (0.75, 0.95), "browOuterUp": (0.8, 0.95), "eyeWide": (0.7, 0.85), "jawOpen": (0.5, 0.9),
        "mouthFunnel": (0.25, 0.3),
    },
}  # fmt: skip
# The standard movements by which a therapist compares the two sides of a face.
TASKS = {
    "brow raise": {"browInnerUp": 0.8, "browOuterUp": 0.8},
    "eye closure": {"eyeBlink": 1.0},
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.4},
}
# The standard deviation of the logarithm of left over right in a healthy movement. It is assumed, and not measured.
_HEALTHY_ASYMMETRY = 0.08
# The middle of the usual camera's picture, which is all that a head needs, and is three times as quick to render.
CLOSE_UP = DepthCamera(replace(DepthCamera().camera, width=320, height=320, cx=159.5, cy=159.5))
_TURN_DEGREES = np.array([12.0, 8.0, 5.0])
_SECONDS_A_BLINK, _BLINK_SECONDS = 3.5, 0.06


@dataclass(frozen=True)
class Performance(FaceTake):
    """A recording, its scene, and the (label, start, end) of each expression in it."""

    spans: list[tuple[str, float, float]]


def perform(
    person: FaceModel,
    labels: Sequence[str],
    manner: int = 0,
    seed: int = 0,
    *,
    intensity: float = 1.0,
    pause: tuple[float, float] = (0.15, 0.35),
    **filming: Any,
) -> Performance:
    """Film expressions one after another, with blinks and a head that is never still. `neutral` is no expression.

    Args:
        person: a face with actions, such as `free_face().random_person(seed)`.
        labels: names in `EXPRESSIONS`, in order.
        manner: seeds what is the person's own: their actions, vigour, asymmetry, pace, restlessness and distance.
        seed: seeds what differs between takes.
        intensity: a factor on the strength of each expression.
        pause: the least and most seconds of rest before each expression and after the last.
        filming: options of `film_face`. By default, the camera is `CLOSE_UP` and there is no wall.

    Returns:
        The `depth` recording, its `scene`, and the (label, start, end) `spans`.
    """
    habit, rng = np.random.default_rng([manner, 11]), np.random.default_rng([manner, seed, 12])
    peaks = _peaks(person, habit)
    pace, restlessness, distance = np.exp(habit.normal(0, 0.2)), habit.uniform(0.3, 1.5), habit.uniform(0.7, 1.0)
    phases, now = [], 0.0
    for _ in labels:
        seconds = np.append(rng.uniform(*pause), rng.uniform([0.3, 0.3, 0.35], [0.55, 0.8, 0.65]) / pace)
        phases.append(now + np.cumsum(seconds))
        now = phases[-1][-1]
    times = np.arange(round((now + rng.uniform(*pause)) * RATE)) / RATE
    actions = _blinks(times, rng)[:, None] * person.weights({"eyeBlink": 1})
    for label, (start, risen, falling, end) in zip(labels, phases, strict=True):
        if label != "neutral":
            own = times[:, None] - rng.normal(0, 0.04, len(person.actions))
            shares = np.interp(own, (start, risen, falling, end), (0, 1, 1, 0))
            strengths = np.minimum(chosen(peaks, label) * np.exp(rng.normal(0, 0.12, len(person.actions))), 1)
            actions = actions + intensity * strengths * smoothstep(shares)
    take = int(rng.integers(2**31))
    poses = head_motion(times, take, tuple(restlessness * _TURN_DEGREES), distance)
    filmed = film_face(person, seed=take, poses=poses, actions=actions, **{"wall": None, "sensor": CLOSE_UP, **filming})
    spans = [(label, float(phase[0]), float(phase[-1])) for label, phase in zip(labels, phases, strict=True)]
    return Performance(filmed.depth, filmed.scene, spans)


def perform_tasks(
    person: FaceModel, seed: int = 0, *, left: float = 1.0, right: float = 1.0, repetitions: int = 2, **filming: Any
) -> Performance:
    """Film someone who raises their brows, closes their eyes and smiles, perhaps with one side of the face weak.

    Args:
        person: a face with actions, such as `free_face().random_person(seed)`.
        seed: seeds their strength, their natural asymmetry and the motion of their head.
        left: the share of its full movement that the left side makes; 0.7 is a weakness of 30%.
        right: the same for the right side.
        repetitions: how often each task is done. Each is held for 0.6 s.
        filming: options of `film_face`. By default, the camera is `CLOSE_UP` and there is no wall.

    Returns:
        The `depth` recording, its `scene`, and the (task, start, end) `spans`.
    """
    rng = np.random.default_rng([seed, 13])
    spans = [(task, 0.5 + 1.7 * turn, 1.7 + 1.7 * turn) for turn, task in enumerate([*TASKS] * repetitions)]
    times = np.arange(round((spans[-1][2] + 0.5) * RATE)) / RATE
    actions = np.zeros((len(times), len(person.actions)))
    for task, start, end in spans:
        shares = np.interp(times, (start, start + 0.3, end - 0.3, end), (0, 1, 1, 0))[:, None]
        actions += rng.uniform(0.75, 1) * person.weights(TASKS[task]) * smoothstep(shares)
    # From 0 on the right to 1 on the left, across the middle 2 cm of the face.
    leftness, gains = np.interp(person.neutral[:, 0], (-0.01, 0.01), (0, 1)), np.ones(person.actions.shape[:2])
    for strengths in TASKS.values():
        lean = np.exp(rng.normal(0, _HEALTHY_ASYMMETRY) / 2)
        gains[person.weights(strengths) > 0] = leftness * left * lean + (1 - leftness) * right / lean
    poses = head_motion(times, seed, (6, 4, 3), rng.uniform(0.7, 1.0))
    uneven = replace(person, actions=person.actions * gains[..., None])
    filmed = film_face(uneven, seed=seed, poses=poses, actions=actions, **{"wall": None, "sensor": CLOSE_UP, **filming})
    return Performance(filmed.depth, filmed.scene, spans)


def simulate_expressions(
    people: int = 8,
    seed: int = 0,
    model: FaceModel | None = None,
    labels: Sequence[str] = tuple(EXPRESSIONS),
    **options: Any,
) -> SequenceDataset:
    """Simulate a depth clip of each expression by each person. Frames are rendered when they are read.

    Args:
        people: how many people.
        seed: the number of the first person.
        model: the face model to draw people from. By default, the free one.
        labels: names in `EXPRESSIONS`.
        options: the keyword arguments of `perform`.

    Returns:
        A data set with `label` and `subject` columns.
    """
    rows = []
    for number in range(seed, seed + people):
        person, subject = (model or free_face()).random_person(number), f"sim{number + 1:02}"
        for take, label in enumerate(labels):
            rows.append((perform(person, [label], number, take, **options).depth, f"{label}/{subject}", label, subject))
    clips, paths, names, subjects = zip(*rows, strict=True)
    return SequenceDataset.from_sequences(clips, "simulated expressions", path=paths, label=names, subject=subjects)


def _peaks(person: FaceModel, habit: np.random.Generator) -> dict[str, Array]:
    """One person's strengths of the actions at the apex of each expression."""
    sides = np.array([name.endswith("Left") - name.endswith("Right") for name in person.action_names])
    vigour, lean = np.exp(habit.normal(0, 0.2)), habit.normal(0, 0.12)
    peaks = {}
    for label, actions in EXPRESSIONS.items():
        own = {
            name: strength * np.exp(habit.normal(0, 0.25)) * (habit.random() < share)
            for name, (strength, share) in actions.items()
        }
        peaks[label] = vigour * person.weights(own) * (1 + lean * sides)
    return peaks


def _blinks(times: Array, rng: np.random.Generator) -> Array:
    moments = rng.uniform(0, times[-1], rng.poisson(times[-1] / _SECONDS_A_BLINK))
    return np.exp(-0.5 * ((times[:, None] - moments) / _BLINK_SECONDS) ** 2).max(axis=1, initial=0)
