"""Whole commands on a small and a large input. Each is run on the small one first, so compiling does not count.

Give the first words of commands to time only those. Later ones use the models and galleries of earlier ones.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from common import data_folder, print_header, print_row
from whole_process import run

from sensors import SurfaceSequence, load_dataset, save
from sensors.models import free_face
from sensors.simulation import Figure, film_face, simulate_gait

SEED = 2027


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
    nothing = [("", []), ("", [])]
    return {
        "demo @": nothing,
        "devices @": nothing,
        "cache info @": nothing,
        "info @": walks,
        "view @ -o view.html": walks,
        "convert @ walk.c3d --force": walks,
        "record @ -o walk.b4d --force": walks,
        "train @ -o actions": sets("sbu", "utkinect"),
        "evaluate @": sets("msr-action3d", "n-ucla"),
        "predict actions @": some("utd-mhad", "**/*.mat", 800, "clip"),
        "detect actions @": some("utkinect", "joints/*.txt", 20, "recording"),
        "gait @": walks,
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
    }


def timed(line, inputs):
    before, after = line.split("@")
    if "enroll" in before:
        Path(before.split()[-1]).unlink(missing_ok=True)
    return run(*before.split(), *inputs, *after.split(), every=0.02, BODY4D_CACHE=str(Path("cache").absolute()))


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    print_header("Command", "Small input", "Seconds", "Large input", "Seconds", "Its memory, MB")
    for line, ((small, few), (large, many)) in cases().items():
        words = line.split()
        if sys.argv[1:] and words[0] not in sys.argv[1:]:
            continue
        if "forget" not in words:
            timed(line, few)
        quick = timed(line, few)
        slow = timed(line, many) if many else quick
        name = " ".join(words[: 1 + (words[0] in ("cache", "reid", "rehab", "face", "shape"))])
        print_row(
            f"`{name}`", small, f"{quick.seconds:.1f}", large, f"{slow.seconds:.1f}" * bool(many), slow.memory // 10**6
        )
