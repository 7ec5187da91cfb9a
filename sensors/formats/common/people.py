"""The people in a file of pictures, as MediaPipe finds them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from sensors._runtime import cache
from sensors.core.arrays import finite_mean
from sensors.core.errors import InputError
from sensors.core.stream import Frame, Frames
from sensors.formats.common.lens import relative_focal_length
from sensors.formats.options import ReadOptions
from sensors.motion.notes import GUESSED_SD, MOSTLY_GUESSED
from sensors.tracking.bundles import bundle_path
from sensors.tracking.faces import on_clock
from sensors.tracking.finder import MODELS, PeopleFinder
from sensors.tracking.gathering import gather_tracks, is_complete, nobody_found, with_skipped_note

Captures = Callable[[Path, ReadOptions], Frames | None]


def read_people(path: Path, options: ReadOptions, captures: Captures, with_depth: bool) -> list[Any]:
    """The tracks in the pictures that a format's `captures` gives, the main one first. A video's bodies are fitted."""
    return with_fitted_bodies(_tracked_people(path, options, captures, with_depth), path)


def with_fitted_bodies(tracks: list[Any], path: Path | None = None) -> list[Any]:
    """The tracks, with each body that was seen in plain video reconstructed. `path` may tell the focal length."""
    if all(getattr(track, "pixels", None) is None for track in tracks):
        return tracks
    if path is not None and (focal := relative_focal_length(path)):
        tracks = [_through_lens(track, focal) for track in tracks]
    return [_fitted(track) for track in tracks]


def _fitted(track: Any) -> Any:
    """A scrap of a track that no body fits must not keep the others from being read."""
    from sensors.motion.reconstruction import reconstruct

    try:
        fitted = reconstruct(track)
    except InputError as error:
        return track.replace(notes=(*track.notes, f"no body was fitted: it {error.reason}"))
    assert fitted.uncertainty is not None
    is_guess = (finite_mean(fitted.uncertainty) > GUESSED_SD).mean() > 0.4
    return fitted.replace(notes=(*fitted.notes, MOSTLY_GUESSED)) if is_guess else fitted


def _through_lens(track: Any, relative_focal: float) -> Any:
    """A track that was taken to come through a nominal lens. The same flow is a smaller turn of a longer one."""
    focal = relative_focal * max(track.camera.width, track.camera.height)
    gains = [track.camera.fx / focal] * 2 + [1] * 4
    return track.replace(camera=replace(track.camera, fx=focal, fy=focal), viewpoints=track.viewpoints * gains)


def _tracked_people(path: Path, options: ReadOptions, captures: Captures, with_depth: bool) -> list[Any]:
    kind, find = options.kind or "skeleton", partial(_find_people, path, options, captures, with_depth)
    if kind not in MODELS or not cache.is_on():
        return find()
    bundle = Path(options.bundle or bundle_path(MODELS[kind]))
    release = [package.version for package in distributions(name="mediapipe")]
    return cache.kept("tracks", (path, bundle, release, replace(options, kind=kind, pattern=None, bundle=None)), find)


def _find_people(path: Path, options: ReadOptions, captures: Captures, with_depth: bool) -> list[Any]:
    frames, skipped = captures(path.absolute(), options), 0
    assert frames is not None
    times: list[float] = []

    def complete() -> Iterator[Frame]:
        nonlocal skipped
        for frame in frames:
            if is_complete(frame, options.kind, with_depth):
                times.append(frame.time)
                yield frame
            else:
                skipped += 1

    with (
        closing(frames),
        PeopleFinder(options.kind or "skeleton", options.people, options.bundle) as finder,
        closing(finder.find_all(complete())) as found,
    ):
        if not (tracks := gather_tracks(found)):
            raise nobody_found(options.kind, skipped, in_pictures=True)
    return with_skipped_note(on_clock(tracks, times) if options.kind == "face" else tracks, skipped)
