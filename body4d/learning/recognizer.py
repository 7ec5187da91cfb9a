"""One recogniser for every kind of sequence."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from body4d.learning.explanation import Explanation, explain, keep_examples
from body4d.learning.model_file import save_model
from body4d.learning.online.lessons import Lessons
from body4d.learning.online.scorer import WindowScorer
from body4d.learning.online.views import NotLiveError
from body4d.learning.scaling import JoinedViews, level
from body4d.learning.views import Views
from body4d.temporal.calibration import fusion_weights
from body4d.temporal.estimator import Classifier, clone
from body4d.temporal.families import make_representation
from body4d.temporal.parallel import thread_map
from body4d.temporal.representation import Representation, balanced_sample, batches
from sensors.arrays import Array
from sensors.dataset import SequenceDataset
from sensors.errors import InputError, blaming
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

    def usable(self, dataset: SequenceDataset, on_error: Callable[[InputError], None]) -> SequenceDataset:
        """The rows that `fit` would accept. The error of each other row goes to `on_error`."""
        trial = clone(self)
        trial._set_up(list(dataset[:: len(dataset) // _SAMPLE + 1]))
        keep = np.ones(len(dataset), dtype=bool)
        for place, row in enumerate(dataset.rows):
            try:
                with blaming(row.get("path")):
                    trial.views_.compute(dataset[place], [])
            except InputError as error:
                keep[place] = False
                on_error(error)
        return dataset[keep]

    def _compute(self, sequence: Any, also: str | None = None) -> dict[str, Array]:
        wanted = [name for view, _ in self.members_ for name in view.split("+")]
        names = dict.fromkeys([*wanted, also] if also else wanted)
        with blaming(getattr(sequence, "source", None)):
            return {name: view.astype(np.float32) for name, view in self.views_.compute(sequence, names).items()}

    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None) -> None:
        sample = balanced_sample(codes, max(_SAMPLE, len(self.classes_)))
        self._set_up(examples := [X[place] for place in sample])
        clips = [self._compute(sequence, shown := self.views_.shown) for sequence in X]
        self.examples_ = shown and keep_examples(examples, [clip[shown] for clip in clips], sample, codes)
        self.levels_ = {name: level([clips[place][name] for place in sample]) for name in clips[0]}
        held_out = thread_map(
            lambda member: member[1].learn(JoinedViews(clips, member[0], self.levels_), codes, groups), self.members_
        )
        self.weights_ = fusion_weights(np.array(held_out), codes)
        vars(self).pop("scorer_", None)
        self._lessons = Lessons.of(X, sample, codes, groups)

    def _logits(self, X: Sequence[Any]) -> Array:
        if hasattr(X, "times"):
            raise InputError("expected a list of sequences; put a single one in brackets")
        return np.concatenate([self._fuse([self._compute(X[p]) for p in places]) for places in batches(len(X))])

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
