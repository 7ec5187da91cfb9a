"""The settings that recognisers of skeletons share."""

from collections.abc import Sequence

from body4d.learning.recognizer import SequenceRecognizer
from body4d.temporal.representation import Representation


class SkeletonRecognizer(SequenceRecognizer):
    """A task on skeletons. It implements `_plan`.

    Args:
        method: `default`, a name in `body4d.temporal.METHODS`, or an estimator of that package.
        view: names in `body4d.skeleton.VIEWS` joined by `+`, or a list of such, in place of the usual ones.
        joints: the joints to look at. By default, those that the training clips share.
    """

    def __init__(
        self,
        method: str | Representation = "default",
        view: str | Sequence[str] | None = None,
        joints: Sequence[str] | None = None,
    ) -> None:
        self.method = method
        self.view = view
        self.joints = joints
