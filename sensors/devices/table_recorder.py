"""Plain CSV that grows as frames come."""

import time
from io import FileIO
from pathlib import Path
from typing import Any, Self

from sensors.errors import AlreadyExistsError, InputError, blaming
from sensors.files import PathLike, atomic_path
from sensors.formats.b4d.recorder import FLUSH_SECONDS, append_whole
from sensors.formats.plain_csv import heading, lines


class TableRecorder:
    """Like the `Recorder` of our own format, for skeletons. A `track` column tells people apart."""

    def __init__(self, path: PathLike, overwrite: bool = False) -> None:
        self.path = Path(path)
        self._overwrite, self._begun = overwrite, False
        self._waiting: list[str] = []
        self._flushed = time.monotonic()
        if self.path.is_dir() or (self.path.exists() and not overwrite):
            raise AlreadyExistsError(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, sequence: Any) -> None:
        if sequence.kind != "skeleton":
            raise InputError(f"only skeletons are recorded as CSV, not {sequence.kind}; write a .b4d file", self.path)
        if self._begun:
            self._waiting += lines(sequence, tracked=True)
        else:
            with atomic_path(self.path, self._overwrite) as partial:
                # The first frames cannot show what a reader would guess from all of them.
                header = heading(sequence, tracked=True, plain=False)
                partial.write_bytes("".join([header, *lines(sequence, tracked=True)]).encode())
            self._begun = True
        if time.monotonic() - self._flushed >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._flushed = self._waiting, [], time.monotonic()
        if waiting:
            with blaming(self.path), FileIO(self.path, "a") as file:
                append_whole(file, "".join(waiting).encode())

    def close(self) -> None:
        self.flush()
