"""The page of `body4d view`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from body4d.summaries import summarise
from sensors import Surface, SurfaceSequence
from sensors.files import PathLike
from sensors.models.animation import Animation
from tasks.reports.body_player import body_player
from tasks.reports.facts import fact_rows
from tasks.reports.page import Block, heading, paragraph, table, write_page
from tasks.reports.player import player
from tasks.reports.scenes import depth_player, face_player, surface_player


def write_recording(tracks: Sequence[Any], title: str, path: PathLike) -> None:
    """A page that plays a recording, with what `info` would say of it."""
    facts = summarise(tracks[0])
    content, blocks = _shown(tracks, facts)
    length = f"{facts['frames']} frames, {facts['duration']:.1f} s" if facts["frames"] > 1 else "One frame"
    notes = [paragraph(note, "warning") for note in facts["notes"]]
    rest = {name: value for name, value in facts.items() if name not in ("notes", "joints")}
    quality = [heading("Quality, and how it was read"), table(["Fact", "Value"], fact_rows(rest))]
    write_page(path, title, [paragraph(f"{length}, {content}", "quiet"), *notes, *blocks, *quality])


def write_body(
    animation: Animation, title: str, path: PathLike, notes: Sequence[str] = (), metric: bool = True
) -> None:
    """A page that plays a fitted body."""
    about = f"A fitted body, {len(animation.times)} frames, {np.ptp(animation.times):.1f} s. Drag to turn it."
    about += " If it was fitted to a skeleton, its build is a guess."
    warnings = [paragraph(note, "warning") for note in notes]
    write_page(path, title, [paragraph(about, "quiet"), *warnings, body_player(animation, metric)])


def _shown(tracks: Sequence[Any], facts: dict[str, Any]) -> tuple[str, list[Block]]:
    main = tracks[0]
    if main.kind == "skeleton":
        return f"{len(main.joints)} joints. Drag to turn it.", [player(tracks, height=440)]
    if main.kind == "face":
        return f"{facts['points']} face landmarks. Drag to turn it.", [face_player(tracks)]
    if main.kind == "surface":
        return f"{facts['points']:,} points. Drag to turn it.", [surface_player(main)]
    blocks, middle = [depth_player(main)], len(main) // 2
    if main.camera and len(points := main.cloud(middle)):
        # The far half of a room would leave a person at the camera too small to see.
        near = points[-points[:, 2] <= 3 * np.percentile(-points[:, 2], 10)]
        cloud = SurfaceSequence([Surface(near if len(near) else points)], metric=main.metric)
        blocks += [heading(f"The near part at {main.times[middle]:.2f} s, in 3D"), surface_player(cloud)]
    return f"{main.size[1]} x {main.size[0]} depth. White is missing.", blocks
