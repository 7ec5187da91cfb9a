"""The screens in Chromium. The camera is a file of simulated people, or a real video through the browser's own camera.

The real video loops, so a test waits for as many turns as a slow machine needs.
"""

import itertools
import json
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from sensors import load_dataset, save
from sensors._runtime.files import atomic_path
from sensors.formats.options import ReadOptions
from sensors.formats.video.reader import captures
from sensors.simulation import simulate_action, simulate_walk
from sensors.simulation.exercises import SimulatedFault, simulate_exercise
from sensors.simulation.streams import one_after_another

PATIENCE_MS = 240_000
RATE, ONE_SQUAT = 5, 24
MARKUP = "<img src=x> ../Ana"
GOOD = simulate_exercise("squat", 2, seconds=2, rate=15)
SHALLOW = simulate_exercise("squat", 3, [SimulatedFault("left_knee", -40)], seconds=2, rate=15, seed=1)
# Playwright is sent each socket message as text, which doubles the cost of a frame. It is not sent a Blob's bytes.
UNHEARD = """{
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) { send.call(this, typeof data === "string" ? data : new Blob([data])); };
}"""
SKELETON_DRAWN = """canvas => new Promise((resolve) => canvas.parentNode.addEventListener("drawn", () => {
    if (canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)) resolve(true);
}))"""
FOLLOWS = """(stage, track) => new Promise((resolve) =>
    stage.addEventListener("drawn", ({ detail }) => detail.followed === track && resolve(true)))"""


def write_video(path, pictures, codec):
    # Chromium reads its camera's file whenever a page lists the cameras, and finds none if it is half written.
    with atomic_path(path) as partial, av.open(str(partial), "w") as container:
        stream = container.add_stream(codec, rate=RATE)
        (stream.height, stream.width), stream.pix_fmt = pictures[0].shape[:2], "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def squats(data, bundles):
    frames = captures(data / "videos/tfjs-models/pose_squats.mp4", ReadOptions())
    return [frame.colour[::2, ::2].copy() for frame in itertools.islice(frames, 2 * ONE_SQUAT)]


@pytest.fixture(scope="module")
def cameras(tmp_path_factory):
    """The files of the two cameras. Each is read anew when its camera is opened."""
    folder = tmp_path_factory.mktemp("cameras")
    write_video(folder / "browser.y4m", [np.full((48, 64, 3), 128, np.uint8)] * 2, "wrapped_avframe")
    return folder / "browser.y4m", save(GOOD, folder / "simulated.b4d")[0]


@pytest.fixture(scope="module")
def server(serving, cameras, tmp_path_factory):
    setup = f"exec(open({str(Path(__file__).with_name('scripted_camera.py'))!r}).read())"
    with serving(tmp_path_factory.mktemp("work"), "--source", cameras[1], setup=setup) as server:
        yield server


@pytest.fixture(scope="module")
def browser(cameras):
    if not (program := shutil.which("chromium")):
        pytest.skip("needs a browser: put chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
    flags += ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={cameras[0]}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*flags, "--deny-permission-prompts"])


@pytest.fixture
def visit(browser, server):
    """Opens a screen on an empty folder."""
    for job in ("delete", "erase"):
        state = server.state()
        server.job(job, ids=[thing["id"] for thing in state["people"] + state["items"]])

    @contextmanager
    def open_screen(screen, allowed=True):
        settings = {"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce", "locale": "en-GB"}
        with browser.new_context(permissions=["camera"] if allowed else None, **settings) as context:
            context.set_default_timeout(PATIENCE_MS)
            page, faults, addresses = context.new_page(), [], []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda request: addresses.append(request.url))
            page.add_init_script(UNHEARD)
            # The link is followed before the page knows what the folder holds, as on a busy machine.
            page.route("**/state?*", lambda route: (follow(page, screen), route.continue_()), times=1)
            page.goto(server.link)
            expect(page).to_have_title(f"{screen} · body4d")
            yield page
        assert not faults
        assert all(address.startswith((f"http://{server.host}/", "data:", "blob:")) for address in addresses)

    return open_screen


@pytest.fixture
def file(tmp_path):
    return lambda name, recording: save(recording, tmp_path / name)[0]


def follow(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).press("Enter")


def go(page, name):
    follow(page, name)
    expect(page).to_have_title(f"{name} · body4d")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose(page, *files):
    page.locator("#chooser").set_input_files(files)


def drop(page, *paths):
    """As from a file manager, which is the only way to drop a folder."""
    session, data = page.context.new_cdp_session(page), {"items": [], "files": list(map(str, paths))}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": 300, "y": 300, "data": data | {"dragOperationsMask": 1}}
        session.send("Input.dispatchDragEvent", event)


