"""The table of skeleton views, and the fitted object that gives them to a recogniser."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from body4d.learning.online.views import NotLiveError
from body4d.learning.open_set import Calibration
from body4d.learning.views import Views
from body4d.skeleton.body import RATE, Body
from body4d.skeleton.cleaning import describe_gaps, filter_by_confidence
from body4d.skeleton.matching import match_joints, source_kind, stand_on_z, stood_up
from body4d.skeleton.views import kinematic_features, motion, objects, open_set, pair, pose
from body4d.skeleton.views.live import LiveSkeletonViews
from body4d.temporal.clips import resize
from sensors._runtime.workers import register_everywhere
from sensors.anatomy.joints import both_sides, joint_names
from sensors.anatomy.layouts import as_layout
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths
from sensors.core.errors import InputError

VIEWS: dict[str, Callable[[Body], Array]] = {
    "positions": motion.positions,
    "bones": motion.bones,
    "swing": motion.swing,
    "velocity": motion.velocity,
    "excursion": motion.excursion,
    "flow": motion.flow,
    "heights": motion.heights,
    "speeds": motion.speeds,
    "symmetric_pose": motion.symmetric_pose,
    "symmetric_velocity": motion.symmetric_velocity,
    "angles": pose.angles,
    "kendall": pose.kendall,
    "lie": pose.lie,
    "fingers": pose.fingers,
    "manner": kinematic_features.kinematic_features,
    "posture": open_set.posture,
    "movement": open_set.movement,
    "reach": pair.reach,
    "approach": pair.approach,
    "object_distance": objects.object_distance,
    "object_motion": objects.object_motion,
}

_BUILT_IN = tuple(VIEWS)
# NTU RGB+D, with 11 classes of pairs among 60, counts as data of pairs; a passer-by now and then does not.
_LEAST_SHARE_OF_PAIRS = 0.15
_PARTNER_DISTANCE_IN_HEIGHTS = 1.5
_HELD = {"face": "face landmarks", "depth": "depth frames", "surface": "meshes or clouds"}
_LEAST_SHARE_WITH_OBJECTS = 0.15
_OBJECT_VIEWS = ("object_distance", "object_motion")
_NO_OBJECT = "has no object within reach, though every example had one"
_CLIPS_FOR_USUAL_POSE = 24
_PIECE_SECONDS = 120
# Many marker sets and layouts lack these, and a label seldom hangs on them.
_OFTEN_ABSENT = ("head", *both_sides("foot"))


class SkeletonViews(Views):
    """Views of skeletons. `fit` settles on the joints, unless they are named, and on 2D or 3D.

    With two `people`, a view is of whichever moves more. `partner:VIEW` is of the other, and `both:VIEW` is the
    sum of the two and the size of their difference. By default, there are two if enough training clips show a pair.

    Args:
        joints: the joints to look at. By default, those that the training clips share.
        people: 1 or 2, for the people in each clip.
    """

    shown = "positions"
    moving: ClassVar[Mapping[str, float]] = {"positions": 0.02}
    # A model of format version 1 learned from clips that were neither trimmed nor levelled.
    on_z_ = left_handed_ = normalised_ = False
    needs_object_ = False

    def __init__(self, joints: Sequence[str] | None = None, people: int | None = None) -> None:
        self.joints = joints
        self.people = people

    def fit(self, sequences: Sequence[Any]) -> Self:
        skeletons = [sequence for sequence in sequences if isinstance(sequence, SkeletonSequence)]
        if not skeletons:
            if len(sequences) and (held := _HELD.get(getattr(sequences[0], "kind", ""))):
                raise InputError(f"this task takes skeletons, not {held}; leave out --task, or give a body's joints")
            raise InputError("expected skeletons; load them with sensors.load, or wrap arrays in SkeletonSequence")
        self.dimensions_ = Counter(skeleton.dimensions for skeleton in skeletons).most_common(1)[0][0]
        skeletons = [skeleton for skeleton in skeletons if skeleton.dimensions == self.dimensions_]
        self.joints_ = joint_names(list(self.joints)) if self.joints else _shared_joints(skeletons)
        # If some recordings cannot show travel, its absence would tell their source and not their action.
        self.travel_ = bool(np.mean([skeleton.centred for skeleton in skeletons]) < 0.1)
        self.on_z_, self.normalised_ = stand_on_z(skeletons), True
        hands = Counter(skeleton.source_handed for skeleton in skeletons)
        self.left_handed_ = hands["left"] > hands["right"]
        self.people_ = self.people or count_people(skeletons)
        self.needs_object_ = all(objects.handled_object(skeleton) is not None for skeleton in skeletons)
        poses = [np.full((len(self.joints_), 3), np.nan)]
        for skeleton in skeletons[:: len(skeletons) // _CLIPS_FOR_USUAL_POSE + 1]:
            with suppress(InputError):
                poses.append(self._body(skeleton).pose.mean(axis=0))
        self.usual_pose_ = np.nan_to_num(finite_median(np.array(poses)))
        return self

    @property
    def kind(self) -> str | None:  # type: ignore[override]
        return source_kind(as_layout(self.joints_))

    @property
    def parts(self) -> tuple[str, ...]:
        return self.joints_

    def body(self, sequence: SkeletonSequence) -> Body:
        """The sequence in the fitted joints, ready for any view."""
        body = self._body(sequence)
        for person in filter(None, (body, body.partner)):
            person.usual = Body(self.usual_pose_[None], body.layout)
        return body

    def calibration(self) -> Calibration | None:
        return open_set.calibration(as_layout(self.joints_), self.dimensions_)

    def signature(self, names: Iterable[str]) -> tuple[Any, ...] | None:
        # These depart from the usual pose, which differs between folds. A registered view may do so too.
        if {name.rpartition(":")[2] for name in names} & {"angles", "kendall", "lie", *VIEWS.keys() - _BUILT_IN}:
            return None
        return self.joints_, self.dimensions_, self.travel_, self.on_z_, self.left_handed_, self.people_

    def graph(self, view: str) -> dict[str, Any]:
        body = Body(self.usual_pose_[None], as_layout(self.joints_))
        owners = {name: list(range(len(self.joints_))) for name in ("positions", "velocity", "excursion", "flow")}
        owners |= dict.fromkeys(("bones", "swing"), body.bone_tips.tolist())
        if not owners.keys() >= set(names := view.split("+")):
            return {}
        return {"edges": list(body.layout.bones), "joints": [joint for name in names for joint in owners[name]]}

    def notes(self, sequence: SkeletonSequence) -> Sequence[str]:
        stood = self.on_z_ and stood_up(sequence) is not sequence
        return (
            (["z was taken for up, since the model's examples do not lie that way"] if stood else [])
            + ([_NO_OBJECT] if self.needs_object_ and objects.handled_object(sequence) is None else [])
            + describe_gaps(sequence)
            + [f"has no {joint}, so the label does not use it" for joint in self._absent(sequence)]
        )

    def _absent(self, sequence: SkeletonSequence) -> list[str]:
        unnamed = [joint for joint in _OFTEN_ABSENT if joint in self.joints_ and joint not in sequence.layout]
        return [joint for joint in unnamed if np.isnan(self._matched(sequence).joint(joint)).all()]

    def live(self) -> LiveSkeletonViews:
        if self.people_ > 1:
            raise NotLiveError(
                "the model is of two people acting together, and detection follows each person alone; "
                "label whole clips with predict"
            )
        return LiveSkeletonViews(as_layout(self.joints_), self._matched, self.travel_, self.dimensions_)

    def _matched(self, sequence: SkeletonSequence, more: Sequence[str] = ()) -> SkeletonSequence:
        if not isinstance(sequence, SkeletonSequence):
            held = _HELD.get(getattr(sequence, "kind", ""), f"a {type(sequence).__name__}")
            raise InputError(f"the model takes skeletons, not {held}; give a body's joints, or train on such data")
        if sequence.dimensions != self.dimensions_:
            raise InputError(
                f"the recording is {sequence.dimensions}D and the model is {self.dimensions_}D; "
                "train on recordings of the same kind"
            )
        # A model of release 0.1.0 that learned from videos knows only the tracker's own estimate.
        if not (self.normalised_ or self.travel_):
            sequence = sequence.as_tracked()
        upright = stood_up(sequence) if self.on_z_ else sequence
        # A clip that does not show the handedness of its axes is taken to have that of the examples.
        if self.left_handed_ and upright.source_handed is None:
            upright = upright.with_handed("left")
        return match_joints(upright, (*self.joints_, *more), "the model", _OFTEN_ABSENT)

    def _body(self, sequence: SkeletonSequence) -> Body:
        matched, body = self._matched(sequence), None
        if self.people_ > 1 and (partner := _partner(sequence)) is not None:
            with suppress(InputError):
                body = Body.of_pair(matched, self._matched(partner))
        body = body or Body.of(matched, self.travel_)
        return body.normalised() if self.normalised_ else body

    def compute(self, sequence: SkeletonSequence, names: Iterable[str]) -> dict[str, Array]:
        """A long recording is taken a piece at a time, and its views are thinned to the frames of one piece."""
        names = list(names)
        rate = getattr(sequence, "rate", None)
        count = int(len(sequence) / max(rate, RATE) / _PIECE_SECONDS) if rate else 1
        if count < 2:
            return self._of_piece(sequence, names)
        pieces, errors = [], []
        for first, after in pairwise(np.linspace(0, len(sequence), count + 1, dtype=int).tolist()):
            try:
                views = self._of_piece(sequence[first:after], names)
                pieces.append({name: view[::count].copy() for name, view in views.items()})
            except InputError as error:
                errors.append(error.with_traceback(None))
        if not pieces:
            raise errors[0]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in names}

    def _of_piece(self, sequence: SkeletonSequence, names: list[str]) -> dict[str, Array]:
        body = self.body(sequence)
        views: dict[str, Array] = {}
        handling: Body | None = None
        for name in names:
            if name in _OBJECT_VIEWS:
                handling = handling or self._handling(sequence) or body
                # The object may move while the person is idle, which makes its clip a little longer.
                views[name] = resize(VIEWS[name](handling), len(body.positions))
            else:
                views[name] = _view(body, name).reshape(len(body.positions), -1)
        return views

    def _handling(self, sequence: SkeletonSequence) -> Body | None:
        """The body with the object that it handles as one more joint."""
        if (path := objects.handled_object(sequence)) is None:
            return None
        more = [] if objects.OBJECT in self.joints_ else [objects.OBJECT]
        return Body.of(self._matched(objects.with_object(sequence, path), more), self.travel_).normalised()


def register_view(name: str, view: Callable[[Body], Array]) -> None:
    """Add a view of skeletons, which any recogniser then takes as its `view`.

    A model that uses the view needs the same call in each program that opens it.

    Args:
        name: lower-case letters, digits and underscores.
        view: takes a `Body`, whose `pose` is (frames, joints, 3) in body heights, and returns an array with one row for
            each frame.

    Example:
        >>> register_view("wrists", lambda body: body.pose[:, body.layout.indices(["left_wrist", "right_wrist"])])
    """
    if not re.fullmatch("[a-z0-9_]+", name) or name in _BUILT_IN:
        raise InputError(f"a view cannot be called {name!r}; use a new name of lower-case letters, digits and _")
    register_everywhere(partial(_add, name, view))


def _add(name: str, view: Callable[[Body], Array]) -> None:
    VIEWS[name] = view


def count_people(sequences: Sequence[Any]) -> int:
    """2 if the recordings are of people acting together, and 1 otherwise."""
    pairs = [isinstance(sequence, SkeletonSequence) and _partner(sequence) is not None for sequence in sequences]
    return 2 if np.mean(pairs) >= _LEAST_SHARE_OF_PAIRS else 1


def shows_objects(sequences: Sequence[Any]) -> bool:
    """Whether enough of the recordings have an object within someone's reach."""
    found = [isinstance(each, SkeletonSequence) and objects.handled_object(each) is not None for each in sequences]
    return bool(np.mean(found) >= _LEAST_SHARE_WITH_OBJECTS)


