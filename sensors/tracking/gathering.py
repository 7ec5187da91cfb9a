"""Whole tracks from a stream of frames."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sensors.core.errors import InputError
from sensors.core.stream import Frame
from sensors.tracking.main_person import main_first

_BLOCK = 512
_on_frame: ContextVar[Callable[[int], None] | None] = ContextVar("on_frame", default=None)


@contextmanager
def counting_frames(on_frame: Callable[[int], None]) -> Iterator[None]:
    """Inside, whatever tracks people in pictures calls this with the number of frames done, as for a progress bar."""
    token = _on_frame.set(on_frame)
    try:
        yield
    finally:
        _on_frame.reset(token)


def gather_tracks(frames: Iterable[Frame]) -> list[Any]:
    """Each person's frames joined into one sequence, with the main person first."""
    parts: dict[int, tuple[list[Any], list[Any]]] = {}
    for count, frame in enumerate(frames, 1):
        if on_frame := _on_frame.get():
            on_frame(count)
        for number, one in frame.tracks.items():
            blocks, ones = parts.setdefault(number, ([], []))
            ones.append(one)
            # A frame on its own takes several times the memory of its numbers.
            if len(ones) == _BLOCK:
                parts[number] = [*blocks, type(one).joined(ones)], []
    return main_first(type((blocks + ones)[0]).joined(blocks + ones) for blocks, ones in parts.values())


def is_complete(frame: Frame, kind: str | None, with_depth: bool) -> bool:
    """Whether a capture has the colour, and any depth, from which tracks of this kind are taken."""
    return (frame.depth is not None or not with_depth) and (kind == "depth" or frame.colour is not None)


def with_skipped_note(tracks: list[Any], skipped: int) -> list[Any]:
    return [track.replace(notes=(*track.notes, *skipped_notes(skipped))) for track in tracks]


def skipped_notes(skipped: int) -> tuple[str, ...]:
    return (f"{skipped} damaged or incomplete pictures were skipped",) if skipped else ()


def nobody_found(kind: str | None, skipped: int, in_pictures: bool, name: str | None = None) -> InputError:
    """The error for frames that gave no track."""
    sought = {"hands": "no hand", "face": "no face", "depth": "no depth"}.get(kind or "", "no body")
    damaged = f" ({skipped} pictures were damaged or incomplete)" if skipped else ""
    other = "; for a close-up, use --as face or --as hands" if sought == "no body" and in_pictures else ""
    return InputError(f"{sought} was found{damaged}; check that the person is upright, lit and near{other}", name)