def answer(page, pressed, **values):
    expect(page.locator("#question").get_by_role("button", name=pressed, exact=True)).to_be_visible()
    for name, value in values.items():
        field = page.locator(f"#question [name={name}]")
        field.select_option(value) if field.evaluate("e => e.tagName") == "SELECT" else field.fill(value)
    page.locator("#question").get_by_role("button", name=pressed, exact=True).click()


def add_person(page, name, height=""):
    go(page, "People")
    button(page, "Add a person").click()
    answer(page, "Save", name=name, height=height)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def open_report(page):
    expect(page.locator("#report[open][style*=whole-height]")).to_be_visible()
    return page.frame_locator("#report iframe").locator("main")


def report_of(page):
    """The open report's text. It is closed afterwards."""
    text = open_report(page).inner_text()
    page.locator("#report").get_by_role("button", name="Back").click()
    return text


def start(page, activity, goal=""):
    page.get_by_label("What they will do").select_option(activity)
    page.get_by_label("Countdown").select_option("1")
    page.get_by_label("Stop after how many", exact=True).fill(goal)
    button(page, "Start").click()


def use_the_browsers_camera(page):
    page.locator("#camera").select_option(index=0)


def fits(page):
    return page.locator("main").evaluate("m => m.scrollHeight <= m.clientHeight && m.scrollWidth <= m.clientWidth")


def test_people_and_their_walks(visit, server, file, tmp_path):
    (tmp_path / "notes.csv").write_text("no recording")
    limp, walk = (
        file("limp.csv", simulate_walk("short_left_step", seconds=6)),
        file("walk.csv", simulate_walk(seconds=12)),
    )
    with visit("People") as page:
        for name in ("Adriana", "Ana Lopez", "Ána"):
            add_person(page, name, "170")
        go(page, "People")
        page.get_by_label("Find a person").fill("ana")
        expect(page.locator("#people li a")).to_have_text(["Ána", "Ana Lopez", "Adriana"])
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Ána")

        choose(page, tmp_path / "notes.csv")
        page.locator("#question summary").click()
        answer(page, "Add", activity="walks", rate="6")
        expect(page.locator("#question-fault")).to_have_text("Holds no skeleton recording.")
        answer(page, "Cancel")
        drop(page, walk)
        answer(page, "Add", activity="walks", recorded="2024-03-01", time="10:00")
        report = open_report(page)
        assert page.locator("#save").get_attribute("download") == "Ána, walk.csv, 2024-03-01 10-00.html"
        # The browser's own Print takes the frame at its whole height.
        page.emulate_media(media="print")
        assert page.locator("#report iframe").bounding_box()["height"] >= report.bounding_box()["height"] > 1000
        page.emulate_media(media="screen")
        report.locator("h1").click()
        page.keyboard.press("Escape")
        expect(page.locator("#history")).to_contain_text(re.compile(r"1\.1\d m/s"))

        choose(page, limp)
        answer(page, "Add", activity="walks", recorded="2023-03-01")
        open_report(page)
        page.go_back()
        expect(page.locator("#report")).to_be_hidden()
        expect(page.locator("#progress figure").first).to_contain_text(re.compile(r"1\.1\dfrom .*2023.*2024"))
        button(page, "Compare limp.csv of Ána").click()
        answer(page, "Compare")
        assert re.search(r"limp\.csv.*walk\.csv", report_of(page), re.DOTALL)

        button(page, "Edit limp.csv of Ána").click()
        answer(page, "Save", title="Before surgery", person="Adriana")
        expect(page.locator("#notice")).to_contain_text("Saved Before surgery of Adriana")
        button(page, "Edit Ána").click()
        answer(page, "Save", name="adriana")
        expect(page.locator("#question-fault")).to_contain_text("already someone called Adriana")
        answer(page, "Cancel")
        button(page, "Delete Ána").click()
        expect(page.locator("#people li a")).to_have_text(["Adriana", "Ana Lopez"])
        go(page, "Deleted")
        button(page, "Erase Ána").click()
        answer(page, "Erase for good")
        expect(page.locator("#notice")).to_contain_text("Erased Ána")
    assert [row["title"] for row in load_dataset(server.folder / "walks").rows] == ["Before surgery"]


def test_a_question_that_follows_a_cancelled_one_at_once_keeps_its_answer(visit):
    with visit("People") as page:
        add = button(page, "Add a person").element_handle()
        add.click()
        button(page, "Cancel").evaluate("(cancel, add) => { cancel.click(); add.click(); }", add)
        answer(page, "Save", name="Ann")
        expect(page.get_by_role("heading", level=1)).to_have_text("Ann", timeout=20_000)


