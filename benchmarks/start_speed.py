"""How long a user waits: `--help`, `predict` on one file, and the first run, for which numba has yet to compile."""

import tempfile
from pathlib import Path

from common import print_header, print_row
from whole_process import run

from sensors import save
from sensors.simulation import simulate_actions

with tempfile.TemporaryDirectory() as name:
    folder, clips = Path(name), simulate_actions(people=3, takes=2)
    for row, clip in zip(clips.rows, clips, strict=True):
        save(clip, folder / "clips" / row["path"])
    train = ("train", folder / "clips", "-o", folder / "model")
    predict = ("predict", folder / "model", folder / "clips" / clips.rows[0]["path"])
    print_header("Command", "Seconds", "CPU, s", "Notice")
    for title, arguments, repeats, compiled in (
        ("`train` on 60 clips, first run", train, 1, "one"),
        ("`train` on 60 clips", train, 1, "one"),
        ("`predict` on one file, first run", predict, 1, "other"),
        ("`predict` on one file", predict, 5, "other"),
        ("`demo`, first run", ("demo", "-o", folder / "demo"), 1, "third"),
        ("`--help`", ("--help",), 5, "other"),
    ):
        cost = min(run(*arguments, every=0.01, NUMBA_CACHE_DIR=str(folder / compiled)) for _ in range(repeats))
        print_row(title, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", "yes" if "Compiling" in cost.notes else "no")
