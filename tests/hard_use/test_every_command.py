"""Every command, on names that try to be more than text, watched for any use of the network."""

import csv
import io
import json
import os
import re
import socket
import sys
from contextlib import contextmanager
from itertools import pairwise
from xml.etree import ElementTree

import av
import numpy as np
import pytest

from sensors import DepthSequence, SkeletonSequence, SurfaceSequence, load, load_dataset, save
from sensors._runtime import cache
from sensors.formats.tables.table import write_table
from sensors.models import free_face
from sensors.motion.notes import ESTIMATED_SIZE
from sensors.simulation import Figure, perform_tasks, simulate_walk, simulate_walks
from sensors.simulation.exercises import SimulatedFault, simulate_exercise
from sensors.simulation.faces import film_face
from sensors.simulation.filming import camera_facing, filmed
from sensors.simulation.tissue import oscillating
from tasks.cli.terminal import Terminal
from tools.fuzz.stored import fitted_walk

ODD = "=1+1 <img src=x>[red]é手\x1b[2J"
_NETWORK = ("connect", "bind", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo")
_watchers = []
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file names")

# `@` stands for the odd name. Each line may use what those above it wrote.
COMMANDS = """
info actions/@0.csv actions
view actions/@0.csv -o view.html
convert actions/@0.csv @.c3d
convert intervals.csv @.eaf
convert @.eaf @.boris
convert @.boris labels.eaf
train actions -o @.model
train actions --target score -o score.model
predict score.model actions/@0.csv
predict @.model actions/@0.csv actions/@1.csv --explain --report predict.html --csv predict.csv
evaluate actions --report evaluate.html --export export
evaluate walks --task emotion --report emotion.html
detect @.model actions/@0.csv actions/@1.csv --report detect.html --csv detect.csv
embed actions --csv vectors.csv --report map.html
search actions/@0.csv actions --csv places.csv
discover actions -o motifs.csv --report motifs.html
audit actions --csv findings.csv --report audit.html
angles walks/@0.csv --csv angles.csv --mot @.mot --report angles.html
triangulate sides/@0.b4d sides/@1.b4d -o @.trc
symmetry smile/@.b4d --csv sides.csv --report sides.html
record actions/@0.csv -o takes --labels @ --subject @ --takes 1 --seconds 0.2
gait walks --csv gait.csv --report gait.html
gait controls --save-reference @.json
gait controls/@0.b4d --reference @.json --subject @ --report gait.pdf
gait walks/@0.csv --compare walks/@1.csv --report visits.html
reid enroll @.gallery walks
reid identify @.gallery walks/@0.csv --csv who.csv
reid verify @.gallery @0 walks/@0.csv --csv whether.csv
reid list @.gallery
reid forget @.gallery @0
reid evaluate walks --report reid.html
rehab fit squats -o squats.model
rehab score squats.model squats/@0.csv squats/@1.csv --history @ --csv rehab.csv --report rehab.html
rehab score squats/@0.csv --exercise squat
rehab measure squats/@0.csv --csv measures.csv
rehab evaluate squats
face track faces/@0.b4d --csv head.csv --report head.html
face fuse faces/@0.b4d -o @.ply
face model scans -o faces.npz
face enroll @.faces faces
face identify @.faces faces/@0.b4d
face verify @.faces @0 faces/@0.b4d
face watch @.faces faces/@0.b4d
face list @.faces
face forget @.faces @0
face evaluate faces --report faces.html
expression faces/@0.b4d faces/@1.b4d --csv curves.csv --report expression.html
shape fit actions/@0.csv -o @.glb
shape measure actions/@0.csv --csv sizes.csv
shape search scans/@0.ply scans --method d2
shape enroll @.shapes bodies
shape identify @.shapes bodies/@0.ply
shape verify @.shapes @0 bodies/@0.ply
shape list @.shapes
shape forget @.shapes @0
shape evaluate bodies
shape match bodies/@0.ply bodies/@1.ply --csv pairs.csv --report match.html
shape change bodies/@0.ply bodies/@1.ply --csv change.csv --report change.html
shape tissue moving --rate 8 --csv tissue.csv --report tissue.html
demo -o demo
predict demo/actions.model demo/recordings/bow/sim01_take1.csv
devices
cache info
cache clear
""".strip().splitlines()
# The app listens on loopback, and has tests of its own.
LEFT_OUT = {"app"}


def _audit(event, arguments):
    if _watchers and event.removeprefix("socket.") in _NETWORK:
        allowed, used = _watchers[-1]
        used.append((event, arguments))
        if allowed not in (arguments[:2], *arguments[1:2]):
            raise PermissionError(f"{event} was stopped by the test")


sys.addaudithook(_audit)


@contextmanager
def watching(allowed=()):
    """Note each use of a socket or of name look-up, and stop it unless it is for the allowed (host, port)."""
    _watchers.append((allowed, used := []))
    try:
        yield used
    finally:
        _watchers.pop()


def write_study(folder, suffix, recordings, labels, subjects, **columns):
    names = [f"{ODD}{number}{suffix}" for number in range(len(recordings))]
    for name, recording in zip(names, recordings, strict=True):
        save(recording, folder / name)
    rows = zip(names, labels, [f"{ODD}{subject}" for subject in subjects], *columns.values(), strict=False)
    write_table(folder / "manifest.csv", ["path", "label", "subject", *columns], rows)


@pytest.fixture(scope="module")
def study(tmp_path_factory, gestures):
    root, two = tmp_path_factory.mktemp("my study"), [f"{ODD}a", f"{ODD}b"]
    clips = gestures.filter(label=["bow", "kick"])
    labels = [ODD + label for label in clips.labels]
    write_study(root / "actions", ".csv", list(clips), labels, clips.column("subject"), score=range(len(clips)))
    write_table(root / "intervals.csv", ["path", "label", "start", "end"], [[f"actions/{ODD}0.csv", ODD, 0, 1]])
    write_study(root / "controls", ".b4d", list(map(fitted_walk, range(5))), two * 3, "01234")
    walks = list(simulate_walks(3, 2, styles=("normal",), seconds=6))
    write_study(root / "walks", ".csv", walks, two * 3, "001122", group=two * 3)
    squats = [simulate_exercise("squat", 2, [SimulatedFault("left_knee", -30)] * (n % 2), seed=n) for n in range(4)]
    write_study(root / "squats", ".csv", squats, ["correct", "incorrect"] * 2, "0011", exercise=[ODD] * 4)
    faces = [film_face(free_face().random_person(n // 2), 0.1, seed=n, wall=None).depth for n in range(4)]
    write_study(root / "faces", ".b4d", faces, two * 2, "0011")
    for number in range(3):
        save(SurfaceSequence([free_face().random_person(number).surface()]), root / f"scans/{ODD}{number}.ply")
    for side in range(2):
        walk = simulate_walk(seconds=2, noise=0)
        camera = camera_facing(walk.positions.mean(axis=(0, 1)), 70 * side, 5)
        save(filmed(walk, camera, side), root / f"sides/{ODD}{side}.b4d")
    save(perform_tasks(free_face(), repetitions=1, rate=8).depth, root / f"smile/{ODD}.b4d")
    poses = (figure := Figure.random(1)).turn(8, (0, 0, 0), 1)
    bodies = [SurfaceSequence([Figure.random(n // 2).posed(poses[n])]) for n in range(4)]
    write_study(root / "bodies", ".ply", bodies, two * 2, "0011")
    for frame, scan in enumerate(oscillating(figure, poses[[0] * 9], 8, "lower_spine", 0.005, 3, 0)):
        save(scan, root / f"moving/{frame}.ply")
    return root


def test_no_command_is_forgotten(commands):
    assert {name for name in commands if not any(f"{line} ".startswith(f"{name} ") for line in COMMANDS)} == LEFT_OUT


def test_names_stay_text_and_nothing_uses_the_network(cli, study, monkeypatch):
    monkeypatch.chdir(study)
    faults = []
    for line in COMMANDS:
        with watching() as used:
            result = cli(*(word.replace("@", ODD) for word in line.split()))
        if result.exit_code or used or "\x1b" in result.output:
            faults.append((line, result.exit_code, used, result.output[-300:]))
    for page in study.glob("*.html"):
        text = page.read_text(encoding="utf-8")
        # plotly reads markup too, so it must be escaped inside the figures. A player's caption is set by the page.
        figures = [json.loads(data) for data in re.findall(r'<script type="application/json">(.*?)</script>', text)]
        drawn = json.dumps([{**figure, "caption": None} for figure in figures])
        if "<img src=x" in text + drawn or "default-src 'none'" not in text:
            faults.append(page.name)
    for table in study.rglob("*.csv"):
        cells = csv.reader(table.read_text(encoding="utf-8").splitlines())
        if any(cell.startswith("=") for row in cells for cell in row):
            faults.append(table.name)
    assert faults == []
    assert "&lt;img src=x&gt;[red]" in (study / "evaluate.html").read_text(encoding="utf-8")
    assert "Evaluation: simulated actions" in (study / "demo/report.html").read_text(encoding="utf-8")
    assert load_dataset(study / "labels.eaf").labels.tolist() == [ODD.replace("\x1b", "")]
    assert f"'{ODD}a" in (study / "gait.csv").read_text(encoding="utf-8")
    assert "[red]é手" in "".join(ElementTree.parse(study / "export/confusion-default.svg").getroot().itertext())


@pytest.mark.parametrize("line", [line for line in COMMANDS if "--report" in line or "--csv" in line])
def test_a_table_or_page_replaces_nothing_else_and_says_so_at_once(cli, model, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    model.save("@.model")
    words = line.split()
    for name in (after for option, after in pairwise(words) if option in ("--report", "--csv")):
        (mine := tmp_path / name).write_text("path,label\nmine.csv,wave\n")
        assert f"{name}: already exists" in cli(*words).stderr
        assert mine.read_text() == "path,label\nmine.csv,wave\n"
        mine.unlink()


@pytest.mark.parametrize(("group", "data", "suffix"), [("reid", "walks", "csv"), ("face", "faces", "b4d")])
def test_commands_that_identify_people_refuse_the_cache(cli, study, tmp_path, monkeypatch, group, data, suffix):
    refusals, gallery, probe = [], tmp_path / "gallery", study / data / f"{ODD}0.{suffix}"
    monkeypatch.setattr(Terminal, "emit", lambda *_: refusals.append(cache.is_refused()))
    cli(group, "enroll", gallery, study / data)
    cli(group, "identify", gallery, probe)
    cli(group, "verify", gallery, f"{ODD}0", probe)
    cli(group, "evaluate", study / data)
    assert refusals == [True] * 4


def test_a_video_needs_no_network_once_the_model_is_there(cli, bundles, tmp_path):
    with av.open(str(tmp_path / "empty room.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", width=64, height=64)
        frame = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))
        container.mux([*stream.encode(frame), *stream.encode()])
    with watching() as used:
        result = cli("info", tmp_path / "empty room.mp4")
    assert used == [] and "no body was found" in result.stderr


def test_events_go_only_to_the_address_that_was_named(cli, model, gestures, tmp_path):
    model.save(tmp_path / "model")
    save(gestures[0], tmp_path / "take.csv")
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        host, port = receiver.getsockname()
        with watching((host, port)) as used:
            cli("detect", tmp_path / "model", tmp_path / "take.csv", "--osc", f"{host}:{port}")
    sent = {arguments[1] for event, arguments in used if event == "socket.sendto"}
    assert sent == {(host, port)}
    assert {arguments[:2] for event, arguments in used if event != "socket.sendto"} <= sent


def test_a_damaged_frame_is_reported_under_its_input_as_typed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(DepthSequence(np.ones((2, 8, 8)), rate=30), "take")
    os.truncate("take/000001.png", 45)
    folder, frame = cli("info", "take/", "./take/000001.png", "--json").records
    assert (folder["path"], frame["path"]) == ("take/", "./take/000001.png")
    assert folder["error"] == f"000001.png: {frame['error']}"


def test_a_progress_bar_shows_a_name_as_text(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with Terminal().progress("[/b][red]\x1b[2J"):
        pass
    assert "[/b][red]\\x1b[2J" in screen.getvalue()


@pytest.mark.parametrize("suffix", ["csv", "trc", "bvh", "c3d"])
def test_the_names_of_joints_stay_text(gestures, tmp_path, suffix):
    clip = gestures[0]
    odd = SkeletonSequence(clip.positions, [*clip.joints[:-2], ODD, 'a,"b"\t{\n'], times=clip.times)
    save(odd, path := tmp_path / f"a.{suffix}")
    assert set(load(path).joints) == set(odd.joints)
    assert b"=1+1" not in path.read_bytes()


def test_a_file_name_in_another_encoding_can_stand_in_a_table(tmp_path):
    write_table(tmp_path / "a.csv", ["path"], [[b"caf\xe9".decode(errors="surrogateescape")]])
    assert (tmp_path / "a.csv").read_text().split() == ["path", "caf\\udce9"]


@pytest.mark.parametrize("command", ["predict", "detect"])
def test_a_command_that_takes_no_height_does_not_ask_for_one(cli, model, gestures, tmp_path, command):
    model.save(tmp_path / "model")
    save(gestures[0].replace(notes=(ESTIMATED_SIZE, "blurred")), tmp_path / "take.b4d")
    said = cli(command, tmp_path / "model", tmp_path / "take.b4d", "--json").output
    assert "blurred" in said and "--height" not in said
