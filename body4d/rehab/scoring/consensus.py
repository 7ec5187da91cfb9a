"""Finding the repetitions in reference recordings when nothing is yet known of the exercise."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from body4d.rehab.examples import Example
from body4d.rehab.kinematics import SEGMENT_WEIGHTS, Motion, mirror_pose
from body4d.rehab.repetitions.candidates import Candidate, full_ones
from body4d.rehab.repetitions.template import MovementTemplate, cosine, moves
from sensors.core.arrays import Array, lengths, or_zero
from sensors.core.errors import InputError

_MOST_SAMPLED = 40
LEAST_SIMILARITY = 0.6
_MOST_RANGE_RATIO = 2.0
_ADVICE = "record a few repetitions that start at rest and return to it"


def consensus_repetitions(
    examples: Sequence[Example], strict: bool
) -> tuple[MovementTemplate, list[list[Candidate]], list[str]]:
    """The exercise that most recordings show, its full repetitions in each, and notes on those that have none.

    With `strict`, recordings that disagree too much to be averaged raise `InputError`.
    """
    motions = [example.motion for example in examples]
    if len(views := sorted({motion.view for motion in motions})) > 1:
        raise InputError(f"the references are of different kinds ({' and '.join(views)} views); keep one kind")
    order = np.random.default_rng(0).permutation(len(motions)).tolist()
    moving = (place for place in order if moves(examples[place].main_swing[1]))
    only = examples[0].path if len(examples) == 1 else None
    # A sample is enough to learn what to look for.
    if not (sample := sorted(islice(moving, _MOST_SAMPLED))):
        raise InputError(f"there is no movement of the trunk, head or limbs in the references; {_ADVICE}", only)
    template = MovementTemplate().fit(
        *_agreeing(np.array([examples[place].main_swing for place in sample])).swapaxes(0, 1)
    )
    template = refined(template, [motions[place] for place in sample])
    found = [full_ones(repetitions_of(template, motion)) for motion in motions]
    if not any(found):
        raise InputError(f"there is no complete repetition in the references; {_ADVICE}", only)
    if strict:
        active = [bool(each) or moves(examples[place].main_swing[1]) for place, each in enumerate(found)]
        _check_agreement(list(compress(examples, active)), list(compress(found, active)))
    unused = [example.path for example, each in zip(examples, found, strict=True) if not each]
    return (
        template,
        found,
        [f"{path} was not used as a reference: it has no repetition like the others" for path in unused],
    )


def _check_agreement(examples: Sequence[Example], found: Sequence[Sequence[Candidate]]) -> None:
    like = [example.path for example, each in zip(examples, found, strict=True) if each]
    unlike = [example.path for example, each in zip(examples, found, strict=True) if not each]
    remedy = "remove those that are wrong, or name each one's exercise in an `exercise` column"
    if like and 2 * len(unlike) > len(like):
        names = ", ".join(unlike[:3]) + (f" and {len(unlike) - 3} more" if len(unlike) > 3 else "")
        raise InputError(f"the references disagree: {names} show another movement than {like[0]}; {remedy}")
    heights = np.array([float(np.median([a.height for a in each])) for each in found if each] or [1.0])
    short, far = np.argsort(heights)[[len(heights) // 3, -1 - len(heights) // 3]]
    if (ratio := heights[far] / heights[short]) > _MOST_RANGE_RATIO:
        raise InputError(
            f"the references disagree: {like[far]} goes {ratio:.1f} times as far as {like[short]}; {remedy}"
        )


def _agreeing(guesses: Array) -> Array:
    """The guesses that are like the most typical one, mirrored onto its side."""
    sides = np.stack([guesses, mirror_pose(guesses)])
    # A limb that was not seen did not swing, so that the visible one is laid on the visible one.
    known = np.stack([sides[:, :, 0], or_zero(sides[:, :, 1])], axis=2)
    distances = np.array([np.nansum(lengths(known - one) * SEGMENT_WEIGHTS, axis=(2, 3)) for one in known[0]])
    typical = int(np.argmin(distances.min(axis=1).sum(axis=1)))
    turned = sides[distances[typical].argmin(axis=0), np.arange(len(guesses))]
    return turned[cosine(turned[:, 1], guesses[typical, 1]) >= LEAST_SIMILARITY]


def refined(template: MovementTemplate, motions: Sequence[Motion]) -> MovementTemplate:
    """The template of the repetitions that a first guess finds."""
    if not (
        candidates := [candidate for motion in motions for candidate in full_ones(repetitions_of(template, motion))]
    ):
        return template
    return MovementTemplate().fit(np.array([a.rest for a in candidates]), np.array([a.swing for a in candidates]))


def repetitions_of(template: MovementTemplate, motion: Motion) -> list[Candidate]:
    return [a for a in template.best_candidates(motion) if a.finished and a.similarity >= LEAST_SIMILARITY]