def test_two_people_in_view_and_someone_who_leaves_and_returns(visit, cameras, file):
    def padded(person, before, after, track):
        frames = np.r_[np.zeros(before, int), np.arange(len(person)), np.full(after, len(person) - 1)]
        positions = np.add(person.positions[frames], [1.5 * track, 0, 0])
        return person[frames].replace(positions=positions, times=np.arange(len(frames)) / 15, track=track)

    save([padded(GOOD, 0, len(SHALLOW), 0), padded(SHALLOW, len(GOOD), 0, 1)], cameras[1], overwrite=True)
    with visit("Exercises") as page:
        choose(page, file("patient 7.b4d", simulate_exercise("squat", 3, seconds=2)))
        expect(page.get_by_label("Which exercise")).to_have_value("")
        answer(page, "Add as a reference", exercise="deep squat")
        expect(page.locator("#notice")).to_contain_text("deep squat is saved")
        add_person(page, MARKUP)
        page.get_by_role("link", name="Use the camera").click()

        start(page, "visits:deep squat")
        expect(page.locator("#count")).to_have_text("3")
        expect(page.locator("#feedback")).to_contain_text("knee")
        size = "e => parseFloat(getComputedStyle(e).fontSize)"
        assert page.locator("#count").evaluate(size) >= 200
        assert page.locator("#feedback").evaluate(size) >= 56
        page.set_viewport_size({"width": 400, "height": 700})
        expect(page.locator("#count")).to_be_in_viewport(ratio=1)
        assert fits(page)
        page.set_viewport_size({"width": 1280, "height": 720})
        page.locator("#stage canvas").click(position={"x": 100, "y": 200})
        assert page.locator("#stage").evaluate(FOLLOWS, 0)
        expect(page.locator("#count")).to_have_text("2")
        page.go_back()
        report = report_of(page)
        assert "2 repetitions" in report
        assert MARKUP in report

        save([GOOD, GOOD.replace(times=GOOD.times + GOOD.times[-1] + 4, track=1)], cameras[1], overwrite=True)
        page.reload()
        start(page, "visits:deep squat", goal="4")
        assert "4 repetitions" in report_of(page)
        page.get_by_role("link", name="Back to the history").click()
        expect(page.locator("#history .outcome")).to_contain_text(["4 repetitions", "2 repetitions"])
        assert not page.locator("main img").count()


def test_gestures_from_files_with_no_camera_and_labelling(visit, server, file, tmp_path):
    for label, seed in itertools.product(("clap", "kick"), range(3)):
        file(f"{label}/{seed}.csv", simulate_action(label, seed=seed))
    (tmp_path / "clap/1b.csv").write_text("no recording")
    session = file("session.b4d", one_after_another([simulate_action(x, seed=9) for x in ("kick", "clap") * 5])[0])
    with visit("Teach gestures", allowed=False) as page:
        use_the_browsers_camera(page)
        expect(page.locator("#trouble")).to_contain_text("may not use the camera")
        expect(button(page, "Record")).to_be_disabled()
        drop(page, tmp_path / "clap", tmp_path / "kick")
        answer(page, "Add as takes")
        expect(page.locator("#question")).to_contain_text(re.compile(r"1 recording of 7.*clap/1b\.csv", re.DOTALL))
        answer(page, "Close")

        takes = page.locator("#gestures li li")
        button(page, "Delete Take 2 of clap").dblclick(delay=300)
        expect(page.locator("#notice")).to_contain_text("Deleted Take 2 of clap")
        page.keyboard.press("Control+z")
        expect(button(page, "Delete Take 2 of clap")).to_be_visible()
        expect(takes).to_contain_text([f"Take {number}" for number in (4, 5, 6, 1, 2, 3)])
        assert fits(page)

        choose(page, session)
        answer(page, "Add as takes", label="kick")
        assert len(re.findall(r"(kick|clap)\s+\d+\.\d\s+\d+\.\d", report_of(page))) == 10
        choose(page, file("wrong.csv", simulate_action("kick", seed=7)))
        answer(page, "Add as takes", label="clap")
        expect(takes).to_have_count(7)
        button(page, "Train and try").click()
        expect(page.locator("#confusions")).to_contain_text("Take 7 of clapwas taken for “kick”")
        expect(page.get_by_label("Sensitivity")).to_be_editable()
        button(page, "Delete Take 7 of clap").click()
        expect(page.locator("#confusions")).to_contain_text("6 of 6 takes")

        go(page, "Label")
        choose(page, session)
        answer(page, "Add")
        expect(page.locator("#ticks")).to_contain_text("30 s")
        box = page.locator("#track").bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 40)
        page.mouse.down(), page.mouse.move(box["x"] + 110, box["y"] + 40), page.mouse.up()
        answer(page, "Save", label="first")
        button(page, "Propose from my gestures").click()
        expect(page.locator("#interval-list .proposed")).to_have_count(9)
        page.get_by_role("button", name="Accept clap").first.click()
        page.locator("#interval-list .proposed").first.get_by_label("Label").fill("high kick")
        page.keyboard.press("Tab")
        with page.expect_download() as saved:
            button(page, "Save the manifest").click()
        saved.value.save_as(tmp_path / "manifest.csv")
    assert load_dataset(tmp_path / "manifest.csv").labels.tolist() == ["first", "clap", "high kick"]


