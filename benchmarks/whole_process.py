"""Running the `body4d` command, and measuring it together with the processes that it starts."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil


class Cost(NamedTuple):
    """`memory` is the peak of the summed resident bytes. It and `cpu_seconds` are sampled."""

    seconds: float
    cpu_seconds: float
    memory: int
    notes: str


def run(*arguments: Any, every: float = 0.2, cap: tuple[float, float] | None = None, **variables: str) -> Cost:
    """The command is killed if it passes `cap`, which is in processor seconds and bytes."""
    command = [sys.executable, "-c", "from tasks.cli.main import main; main()", *map(str, arguments)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as notes:
        start, cpu, sizes = time.perf_counter(), {}, [0]
        process = psutil.Popen(command, stdout=output, stderr=notes, env=os.environ | variables)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
                sizes.append(sum(each.memory_info().rss for each in family))
                if cap and (sum(cpu.values()) > cap[0] or min(sizes[-3:]) > cap[1]):
                    for each in family:
                        each.kill()
                    raise SystemExit(f"stopped at {sum(cpu.values()):.0f} s and {sizes[-1] // 10**6} MB")
            time.sleep(every)
        seconds = time.perf_counter() - start
        notes.seek(0)
        if process.returncode:
            raise SystemExit(notes.read())
        # For an instant, a process that is being started shows its parent's memory as its own.
        memory = max(map(min, sizes, sizes[2:]), default=0)
        return Cost(seconds, sum(cpu.values()), memory, notes.read())
