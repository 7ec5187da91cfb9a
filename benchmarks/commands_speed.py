"""Whole commands on a small and a large input. Each is run on the small one first, so compiling does not count."""

import tempfile
from contextlib import chdir
from pathlib import Path

from common import data_folder, print_header, print_row
from whole_process import run

from sensors import save
from sensors.simulation import simulate_gait

with tempfile.TemporaryDirectory() as name, chdir(name):
    short, long = "short.csv", "long.csv"
    save(simulate_gait(seconds=6).sequence, short)
    save(simulate_gait(seconds=600).sequence, long)
    walks = ("6 s walk", [short]), ("10 min walk", [long])

    def some(folder: str, pattern: str, most: int, noun: str) -> list[tuple[str, list[Path]]]:
        paths = sorted(data_folder(folder).glob(pattern))[:most]
        return [(f"1 {noun}", paths[:1]), (f"{len(paths)} {noun}s", paths)]

    def sets(*names: str) -> list[tuple[str, list[Path]]]:
        return [(name, [data_folder(name)]) for name in names]

    takes = some("utkinect", "joints/*.txt", 20, "recording")
    commands = {
        "info": (walks, []),
        "view": (walks, ["-o", "view.html"]),
        "convert": (walks, ["walk.c3d", "--force"]),
        "train": (sets("sbu", "utkinect"), ["-o", "actions"]),
        "evaluate": (sets("msr-action3d", "n-ucla"), []),
        "predict actions": (some("utd-mhad", "**/*.mat", 800, "clip"), []),
        "detect actions": (takes, []),
        "gait": (walks, []),
        "reid evaluate": (sets("emotion-gait", "kgbd"), []),
        "rehab fit": (sets("kimore", "ui-prmd"), ["-o", "exercises"]),
        "rehab score exercises": (some("kimore", "clips/*.csv", 30, "recording"), []),
        "rehab measure": (walks, []),
        "expression": (some("buhmap", "clips/*.csv", 200, "clip"), []),
        "face track": ([("1 frame", some("mannequin", "depth/*.png", 1, "")[0][1]), *sets("mannequin/depth")], []),
        "shape fit": (walks, ["-o", "body.glb", "--force"]),
    }
    print_header("Command", "Small input", "Seconds", "Large input", "Seconds", "Its memory, MB")
    for command, (((small, few), (large, many)), options) in commands.items():
        quick, slow = [run(*command.split(), *paths, *options, every=0.02) for paths in (few, few, many)][1:]
        print_row(f"`{command}`", small, f"{quick.seconds:.1f}", large, f"{slow.seconds:.1f}", slow.memory // 10**6)
