"""The pretrained motion encoder, which turns a clip into a vector."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from body4d.explore.descriptors import body_of, describe
from body4d.skeleton.body import Body
from body4d.temporal.estimator import Estimator
from sensors._runtime.batch import map_each, try_each
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array, unit
from sensors.core.dataset import OnError, SequenceDataset
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

WEIGHTS = Path(__file__).with_name("encoder.npz")
# The covariance of excursion and flow tells movements apart best, so it counts more than the other blocks.
_BLOCK_WEIGHTS = (1, 1, 1, 1, 1, 1, 2.5, 1, 1)


class MotionEncoder(Estimator):
    """Turns skeleton clips into vectors whose Euclidean distances compare movements. A scikit-learn transformer.

    It was trained without labels on the CMU motion capture database, and learns nothing from your data. So vectors
    from different runs can be compared. It takes any named skeleton, in 2D or 3D.

    Example:
        >>> from sensors.simulation import simulate_action
        >>> MotionEncoder().transform([simulate_action("kick"), simulate_action("bow")]).shape
        (2, 128)
    """

    def fit(self, X: Sequence[Any], y: Any = None) -> Self:
        """Do nothing, since the encoder is pretrained."""
        return self

    def transform(self, X: Sequence[Any]) -> Array:
        """(clips, 128) vectors of length 1. Idle ends, the place, the facing and the person's size do not count."""
        with one_blas_thread():
            return np.array(map_each(vector_of, X, keep=False)).reshape(len(X), _weights()["projection"].shape[1])

    def fit_transform(self, X: Sequence[Any], y: Any = None) -> Array:
        return self.transform(X)

    def __sklearn_is_fitted__(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Reportable):
    """A vector for each clip. Its page is a map of the clips, in which a click plays one.

    Attributes:
        clips: the rows that could be embedded.
        vectors: (clips, 128) of length 1.
    """

    _reporter = "body4d.reports.explore.embedding"

    clips: SequenceDataset
    vectors: Array


def embed(clips: SequenceDataset | Sequence[Any], on_error: OnError | None = None) -> Embedding:
    """Embed clips with the pretrained `MotionEncoder`.

    Args:
        clips: skeletons, as a data set or a list.
        on_error: takes the `InputError` of each clip that cannot be used, which is then left out.

    Returns:
        The clips and their vectors.
    """
    dataset = as_dataset(clips)
    found = dict(each_usable(vector_of, dataset, on_error))
    return Embedding(dataset[list(found)], np.array(list(found.values())))


def as_dataset(recordings: Any) -> SequenceDataset:
    if isinstance(recordings, SequenceDataset):
        return recordings
    return SequenceDataset.from_sequences([recordings] if hasattr(recordings, "times") else recordings)


def each_usable(
    function: Callable[[Any], Any], dataset: SequenceDataset, on_error: OnError | None
) -> Iterator[tuple[int, Any]]:
    """The place and the result of each row that gives one. At least one must."""
    usable = False
    with one_blas_thread():
        for place, outcome in enumerate(try_each(function, dataset, keep=False)):
            if not isinstance(outcome, InputError):
                usable = True
                yield place, outcome
            elif on_error:
                on_error(outcome)
            else:
                raise outcome
    if not usable:
        raise InputError("holds no skeleton that can be used", dataset.name)


def vector_of(sequence: Any) -> Array:
    body = body_of(sequence)
    if len(sequence) < 2:
        raise InputError("is a single frame, which shows no movement; give a clip", sequence.source)
    return encode(body.normalised())


def encode(body: Body) -> Array:
    weights = _weights()
    return unit((joined(describe(body), weights["origin"]) - weights["mean"]) @ weights["projection"])


def joined(blocks: Sequence[Array], origin: Array) -> Array:
    """The descriptor's blocks side by side, each as its direction from the origin."""
    origins = np.split(origin, np.cumsum([block.shape[-1] for block in blocks])[:-1])
    parts = [weight * unit(block - own) for weight, block, own in zip(_BLOCK_WEIGHTS, blocks, origins, strict=True)]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


@cache
def _weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}
