"""The notes by which a reconstructed sequence says what is not known. Tasks look for them."""

from collections.abc import Iterable

from sensors.motion.body import AVERAGE_HEIGHT

ESTIMATED_SIZE = f"lengths are estimates for an adult of {AVERAGE_HEIGHT:.2f} m; give --height for the true scale"
TRAVEL_UNKNOWN = "the ground moves in the picture, as with a treadmill or a moving camera, so travel is unknown"
# Metres of uncertainty above which a joint is a guess.
GUESSED_SD = 0.15
MOSTLY_GUESSED = "much of the body is guessed, not seen; for a close-up, use --as hands or --as face"
SWAPPED = "left and right legs were swapped"
CUT = "the picture jumps, as at a cut"
# How the note of `tracking.finder` on a video's raw track begins.
_TRACKED = "estimated from one camera: centred on the hips"


def apart_from_size(notes: Iterable[str]) -> list[str]:
    """The notes for a result that does not depend on the estimate of the person's size."""
    return [note for note in notes if note != ESTIMATED_SIZE]


def outlasting(notes: tuple[str, ...]) -> tuple[str, ...]:
    """The notes that still hold after a fit: not the tracker's on size and travel, nor those of an earlier fit."""
    passing = _TRACKED, ESTIMATED_SIZE, TRAVEL_UNKNOWN, MOSTLY_GUESSED, SWAPPED, CUT
    return tuple(note for note in notes if not note.startswith(passing))
