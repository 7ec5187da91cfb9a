"""One recogniser for every kind of sequence."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from body4d.learning.explanation import Explanation, explain, keep_examples
from body4d.learning.memory_cache import cache_in_memory, cache_rows, readable
from body4d.learning.model_file import save_model
from body4d.learning.novelty import is_pose, ranges, untaught_log_odds
from body4d.learning.online.scorer import WindowScorer
from body4d.learning.online.training_set import TrainingSource
from body4d.learning.online.views import NotLiveError
from body4d.learning.open_set import VIEWS as OPEN_SET_VIEWS
from body4d.learning.open_set import Calibration, OpenSetModel
from body4d.learning.scaling import JoinedViews, level
from body4d.learning.training import Clip, Clips, compute_views, is_small, keep_views, learn, view_names, views_of
from body4d.learning.views import Views
from body4d.temporal.calibration import fusion_weights, softmax
from body4d.temporal.estimator import Classifier, clone
from body4d.temporal.families import make_representation
from body4d.temporal.representation import PrototypeClassifier, Representation, balanced_sample
from sensors._runtime.batch import checkpointing, map_parts, try_each
from sensors._runtime.files import PathLike
from sensors._runtime.threads import Result, thread_map
from sensors.core.arrays import Array, batches
from sensors.core.dataset import OnError, SequenceDataset
from sensors.core.errors import InputError

Member = tuple[str, str | Representation]
_SAMPLE = 512
_FEW_CLIPS = 8
# Beside an open-set model, the ranges have a say only from these log-odds up.
_GROSSLY_UNLIKE, _GUARD_STEEPNESS = 2.5, 4
# Half of that model's trials were untaught, but most clips that people pick out are taught. Without this factor on
# odds in a clip's favour, confidences would lie well below the accuracy. It moves no clip across 50%.
_TRUST_IN_PICKED_CLIPS = 2
_UNTAUGHT = "moves unlike every example of this label, so it may be nothing that was taught"


class Answer(NamedTuple):
    """A recording's likeliest label, the chance that it is right, and what a user should know about it."""

    label: Any
    confidence: float
    notes: list[str]