def test_real_video_through_the_browsers_camera(visit, server, cameras, squats, tmp_path):
    write_video(cameras[0], squats[:ONE_SQUAT], "wrapped_avframe")
    video = write_video(tmp_path / "squat.mp4", squats[:ONE_SQUAT], "libx264")
    with visit("Teach gestures") as page, server.socket("/events") as game:
        # Where a take falls in the looping video is chance, so a whole squat is there to learn from as well.
        choose(page, video)
        page.locator("#question").get_by_label("Keep the video too").check()
        answer(page, "Add as takes", label="squat")
        button(page, "Video of Take 1 of squat").click()
        page.wait_for_function("() => document.querySelector('#report video')?.currentTime > 0")
        page.keyboard.press("Escape")

        use_the_browsers_camera(page)
        expect(page.locator("#hint")).to_contain_text("Fewer than 8 frames a second")
        assert page.locator("#stage canvas").evaluate(SKELETON_DRAWN)
        page.get_by_label("Countdown").select_option("1")
        page.get_by_label("Takes", exact=True).fill("1")
        page.get_by_label("Seconds each").fill("5")
        page.locator("#teach [name=label]").fill("Squat")
        button(page, "Record").click()
        expect(button(page, "Play Take 2 of squat")).to_be_visible()
        button(page, "Train and try").click()
        expect(page.locator("#odds li", has_text="squat").locator("output")).not_to_have_text("0")
        assert next(event for event in map(json.loads, game) if event["type"] == "gesture")["label"] == "squat"

        add_person(page, "Ana")
        page.get_by_role("link", name="Use the camera").click()
        start(page, "visits:squat", goal="2")
        # Frames that a busy machine skips are gaps, and with many a visit is counted but not scored.
        assert re.search(r"[23] repetitions|poor tracking", report_of(page))
    assert re.search(r"[23] repetitions", server.state()["items"][-1]["result"]["text"])
    assert [path.parent.name for path in server.folder.glob("[!.]*/*.mp4")] == ["gestures"]


def test_look(visit, data, bundles, tmp_path):
    for part, pixels in (("depth", np.full((24, 32), 1500, np.uint16)), ("color", np.zeros((24, 32, 3), np.uint8))):
        (tmp_path / "take" / part).mkdir(parents=True)
        for number in range(1, 31):
            Image.fromarray(pixels).save(tmp_path / "take" / part / f"frame {number}.png")
    with visit("Look") as page:
        choose(page, data / "videos/intel/one-by-one-person-detection.mp4")
        expect(page.locator("#work")).to_contain_text("Finding the person")
        page.keyboard.press("Escape")
        expect(page.locator("#work")).to_be_hidden()
        drop(page, tmp_path / "take")
        assert "30 frames, 1.0 s" in report_of(page)


def test_an_empty_room_missing_feet_and_no_camera_get_hints(visit, cameras, squats):
    with visit("Teach gestures") as page:
        for picture, hint in ((np.full_like(squats[0], 128), "Nobody is in view"), (squats[0][:360], "feet are out")):
            page.locator("#camera").select_option("simulated.b4d")
            write_video(cameras[0], [picture] * 2, "wrapped_avframe")
            use_the_browsers_camera(page)
            expect(page.locator("#hint")).to_contain_text(hint)
        # The machine that runs this may have a real camera, so its absence is acted.
        refusal = "Promise.reject(new DOMException('', 'NotFoundError'))"
        page.evaluate(f"() => {{ navigator.mediaDevices.getUserMedia = () => {refusal} }}")
        use_the_browsers_camera(page)
        expect(page.locator("#trouble")).to_contain_text("No camera was found")
