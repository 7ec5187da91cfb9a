"""The page and the table of a search."""

from collections.abc import Iterable
from typing import Any

from body4d.explore.searching import Matches
from body4d.reports.files import MOST_SCENES
from body4d.reports.page import Page, columns, paragraph, table
from body4d.reports.players.skeleton import player

HEADER = ("Recording", "From, s", "To", "Distance")


def rows(matches: Matches) -> list[tuple[str, ...]]:
    return [(each.path, f"{each.start:.1f}", f"{each.end:.1f}", f"{each.distance:.2f}") for each in matches]


def page_of(matches: Matches) -> Page:
    players = [
        player([matches.recordings[row].between(start, end)], f"{path} from {start:.1f} s, distance {distance:.2f}")
        for row, (path, start, end, distance) in zip(matches.rows[: MOST_SCENES - 1], matches, strict=False)
    ]
    about = paragraph("The best places are listed even if the movement never occurs, so watch them.", "quiet")
    scenes = columns(player([matches.query], "The query"), *players)
    return Page(f"Search: {matches.query.source or 'a movement'}", [table(HEADER, rows(matches)), about, scenes])


def records_of(matches: Matches) -> Iterable[dict[str, Any]]:
    return (each._asdict() for each in matches)
