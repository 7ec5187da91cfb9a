"""Metadata from the names of files, by a pattern such as `{subject}_{label}_*`."""

import re
from pathlib import PurePath

from sensors.errors import InputError
from sensors.formats.manifest import composed

_MOST_PARTS = 8


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`{column}` takes some text and `*` skips some. `/` reaches into folder names. The suffix may be left out."""
    pieces = re.split(r"(\{\w+\}|\*+)", composed(pattern).replace("\\", "/"))
    columns = [piece[1:-1].lower() for piece in pieces[1::2] if piece.startswith("{")]
    sound = all(map(str.isidentifier, columns)) and len(set(columns) - {"path", "start", "end"}) == len(columns)
    if not columns or not sound or len(pieces) > 2 * _MOST_PARTS + 1:
        raise InputError(
            f"{pattern!r} is no pattern; name each column once, in at most {_MOST_PARTS} parts, "
            "as in {subject}_{label}_*"
        )
    parts = [
        re.escape(piece) if place % 2 == 0 else f"(?P<{piece[1:-1].lower()}>[^/]+?)" if piece[0] == "{" else "[^/]*?"
        for place, piece in enumerate(pieces)
    ]
    return re.compile("".join(parts), re.IGNORECASE)


def facts_in_name(path: PurePath, pattern: re.Pattern[str]) -> dict[str, str]:
    """The columns that the end of a path gives."""
    tail = PurePath(*map(composed, path.parts[-1 - pattern.pattern.replace("[^/]", "").count("/") :]))
    if match := pattern.fullmatch(tail.with_suffix("").as_posix()) or pattern.fullmatch(tail.as_posix()):
        return match.groupdict()
    raise InputError("its name does not fit the pattern; rename or move it, or change --pattern", path)
