"""Commands on simulated inputs of their usual size and of ten times that, under a cap on processor time and memory.

    python benchmarks/tenfold.py FOLDER [COMMAND...]

The inputs are kept in the folder for the next run. Give the first words of commands to try only those.
"""

import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
from common import print_header, print_row
from trimesh.remesh import subdivide
from whole_process import run

from sensors import Surface, SurfaceSequence, save
from sensors.formats.tables.table import write_table
from sensors.models import free_face
from sensors.simulation import (
    Figure,
    one_after_another,
    perform_tasks,
    simulate_actions,
    simulate_exercise,
    simulate_sit_to_stand,
    simulate_walk,
)
from sensors.simulation.filming import camera_facing, filmed
from sensors.simulation.tissue import oscillating

CAP = 600, 4e9


def clips(folder, times):
    dataset = simulate_actions(people=5 * times, takes=4)
    for row, clip in zip(dataset.rows, dataset, strict=True):
        save(clip, folder / row["path"])
    rows = [
        [row["path"], row["label"], row["subject"], len(clip)] for row, clip in zip(dataset.rows, dataset, strict=True)
    ]
    write_table(folder / "manifest.csv", ["path", "label", "subject", "score"], rows)
    return f"{len(rows):,} clips"


def session(folder, times):
    dataset = simulate_actions(people=5 * times, takes=4)
    recording, _ = one_after_another([dataset[int(n)] for n in np.random.default_rng(0).permutation(len(dataset))])
    save(recording, folder / "all.b4d")
    save(dataset[0], folder / "query.b4d")
    return f"{len(recording) / recording.rate / 60:.0f} min"


def intervals(folder, times):
    save(simulate_walk(), folder / "a.b4d")
    rows = [["a.b4d", f"label {n % 20}", n, n + 0.5] for n in range(2000 * times)]
    write_table(folder / "all.csv", ["path", "label", "start", "end"], rows)
    return f"{len(rows):,} intervals"


def walk(folder, times):
    save(simulate_walk(seconds=30 * times, treadmill=True), folder / "a.csv")
    return f"{30 * times} s"


def controls(folder, times):
    for seed in range(10 * times):
        save(simulate_walk(seconds=5, seed=seed), folder / f"{seed}.csv")
    return f"{10 * times} walks"


def cameras(folder, times):
    # A movement that repeats itself could not show how the cameras' clocks differ.
    body, _ = one_after_another(list(simulate_actions(people=2, takes=4, noise=0)))
    body = body[: 600 * times]
    for side in range(2):
        save(filmed(body, camera_facing(body.positions.mean(axis=(0, 1)), 70 * side, 5), side), folder / f"{side}.b4d")
    return f"2 cameras, {len(body) / body.rate:.0f} s"


def exercises(folder, times):
    save(simulate_exercise("squat", 10 * times), folder / "squats.csv")
    save(simulate_sit_to_stand(10 * times), folder / "stands.csv")
    return f"{10 * times} repetitions"


def face(folder, times):
    save(depth := perform_tasks(free_face(), repetitions=times, rate=15, wall=None).depth, folder / "a.b4d")
    return f"{len(depth):,} depth frames"


def meshes(folder, times):
    figure = Figure.random(1)
    for name, pose in zip("ab", figure.turn(8, (0, 0, 0), 1), strict=False):
        body = figure.posed(pose)
        points, triangles = body.points, body.triangles
        while len(points) < times * len(body.points):
            points, triangles = subdivide(points, triangles)
        save(SurfaceSequence([Surface(points, triangles)]), folder / f"{name}.ply")
    return f"{len(points):,} vertices"


def scans(folder, times):
    for person in range(3 * times):
        figure = Figure.random(person)
        for take, pose in enumerate(figure.turn(8, (0, 0, 0), 1)[:2]):
            save(SurfaceSequence([figure.posed(pose)]), folder / f"{person}/{take}.ply")
    return f"{6 * times} scans"


def tissue(folder, times):
    figure = Figure.random(1)
    poses = figure.turn(8, (0, 0, 0), 1)[[0] * 36 * times]
    for frame, scan in enumerate(oscillating(figure, poses, 30, "lower_spine", 0.005, 3)):
        save(scan, folder / f"{frame:04}.ply")
    return f"{len(poses)} scans"


# `@` is the folder of the input. Every line writes its page or table, since those grow too.
CASES = [
    ("embed @ --report out/a.html --csv out/a.csv", clips),
    ("audit @ --report out/a.html", clips),
    ("train @ --target score -o out/a.model", clips),
    ("search @/query.b4d @/all.b4d --report out/a.html", session),
    ("discover @/all.b4d -o out/a.eaf --report out/a.html", session),
    ("detect built-in @/all.b4d --report out/a.html", session),
    ("convert @/all.csv out/a.eaf", intervals),
    ("angles @/a.csv --csv out/a.csv --mot out/a.mot --report out/a.html", walk),
    ("gait @/a.csv --report out/a.pdf", walk),
    ("gait @ --save-reference out/a.json", controls),
    ("triangulate @/0.b4d @/1.b4d -o out/a.csv", cameras),
    ("rehab score @/squats.csv --exercise squat --report out/a.html", exercises),
    ("rehab measure @/stands.csv --report out/a.html", exercises),
    ("symmetry @/a.b4d --report out/a.html", face),
    ("shape match @/a.ply @/b.ply --report out/a.html", meshes),
    ("shape change @/a.ply @/b.ply --report out/a.html", meshes),
    ("shape enroll out/a.gallery @", scans),
    ("shape evaluate @", scans),
    ("shape tissue @ --rate 30 --report out/a.html", tissue),
]


def tried(line, make, times):
    """The input's size, and the command's processor seconds and megabytes or why it stopped."""
    if not (note := Path(f"{make.__name__}-{times}.txt")).exists():
        shutil.rmtree(note.stem, ignore_errors=True)
        note.write_text(make(Path(note.stem), times))
    shutil.rmtree("out", ignore_errors=True)
    try:
        cost = run(*line.replace("@", note.stem).split(), every=0.1, cap=CAP, BODY4D_CACHE="out/cache")
    except SystemExit as failure:
        return note.read_text(), str(failure).strip()[-300:], ""
    return note.read_text(), f"{cost.cpu_seconds:.1f}", cost.memory // 10**6


Path(sys.argv[1]).mkdir(exist_ok=True)
with chdir(sys.argv[1]):
    print_header("Command", "Usual input", "CPU, s", "MB", "Tenfold input", "CPU, s", "MB")
    for line, make in CASES:
        if line.startswith(tuple(sys.argv[2:]) or ""):
            name = " ".join(
                word
                for word in re.split("--report|--csv", line)[0].split()
                if not {"@", "/"} & set(word) and word != "-o"
            )
            print_row(f"`{name}`", *tried(line, make, 1), *tried(line, make, 10))