class SequenceRecognizer(Classifier):
    """Fits a representation to each of several views, and fuses them by how well each does on held-out clips.

    Args:
        views: turns a recording into named arrays.
        representations: (view, representation) pairs. `"positions+velocity"` joins views at equal variance. A
            representation is a name in `body4d.temporal.METHODS` or an estimator.

    Attributes:
        members_: the fitted (view, representation) pairs.
        weights_: how much each counts.
        ranges_: for each class, how far the parts of its examples move.
        open_set_: gives the chance that a clip is none of the classes, for the tasks that have a `_calibration`.
    """

    ranges_: Sequence[Array] = ()
    open_set_: OpenSetModel | None = None

    def __init__(self, views: Views, representations: Sequence[Member]) -> None:
        self.views = views
        self.representations = representations

    def _plan(self, sample: Sequence[Any]) -> tuple[Views, Sequence[Member]]:
        """The views and members for recordings like these. A recogniser of one task overrides only this."""
        return self.views, self.representations

    def _set_up(self, sample: list[Any]) -> None:
        views, members = self._plan(sample)
        self.views_ = clone(views).fit(sample)
        self.members_ = [(view, make_representation(method)) for view, method in members]
        for view, member in self.members_:
            if getattr(member, "edges", ()) is None:
                member.set_params(**self.views_.graph(view))

    def _condenser(self) -> Callable[[Any], Any] | None:
        """A function that turns a recording which is slow to measure into a small one that the views take instead.

        It runs once for each recording however many folds there are, so it must not depend on what was fitted.
        """
        return None

    def _calibration(self) -> Calibration | None:
        """That of the views, for a task whose classes are movements. The manner of one movement is another matter."""
        return None

    def _sees(self, view: str, clip: Clip) -> bool:
        """Whether a member has a say on a clip. The weight of those that have none goes to the others."""
        return True

    def prepared(self, dataset: SequenceDataset, on_error: OnError | None = None) -> SequenceDataset:
        """The data set, read and condensed as far as a bounded share of memory allows. The rest stays on disk."""
        with checkpointing():
            return cache_in_memory(dataset, self._condenser(), on_error)

    def with_views(self, dataset: SequenceDataset) -> SequenceDataset:
        """A `prepared` data set whose rows carry their views, so that each fold need not compute them again."""
        if not is_small(dataset):
            return dataset
        trial = clone(self)
        trial._set_up(list(dataset[:: len(dataset) // _SAMPLE + 1]))
        return keep_views(trial.views_, trial._training_views(), dataset)

    def _training_views(self) -> list[str]:
        names = [*view_names(self.members_), *self.views_.moving, self.views_.shown]
        return list(dict.fromkeys(filter(None, [*names, *(OPEN_SET_VIEWS if self._calibration() else ())])))

    def usable(self, dataset: SequenceDataset, on_error: OnError) -> SequenceDataset:
        """The rows that `fit` would accept, `prepared`. The error of each other row goes to `on_error`."""
        with checkpointing():
            dataset = self.prepared(dataset, on_error)
            if not len(dataset):
                return dataset
            trial = clone(self)
            trial._set_up(readable(dataset[:: len(dataset) // _SAMPLE + 1], self._condenser()))
            return keep_views(trial.views_, trial._training_views(), dataset, on_error)

    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None, weights: Array | None) -> None:
        sample = balanced_sample(codes, max(_SAMPLE, len(self.classes_)))
        with checkpointing():
            X = cache_rows(X, sample, self._condenser())
            self._set_up(examples := [X[place] for place in sample])
            shown, moving = self.views_.shown, self.views_.moving
            names = self._training_views()
            clips = Clips.of(X, self.views_, names, codes)
            sampled = [clips[place] for place in sample]
            self.examples_ = shown and keep_examples(examples, [clip[shown] for clip in sampled], sample, codes)
            if moving:
                spans = np.array([ranges(clip, moving) for clip in sampled])
                self.ranges_ = [spans[codes[sample] == code] for code in range(len(self.classes_))]
            self.levels_ = {name: level([clip[name] for clip in sampled]) for name in names}
            held_out = learn(self.members_, self.views_, clips, self.levels_, codes, groups, weights)
        self.weights_ = fusion_weights(held_out, codes)
        # A regressor has no other way to judge a member that only classifies.
        self._held_out = {
            place: held_out[place].copy()
            for place, (_, member) in enumerate(self.members_)
            if not isinstance(member, PrototypeClassifier)
        }
        self.open_set_ = None
        if calibration := self._calibration():
            several = groups is not None and len(set(groups)) > 1
            cases = np.array([0 if is_pose(own) else 1 + several for own in self.ranges_])
            scores = np.tensordot(self.weights_ / self.weights_.sum(), held_out, 1)
            self.open_set_ = OpenSetModel().fit(sampled, codes[sample], cases, scores, calibration)
        vars(self).pop("scorer_", None)
        self._training_source = TrainingSource.of(X, sample, codes, groups)

    def answers(self, X: Sequence[Any]) -> list[Answer | InputError]:
        """An `Answer` for each recording, or the error for one that does not fit the model."""
        self._require("weights_")
        return list(chain.from_iterable(self._in_batches(self._lean()._batch_answers, X)))

    def chances(self, sequence: Any) -> Array:
        """The `confidences` of one interval of a stream, which nobody has picked out as an action."""
        clip = compute_views(self.views_, self._view_names(), sequence)
        return softmax(self._judge([clip], picked=False)[0])[: len(self.classes_)]

    def predict(self, X: Sequence[Any]) -> Array:
        """The likeliest label of each sequence."""
        self._require("weights_")
        lean = self._lean()
        # The chance of no class never changes which class is likeliest.
        if not (self.open_set_ and self.open_set_.tells_poses):
            lean.ranges_, lean.open_set_ = (), None
        best = lean.confidences(X).argmax(axis=1)
        return self.classes_[best]

    def _logits(self, X: Sequence[Any]) -> Array:
        return np.concatenate(self._in_batches(self._lean()._batch_logits, X))

    def transform(self, X: Sequence[Any]) -> Array:
        """(sequences, features): each member's features side by side, such as its similarities to the prototypes."""
        self._require("weights_")
        return np.concatenate(self._in_batches(self._lean()._batch_features, X))

    def _batch_features(self, X: Sequence[Any]) -> Array:
        clips = views_of(self.views_, self._view_names(), X)
        return np.hstack([method.transform(JoinedViews(clips, view, self.levels_)) for view, method in self.members_])

    def _in_batches(self, function: Callable[[Any], Result], X: Sequence[Any]) -> list[Result]:
        if hasattr(X, "times"):
            raise InputError("expected a list of sequences; put a single one in brackets")
        with checkpointing():
            return list(map_parts(function, X, [[part] for part in batches(len(X))]))

    def _lean(self) -> Self:
        """Without the training recordings, which workers have no need of."""
        lean = copy(self)
        vars(lean).pop("_training_source", None)
        vars(lean).pop("_held_out", None)
        return lean

    def _view_names(self) -> list[str]:
        names = [*view_names(self.members_), *(self.views_.moving if self.ranges_ else ())]
        return list(dict.fromkeys([*names, *(OPEN_SET_VIEWS if self.open_set_ else ())]))

    def _batch_logits(self, X: Sequence[Any]) -> Array:
        return self._judge(views_of(self.views_, self._view_names(), X))

    def _batch_answers(self, X: Sequence[Any]) -> list[Answer | InputError]:
        outcomes: list[Any] = list(try_each(partial(_with_notes, self.views_, self._view_names()), X, keep=False))
        if places := [place for place, outcome in enumerate(outcomes) if not isinstance(outcome, InputError)]:
            chances = softmax(self._judge([outcomes[place][0] for place in places]))[:, : len(self.classes_)]
            for place, own in zip(places, chances, strict=True):
                notes = outcomes[place][1] + ([_UNTAUGHT] if own.sum() < 0.5 else [])
                outcomes[place] = Answer(self.classes_[own.argmax()], float(own.max()), notes)
        return outcomes

    def _judge(self, clips: list[Clip], picked: bool = True) -> Array:
        """The logits of the classes, and then that of no class if the model can tell."""
        logits = self._fuse(clips)
        if not self.ranges_:
            return logits
        if self.open_set_:
            logits = logits + np.array(list(map(self.open_set_.pose_logits, clips)))
        codes = logits.argmax(axis=1)
        spans = (ranges(clip, self.views_.moving) for clip in clips)
        odds = np.array(list(map(untaught_log_odds, spans, (self.ranges_[code] for code in codes))))
        if self.open_set_:
            fitted = map(self.open_set_.log_odds, clips, codes, logits.max(axis=1) / self.weights_.sum())
            odds = np.maximum(list(fitted), _GUARD_STEEPNESS * (odds - _GROSSLY_UNLIKE))
            if picked:
                odds = np.minimum(odds, _TRUST_IN_PICKED_CLIPS * odds)
        return np.column_stack([logits, np.logaddexp.reduce(logits, axis=1) + odds])

    def _fuse(self, clips: list[Clip]) -> Array:
        def score(member: tuple[str, Representation]) -> Array:
            return member[1].class_scores(JoinedViews(clips, member[0], self.levels_))

        scores = thread_map(score, self.members_) if len(clips) > _FEW_CLIPS else list(map(score, self.members_))
        seen = np.array([[self._sees(view, clip) for clip in clips] for view, _ in self.members_])
        weights = self.weights_[:, None] * (seen | ~seen.any(axis=0))
        return np.einsum("mc,mck->ck", weights * self.weights_.sum() / weights.sum(axis=0), scores)

    def explain(self, sequence: Any, label: Any = None) -> Explanation:
        """The nearest training example of the predicted label, or of another, aligned in time with the sequence."""
        self._require("weights_")
        if not (shown := self.views_.shown):
            raise InputError("only labels of skeletons can be explained")
        if not self.examples_:
            raise InputError("the model was saved without its examples; train again without --no-examples")
        label = self.predict([sequence])[0] if label is None else label
        if label not in self.classes_:
            raise InputError(f"the model knows no label {label!r}, only {', '.join(map(str, self.classes_))}")
        clip = self.views_.compute(sequence, [shown])[shown]
        return explain(clip, self.examples_, self.classes_.tolist().index(label), label, self.views_.parts)

    def window_scorer(self) -> WindowScorer:
        """What proposes intervals to `OnlineRecognizer`. It is learned when first needed, not by `fit`."""
        self._require("weights_")
        views = self.views_.live()
        if "scorer_" not in vars(self):
            self.scorer_ = WindowScorer().fit(views, self._training_source)
            del self._training_source
        return self.scorer_

    def save(self, path: PathLike, examples: bool = True) -> None:
        """Write the fitted model to one file, which `load_model` opens. It holds no path or file name.

        Args:
            path: the file to write.
            examples: whether to keep the poses of training clips, which only `explain` needs.
        """
        with suppress(NotLiveError):
            self.window_scorer()
        saved = self._lean()
        if not examples:
            saved.examples_ = None
        save_model(saved, path)


def _with_notes(views: Views, names: list[str], sequence: Any) -> tuple[Clip, list[str]]:
    return compute_views(views, names, sequence), [*getattr(sequence, "notes", ()), *views.notes(sequence)]


def choose_members(
    method: str | Representation, view: str | Sequence[str] | None, default: Sequence[Member], alone: Sequence[str]
) -> Sequence[Member]:
    """A task's `default` members, or those that the user asks for. One method on its own gets the views `alone`."""
    views = ["".join(name.lower().split()) for name in ([view] if isinstance(view, str) else view or ())]
    if method != "default":
        return [(name, method) for name in views or alone]
    return [(name, each) for name in views for each in dict.fromkeys(m for _, m in default)] if views else default
