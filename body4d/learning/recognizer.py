"""One recogniser for every kind of sequence."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np

from body4d.learning.explanation import Explanation, explain, keep_examples
from body4d.learning.holding import OnError, held, held_at, readable
from body4d.learning.model_file import save_model
from body4d.learning.online.lessons import Lessons
from body4d.learning.online.scorer import WindowScorer
from body4d.learning.online.views import NotLiveError
from body4d.learning.resuming import attempts, each, over_parts, resumable
from body4d.learning.scaling import JoinedViews, level
from body4d.learning.training import Clips, compute_views, learn, view_names
from body4d.learning.views import Views
from body4d.temporal.calibration import fusion_weights
from body4d.temporal.estimator import Classifier, clone
from body4d.temporal.families import make_representation
from body4d.temporal.parallel import thread_map
from body4d.temporal.representation import Representation, balanced_sample, batches
from sensors.arrays import Array
from sensors.dataset import SequenceDataset
from sensors.errors import InputError
from sensors.files import PathLike

Member = tuple[str, str | Representation]
_SAMPLE = 512
_FEW_CLIPS = 8


class SequenceRecognizer(Classifier):
    """Fits a representation to each of several views, and fuses them by how well each does on held-out clips.

    Args:
        views: turns a recording into named arrays.
        representations: (view, representation) pairs. `"positions+velocity"` joins views at equal variance.
            A representation is a name in `body4d.temporal.METHODS` or an estimator.

    Attributes:
        members_: the fitted (view, representation) pairs.
        weights_: how much each counts.
    """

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

    def _condenser(self) -> Callable[[Any], Any] | None:
        """A function that turns a recording which is slow to measure into a small one that the views take instead.

        It runs once for each recording however many folds there are, so it must not depend on what was fitted.
        """
        return None

    def prepared(self, dataset: SequenceDataset, on_error: OnError | None = None) -> SequenceDataset:
        """The data set, read and condensed as far as a bounded share of memory allows. The rest stays on disk."""
        with resumable():
            return held(dataset, self._condenser(), on_error)

    def usable(self, dataset: SequenceDataset, on_error: OnError) -> SequenceDataset:
        """The rows that `fit` would accept, `prepared`. The error of each other row goes to `on_error`."""
        with resumable():
            dataset = self.prepared(dataset, on_error)
            if not len(dataset):
                return dataset
            trial = clone(self)
            trial._set_up(readable(dataset[:: len(dataset) // _SAMPLE + 1], self._condenser()))
            keep = np.ones(len(dataset), dtype=bool)
            for place, outcome in enumerate(attempts(partial(compute_views, trial.views_, []), dataset)):
                if isinstance(outcome, InputError):
                    keep[place] = False
                    on_error(outcome)
        return dataset[keep]

    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None) -> None:
        sample = balanced_sample(codes, max(_SAMPLE, len(self.classes_)))
        with resumable():
            X = held_at(X, sample, self._condenser())
            self._set_up(examples := [X[place] for place in sample])
            names, shown = view_names(self.members_), self.views_.shown
            names += [shown] if shown and shown not in names else []
            clips = Clips.of(X, partial(compute_views, self.views_, names), codes)
            sampled = [clips[place] for place in sample]
            self.examples_ = shown and keep_examples(examples, [clip[shown] for clip in sampled], sample, codes)
            self.levels_ = {name: level([clip[name] for clip in sampled]) for name in names}
            held_out = learn(self.members_, self.views_, clips, self.levels_, codes, groups)
        self.weights_ = fusion_weights(held_out, codes)
        vars(self).pop("scorer_", None)
        self._lessons = Lessons.of(X, sample, codes, groups)

    def _logits(self, X: Sequence[Any]) -> Array:
        if hasattr(X, "times"):
            raise InputError("expected a list of sequences; put a single one in brackets")
        with resumable():
            return np.concatenate(list(over_parts(self._lean()._batch_logits, X, [[part] for part in batches(len(X))])))

    def _lean(self) -> Self:
        """Without the training recordings, which workers have no need of."""
        lean = copy(self)
        vars(lean).pop("_lessons", None)
        return lean

    def _batch_logits(self, X: Sequence[Any]) -> Array:
        return self._fuse(each(partial(compute_views, self.views_, view_names(self.members_)), X))

    def _fuse(self, clips: list[dict[str, Array]]) -> Array:
        def score(member: tuple[str, Representation]) -> Array:
            return member[1].class_scores(JoinedViews(clips, member[0], self.levels_))

        scores = thread_map(score, self.members_) if len(clips) > _FEW_CLIPS else list(map(score, self.members_))
        return np.tensordot(self.weights_, np.array(scores), 1)

    def explain(self, sequence: Any, label: Any = None) -> Explanation:
        """The nearest training example of the predicted label, or of another, aligned in time with the sequence."""
        self._require("weights_")
        if not (shown := self.views_.shown) or not self.examples_:
            raise InputError("predictions on this kind of recording cannot be explained")
        label = self.predict([sequence])[0] if label is None else label
        if label not in self.classes_:
            raise InputError(f"the model knows no label {label!r}, only {', '.join(map(str, self.classes_))}")
        clip = self.views_.compute(sequence, [shown])[shown]
        return explain(clip, self.examples_, self.classes_.tolist().index(label), label, self.views_.parts)

    def window_scorer(self) -> WindowScorer:
        """What `OnlineRecognizer` needs. It is learned at the first call or at `save`, so that `fit` does not wait."""
        self._require("weights_")
        views = self.views_.live()
        if "scorer_" not in vars(self):
            self.scorer_ = WindowScorer().fit(views, self._lessons)
            del self._lessons
        return self.scorer_

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, which `load_model` opens."""
        with suppress(NotLiveError):
            self.window_scorer()
        save_model(self, path)


def choose_members(
    method: str | Representation, view: str | Sequence[str] | None, default: Sequence[Member], alone: Sequence[str]
) -> Sequence[Member]:
    """A task's `default` members, or those that the user asks for. One method on its own gets the views `alone`."""
    views = [view] if isinstance(view, str) else view
    if method != "default":
        return [(name, method) for name in views or alone]
    return [(name, each) for name in views for each in dict.fromkeys(m for _, m in default)] if views else default