def _view(body: Body, name: str) -> Array:
    whose, _, view = name.rpartition(":")
    if view not in VIEWS or whose not in ("", "partner", "both"):
        raise InputError(f"unknown view {name!r}; choose from {', '.join(VIEWS)}")
    own = VIEWS[view](body)
    if not whose:
        return own
    other = VIEWS[view](body.partner) if body.partner else own * np.nan
    return other if whose == "partner" else np.stack([own + other, np.abs(own - other)], axis=1)


def _partner(sequence: SkeletonSequence) -> SkeletonSequence | None:
    """Whoever else comes nearest during the sequence, if anyone comes near."""
    if not sequence.others or sequence.centred:
        return None
    nearest, partner = _PARTNER_DISTANCE_IN_HEIGHTS * (stature(sequence.positions, sequence.layout) or np.inf), None
    for other in sequence.others:
        if objects.is_thing(other) and not objects.is_thing(sequence):
            continue
        _, own, theirs = np.intersect1d(sequence.times, other.times, return_indices=True)
        apart = lengths(_centres(sequence.positions[own]) - _centres(other.positions[theirs]))
        if len(own) >= len(sequence) / 3 and (least := np.fmin.reduce(apart)) < nearest:
            nearest, partner = least, other[theirs]
    return partner


def _centres(positions: Array) -> Array:
    return finite_median(positions.swapaxes(0, 1))


def _shared_joints(skeletons: list[SkeletonSequence]) -> tuple[str, ...]:
    """The joints that nearly all recordings name and at least half of them tracked."""
    named = Counter(joint for skeleton in skeletons for joint in skeleton.joints)
    tracked: Counter[str] = Counter()
    for skeleton in skeletons:
        tracked.update(np.array(skeleton.joints)[filter_by_confidence(skeleton).seen.any(axis=0)].tolist())
    joints = tuple(j for j in named if named[j] >= 0.9 * len(skeletons) and tracked[j] >= 0.5 * len(skeletons))
    joints = tuple(joint for joint in joints if not objects.is_object(joint)) or joints
    if not joints:
        raise InputError("the recordings share no tracked joints; train on recordings that name their joints alike")
    return joints
