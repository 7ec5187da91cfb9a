"""What commands print: tables for people, JSON Lines for programs, and one line for each bad input."""

import errno
import json
import math
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import typer

from body4d.reports.files import write_records

_STEPS = 1000
# The files that the running command has been asked to write.
wanted_files: ContextVar[Sequence[str]] = ContextVar("wanted_files", default=())


class Terminal:
    """The output of one command. As a context manager, it ends the command with status 1 after any bad input."""

    def __init__(self, as_json: bool = False, about: str | None = None) -> None:
        self.as_json = as_json
        self.about = about
        self.failed = False

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        from sensors.core.errors import InputError

        if isinstance(error, InputError):
            self.fail(error)
        elif error is not None:
            return
        if self.failed:
            raise typer.Exit(1)

    def fail(self, error: Any) -> None:
        """Report an `InputError`."""
        self.failed = True
        path = error.path or self.about
        self.note(f"error: {path}: {error.reason}" if path else f"error: {error.reason}")
        self.emit({"path": path, "error": error.reason})

    @contextmanager
    def attempt(self, path: str) -> Iterator[None]:
        """Work on one input of a batch. If it is bad, report it and go on."""
        from sensors.core.errors import InputError, error_context

        try:
            with error_context(path):
                yield
        except InputError as error:
            # A frame that is read late names itself in full, but a program looks for the input as it was typed.
            blamed, typed = Path(error.path or path).resolve(), Path(path).resolve()
            if blamed.is_relative_to(typed):
                frame = "" if blamed == typed else f"{blamed.relative_to(typed)}: "
                error = InputError(frame + error.reason, path)
            self.fail(error)

    def emit(self, record: dict[str, Any]) -> None:
        """One JSON line, under `--json` only."""
        if self.as_json:
            with _piped(sys.stdout):
                print(json.dumps(jsonable(record)), flush=True)

    def say(self, text: str = "") -> None:
        """A line of results for people."""
        if not self.as_json:
            with _piped(sys.stdout):
                print(printable(text), flush=True)

    def note(self, text: str) -> None:
        """A line on standard error, for people and programs alike."""
        with _piped(sys.stderr):
            print(printable(text), file=sys.stderr, flush=True)

    def tell(self, text: str) -> None:
        """A line of results for people, which goes to standard error under `--json`."""
        (self.note if self.as_json else self.say)(text)

    def say_whom(self, path: str, sequence: Any) -> None:
        """Say on standard error which person was used, if the recording shows several."""
        from sensors.tracking.choice import whom

        if line := whom(sequence):
            self.note(f"{path}: {line}")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """A table for people. Cells are never cut short."""
        if self.as_json or not (rows := list(rows)):
            return
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table

        columns = [Column(printable(name), overflow="fold") for name in header]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            table.add_row(*(printable(str(cell)) for cell in row))
        console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 1000)
        # At a closed pipe, rich would end the process.
        vars(console)["on_broken_pipe"] = _raise_broken_pipe
        with _piped(sys.stdout):
            console.print(table)

    @contextmanager
    def progress(self, description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        """A progress bar on a terminal's standard error. Call what it yields after each step."""
        if not sys.stderr.isatty():
            yield lambda: None
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield partial(bar.advance, bar.add_task(escape(printable(description)), total=total))

    @contextmanager
    def share_done(self, description: str) -> Iterator[Callable[[float], None]]:
        """A progress bar. Call what it yields with the share of the work that is done."""
        steps = 0

        def reach(share: float) -> None:
            nonlocal steps
            while steps < int(share * _STEPS):
                advance()
                steps += 1

        with self.progress(description, _STEPS) as advance:
            yield reach


@contextmanager
def _piped(stream: TextIO) -> Iterator[None]:
    """When a reader such as `head` stops, so does the command, unless it still has files to write."""
    try:
        yield
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        if not (files := wanted_files.get()):
            _raise_broken_pipe()
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if stream is not sys.stderr:
            Terminal().note(f"The output was closed. Going on, to write {' and '.join(files)}")


def _raise_broken_pipe() -> None:
    raise BrokenPipeError(errno.EPIPE, "the output was closed")


def printable(text: str) -> str:
    """Text with control codes spelled out, so that names from files cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _steers(char) else char for char in text)


def _steers(char: str) -> bool:
    overrides = ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI")
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or unicodedata.bidirectional(char) in overrides


def jsonable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def save_table(
    path: str | Path | None, records: Iterable[Mapping[str, Any]], terminal: Terminal, columns: Sequence[str] = ()
) -> None:
    """Write the table of `--csv`, if one is wanted and there is anything to put in it.

    With `columns`, a run that went well and found nothing writes the header, so that no earlier rows pass for its own.
    """
    if path and ((rows := list(records)) or (columns and not terminal.failed)):
        write_records(path, rows, columns)
        terminal.say(f"Table: {path}")


def save_report(path: str | Path | None, content: Any, terminal: Terminal, remark: str = "") -> None:
    """Write the page of `--report`, if one is wanted. `content` is a result, or a function that returns a page."""
    if not path:
        return
    if callable(content):
        content().save(path)
    else:
        content.report(path)
    terminal.say(f"Report: {path} ({remark})" if remark else f"Report: {path}")


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"
