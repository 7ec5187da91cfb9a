"""The page of `body4d view`."""

from collections.abc import Sequence

from body4d.summaries import summarise
from sensors import SkeletonSequence
from sensors.files import PathLike
from tasks.reports.page import paragraph, write_page
from tasks.reports.player import player


def write_recording(tracks: Sequence[SkeletonSequence], title: str, path: PathLike) -> None:
    """A page that plays a recording, with what `info` would say of it."""
    facts = summarise(tracks[0])
    line = f"{facts['frames']} frames, {facts['duration']:.1f} s, {len(facts['joints'])} joints. Drag to turn it."
    notes = [paragraph(note, "warning") for note in facts["notes"]]
    write_page(path, title, [paragraph(line, "quiet"), *notes, player(tracks, height=600)])
