"""Views of an object, such as a cup or a crate, in relation to the person who handles it."""

from collections.abc import Iterator

import numpy as np

from body4d.skeleton.body import RATE, Body
from body4d.skeleton.views.motion import softened
from body4d.temporal.signals import derivative
from sensors.anatomy.joints import both_sides
from sensors.anatomy.layouts import Layout
from sensors.anatomy.markers import skin_markers
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, lengths

OBJECT = "object"
_HANDS, _HEAD, _FEET = ("hand", "wrist", "elbow"), ("head", "nose", "neck"), ("foot", "ankle", "knee")
# An object that never comes this near a limb is furniture. In body heights.
_REACH = 0.6
# A track of more points than this is someone whose markers have unknown names.
_MOST_POINTS = 12


def object_distance(body: Body) -> Array:
    """Distances from the object to the hands, feet, head and hips, blind to side, and its height. Near counts most."""
    path = _path(body)
    return np.hstack([np.sqrt(_distances(body)), (path - body.root)[..., 1]])


def object_motion(body: Body) -> Array:
    """The object's velocity, its speed relative to each hand (0 while it is held), and how it nears the body."""
    velocity = derivative(_path(body), RATE)
    slip = np.sort(lengths(derivative(body.positions[:, first_part(body.layout, _HANDS)], RATE) - velocity))
    nearing = softened(derivative(_distances(body), RATE)[..., None])[..., 0]
    return np.hstack([softened(velocity @ body.facing)[:, 0], np.sqrt(lengths(velocity)), np.sqrt(slip), nearing])


def is_object(joint: str) -> bool:
    """Whether a name, such as `object` or `object_cup`, is that of a thing and not of a joint."""
    return joint.lower().startswith(OBJECT)


def is_thing(track: SkeletonSequence) -> bool:
    """Whether a track is a point or a rigid body's few markers, and no person."""
    return not track.layout.bones and len(track.joints) <= _MOST_POINTS


def handled_object(sequence: SkeletonSequence) -> Array | None:
    """The (frames, dimensions) path of the object that comes nearest a hand or a foot, if any comes within reach."""
    if not (paths := list(_objects(sequence))):
        return None
    limbs = sequence.positions[:, [*first_part(sequence.layout, _HANDS), *first_part(sequence.layout, _FEET)]]
    nearest = [np.fmin.reduce(lengths(limbs - path[:, None]), axis=None, initial=np.inf) for path in paths]
    reach = _REACH * (stature(sequence.positions, sequence.layout) or np.inf)
    return paths[np.argmin(nearest)] if min(nearest) < reach else None


def with_object(sequence: SkeletonSequence, path: Array) -> SkeletonSequence:
    """The sequence with a path as its one `OBJECT`, which is then turned, scaled and resampled as the joints are."""
    person = sequence.select(joint for joint in sequence.joints if not is_object(joint))
    return person.replace(
        positions=np.concatenate([person.positions, path[:, None]], axis=1),
        layout=Layout((*person.joints, OBJECT)),
        confidence=None if person.confidence is None else np.column_stack([person.confidence, np.ones(len(path))]),
    )


def _objects(sequence: SkeletonSequence) -> Iterator[Array]:
    yield from (sequence.positions[:, place] for place, joint in enumerate(sequence.joints) if is_object(joint))
    if sequence.centred:
        return
    for other in sequence.others:
        if is_thing(other) and other.dimensions == sequence.dimensions:
            yield _at(sequence.times, other.times, other.positions.mean(axis=1))
    if (laboratory := sequence.laboratory) and laboratory.objects and skin_markers(sequence):
        yield from (_at(sequence.times, laboratory.times, path) for path in laboratory.objects.values())


def _at(times: Array, own_times: Array, path: Array) -> Array:
    return np.column_stack([np.interp(times, own_times, axis, np.nan, np.nan) for axis in path.T])


def _path(body: Body) -> Array:
    return body.positions[:, [body.layout.joints.index(OBJECT)]] if OBJECT in body.layout.joints else body.root * np.nan


def _distances(body: Body) -> Array:
    parts = [*(body.positions[:, first_part(body.layout, names)] for names in (_HANDS, _FEET, _HEAD)), body.root]
    return np.hstack([np.sort(lengths(points - _path(body))) for points in parts])


def first_part(layout: Layout, candidates: tuple[str, ...]) -> list[int]:
    """The joints of the first of the candidates that the layout has."""
    found = ([joint for joint in (part, *both_sides(part)) if joint in layout] for part in candidates)
    return layout.indices(next(filter(None, found), []))
