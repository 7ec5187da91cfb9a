"""Damage valid files at random. Each must still give a result or an `InputError`, in bounded time and memory.

    python -m tools.fuzz [--rounds 100] [--seed 0] [--keep FOLDER] [FILE...]

With no files, it makes one of most formats, and also takes the stored fixtures. It exits with 1 after any finding.
"""

import argparse
import copy
import io
import json
import random
import re
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from body4d import Gallery, load_model
from body4d.summaries import summarise
from sensors import InputError, load_dataset, load_tracks
from sensors.formats.b4d.blocks import START, block, blocks
from tools.fuzz_seeds import write_seeds

CPU_SECONDS, MEMORY_BYTES = 10, 2 * 1024**3
FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures"
_WORDS = [b"", b"9" * 30, *'0 -1 1.5 nan inf 1e308 1e-320 99999999 x " ²'.encode().split()]
_BYTES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\n"]
_VALUES = [None, True, 0, -1, 1.5, 10**9, 10**400, 1e308, float("nan"), "", "x", [], {}, [[]], [None], [1, 2]]


class TooSlow(BaseException):
    """No `Exception`, so that no reader can pass it off as a damaged file."""


def mutate(data: bytes, rng: random.Random) -> bytes:
    """One to three changes to the bytes, or one inside the format's checksums and syntax."""
    if rng.random() < 0.7:
        with suppress(ValueError):
            return json.dumps(_changed_value(json.loads(data), rng)).encode()
        if data.startswith(b"PK"):
            return _changed_member(data, rng)
        if data.startswith(b"body4d"):
            return _changed_block(data, rng)
    for _ in range(rng.choice([1, 1, 2, 3])):
        data = _changed_bytes(data, rng)
    return data


def _changed_bytes(data: bytes, rng: random.Random) -> bytes:
    # Half the changes fall near the start, where the headers are.
    at = rng.randrange(min(len(data), rng.choice([40, 700, len(data), len(data)])) + 1)
    end = at + rng.choice([1, 8, 200])
    word, line = re.compile(rb"[-\w.]+").search(data, at), re.compile(rb"\n[^\n]*").search(data, at)
    choice = rng.randrange(10)
    if choice < 4 and word:
        return data[: word.start()] + rng.choice(_WORDS) + data[word.end() :]
    if choice == 4 and line:
        return data[: line.start()] + line[0] * rng.choice([0, 2]) + data[line.end() :]
    if choice == 5:
        return rng.choice([data[:at], data[:at] + data[end:], data[:end] + data[at:]])
    new = rng.choice([*_BYTES, rng.randbytes(1), rng.randbytes(4)])
    return data[:at] + new + data[at + len(new) :]


def _changed_value(value: Any, rng: random.Random) -> Any:
    if not value or not isinstance(value, dict | list) or rng.random() < 0.12:
        return rng.choice(_VALUES)
    value, key = copy.copy(value), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.08:
        del value[key]
    else:
        value[key] = _changed_value(value[key], rng)
    return value


def _changed_member(data: bytes, rng: random.Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        chosen = rng.choice([old.namelist()[0], rng.choice(old.namelist())])
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), mutate(old.read(name), rng) if name == chosen else old.read(name))
    return changed.getvalue()


def _changed_block(data: bytes, rng: random.Random) -> bytes:
    header, (_, *bounds) = next(blocks(data))
    changed = _changed_value(header, rng)
    parts = [data[start:end] for start, end in pairwise(bounds)]
    return data[: START.size] + block(changed if isinstance(changed, dict) else {}, parts) + data[bounds[-1] :]


def use(path: Path) -> None:
    """Open a file as the commands do, and read what is left until it is asked for."""
    if path.suffix == ".model":
        load_model(path)
    elif path.suffix == ".gallery":
        gallery = Gallery(path)
        for person in gallery.people():
            gallery.search(gallery.templates(person.subject)[0])
    else:
        for track in load_dataset(path) if path.name == "manifest.csv" else load_tracks(path):
            summarise(track)


@contextmanager
def capped() -> Iterator[None]:
    """Bound this process's memory and handle the timer. Only Linux enforces both, so elsewhere there is no cap."""
    if sys.platform != "linux":
        yield
        return
    import resource

    import psutil

    def stop(*_: Any) -> None:
        raise TooSlow

    before, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MEMORY_BYTES, before[1]))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, before)


def fuzz(files: list[Path], rounds: int, seed: int, keep: Path | None = None) -> tuple[Counter[str], dict[str, str]]:
    """How many inputs were read, refused or neither, and for each place that failed, the first input that did it."""
    counts: Counter[str] = Counter()
    findings: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        targets = [] if files else list(write_seeds(Path(scratch)))
        for number, file in enumerate(files or sorted(FIXTURES.glob("v*/*.[mg]*"))):
            (folder := Path(scratch) / str(number)).mkdir()
            targets.append((Path(shutil.copyfile(file, folder / file.name)),) * 2)
        for file, opened in targets:
            valid = file.read_bytes()
            use(opened)
            for round_ in range(rounds):
                file.write_bytes(damaged := mutate(valid, random.Random(f"{seed} {file.name} {round_}")))
                try:
                    with capped():
                        use(opened)
                    counts["read"] += 1
                except InputError:
                    counts["refused"] += 1
                except (Exception, TooSlow) as error:
                    counts["failed"] += 1
                    if (place := _place(error)) not in findings:
                        findings[place] = f"{file.name}, round {round_}: {str(error)[:100]}"
                        if keep:
                            keep.mkdir(parents=True, exist_ok=True)
                            (keep / f"{round_}-{file.name}").write_bytes(damaged)
            file.write_bytes(valid)
    return counts, findings


def _place(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frame for frame in frames if re.search(r"[/\\](sensors|body4d|tools)[/\\]", frame.filename)][-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rounds", type=int, default=100, help="damaged copies of each file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that failed")
    counts, findings = fuzz(**vars(parser.parse_args()))
    print(*(f"{place}: {example}" for place, example in findings.items()), dict(counts), sep="\n")
    sys.exit(bool(findings))


if __name__ == "__main__":
    main()
