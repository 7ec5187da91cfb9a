"""Whole commands on a small and a large input. A run that had to compile is made again.

Give the first words of commands to time only those. Later ones use the models and galleries of earlier ones.
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from common import data_folder, print_header, print_row
from whole_process import run

from sensors import SurfaceSequence, load, load_dataset, save
from sensors.models import free_face
from sensors.simulation import Figure, film_face, perform_tasks, simulate_gait
from sensors.simulation.tissue import oscillating

SEED = 2027
LAB = ((5, "walk"), (14, "squat"))


def some(folder, pattern, most, noun):
    paths = sorted(data_folder(folder).glob(pattern))[:most]
    return [(f"1 {noun}", paths[:1]), (f"{len(paths)} {noun}s", paths)]


def sets(*names):
    return [(name, [data_folder(name)]) for name in names]


def simulated(noun, make, names):
    for title, (size, name) in names.items():
        save(make(size), name)
        yield f"{title} {noun}", [name]


def folders(noun, make, sizes):
    for size in sizes:
        for number in range(size):
            save(SurfaceSequence([make(SEED + number)]), f"{noun}-{size}/{number}.ply")
        yield f"{size} {noun}", [f"{noun}-{size}"]


def walk(seconds):
    return simulate_gait(seconds=seconds, seed=SEED).sequence


def film(seconds):
    return film_face(free_face().random_person(SEED), seconds, seed=SEED).depth


def head(seed):
    return free_face().random_person(seed).surface()


def scan(seed):
    figure = Figure.random(seed)
    return figure.scan(figure.turn(2, place=(0, 0, 0))[0])


def tasks(repetitions):
    return perform_tasks(free_face().random_person(SEED), SEED, repetitions=repetitions).depth


def tissue(frames):
    figure = Figure.random(SEED)
    return oscillating(figure, figure.turn(400, (0, 0, 0), SEED)[:frames], 20, "lower_spine", 0.005, 4)


def enrolled(name, count):
    subjects = list(dict.fromkeys(load_dataset(data_folder(name), folders="subject").column("subject")))
    return subjects[0], [("1 person", subjects[1:2]), (f"{count} people", subjects[2 : 2 + count])]


def cases():
    """Each command, with `@` where its input goes, and its two inputs."""
    walks = [*simulated("walk", walk, {"6 s": (6, "short.csv"), "10 min": (600, "long.csv")})]
    films = [*simulated("of a face", film, {"1 s": (1, "short.b4d"), "20 s": (20, "long.b4d")})]
    bodies, heads = (
        [*folders("bodies", scan, (2, 20))],
        folders("heads", head, (3, 100)),
    )
    strolls, stills = some("kgbd", "Data/*/*.txt", 200, "walk"), some("rap3df", "v1/**/*.png", 100, "frame")
    (walker, walkers), (sitter, sitters) = enrolled("kgbd", 10), enrolled("rap3df/v1", 10)
    nothing, alone = [("", []), ("", [])], ("", [])
    videos = [(f"{seconds} s of video", [data_folder("lab-video") / name / "video.mp4"]) for seconds, name in LAB]
    phones = ("2 videos of 6 s", sorted(data_folder("multi-camera").glob("walk/*.mp4")))
    scans, long = sorted(data_folder("faust").glob("p0/*.off"))[:2], some("msrc-12", "*.npz", 48, "recording")
    save(load(min(data_folder("utd-mhad").glob("**/*.mat"))), "query.csv")
    figure = Figure.random(SEED)
    for visit, pose in enumerate(figure.turn(40, place=(0, 0, 0))[:2]):
        save(SurfaceSequence([figure.scan(pose)]), f"visit-{visit}.ply")
    return {
        "demo @": nothing,
        "devices @": nothing,
        "cache info @": nothing,
        "info @": walks,
        "view @ -o view.html": walks,
        "convert @ walk.c3d --force": walks,
        "convert @ video.csv --force": videos,
        "triangulate @ -o both.csv --force": [phones, alone],
        "record @ -o walk.b4d --force": walks,
        "train @ -o actions": sets("sbu", "utkinect"),
        "evaluate @": sets("msr-action3d", "n-ucla"),
        "predict actions @": some("utd-mhad", "**/*.mat", 800, "clip"),
        "detect actions @": some("utkinect", "joints/*.txt", 20, "recording"),
        "embed @": some("utd-mhad", "**/*.mat", 800, "clip"),
        "search query.csv @": long,
        "discover @": long,
        "audit @": sets("sbu", "n-ucla"),
        "gait @": walks,
        "angles @ --csv angles.csv": walks,
        "reid evaluate @": sets("emotion-gait", "kgbd"),
        "reid enroll walkers @": sets("emotion-gait", "kgbd"),
        "reid identify walkers @": strolls,
        f"reid verify walkers {walker} @": strolls,
        "reid list walkers @": nothing,
        "reid forget walkers @": walkers,
        "rehab evaluate @": sets("kimore", "ui-prmd"),
        "rehab fit @ -o exercises": sets("kimore", "ui-prmd"),
        "rehab score exercises @": some("kimore", "clips/*.csv", 30, "recording"),
        "rehab measure @": walks,
        "expression @": some("buhmap", "clips/*.csv", 200, "clip"),
        "symmetry @": [*simulated("of tasks in depth", tasks, {"1 round": (1, "tasks.b4d")}), alone],
        "face track @": films,
        "face fuse @ -o face.ply --force": films,
        "face model @ -o faces.npz --force": [*heads],
        "face evaluate @": sets("rap3df/v1", "rap3df/v2"),
        "face enroll sitters @": [(films[0][0], [*films[0][1], "--subject", "one"]), *sets("rap3df/v1")],
        "face identify sitters @": stills,
        f"face verify sitters {sitter} @": stills,
        "face watch sitters @": films,
        "face list sitters @": nothing,
        "face forget sitters @": sitters,
        "shape fit @ -o body.glb --force": walks,
        "shape measure @": walks,
        "shape search bodies-2/0.ply @": bodies,
        "shape match @": [("2 scans", scans), alone],
        "shape change @": [("2 scans", ["visit-0.ply", "visit-1.ply"]), alone],
        "shape tissue @": [*simulated("scans", tissue, {"30": (30, "tissue")}), alone],
        "shape evaluate @": [*sets("faust"), alone],
        "shape enroll shapes @": [*sets("faust"), alone],
        "shape identify shapes @": [("1 scan", scans[:1]), alone],
    }


def timed(line, inputs, again=True):
    before, after = line.split("@")
    if "enroll" in before:
        Path(before.split()[-1]).unlink(missing_ok=True)
    shutil.rmtree("cache", ignore_errors=True)
    cost = run(*before.split(), *inputs, *after.split(), every=0.04, BODY4D_CACHE=str(Path("cache").absolute()))
    return timed(line, inputs, False) if again and "Compiling" in cost.notes and "forget" not in before else cost


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    print_header("Command", "Small input", "Seconds", "Large input", "Seconds", "Processor, s", "Memory, MB")
    for line, ((small, few), (large, many)) in cases().items():
        words = line.split()
        if sys.argv[1:] and words[0] not in sys.argv[1:]:
            continue
        name = " ".join(words[: 1 + (words[0] in ("cache", "reid", "rehab", "face", "shape"))])
        try:
            quick = timed(line, few)
            slow = timed(line, many) if many else quick
        except SystemExit as failure:
            print_row(f"`{name}`", f"Failed: {str(failure).strip().splitlines()[-1]}")
            continue
        seconds = [f"{quick.seconds:.1f}", large, f"{slow.seconds:.1f}" if many else ""]
        print_row(f"`{name}`", small, *seconds, f"{slow.cpu_seconds:.1f}", slow.memory // 10**6)
