"""Starting `body4d app` and a browser, for the app's benchmarks."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from sensors import save
from sensors.devices.recording import TakeFolder
from sensors.simulation import simulate_action

GESTURES = ("wave_right", "clap", "kick")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


def teach(folder: Path) -> None:
    """Three gestures of five simulated takes."""
    takes = TakeFolder(folder / "gestures")
    for label in GESTURES:
        for seed in range(5):
            (path,) = save(simulate_action(label, seed=seed), takes.folder / f"{label}{seed}.b4d")
            takes.add({"path": path.name, "label": label})


@contextmanager
def app_page(folder: Path, options: list[str], flags: list[str], setup: str = "pass") -> Iterator[tuple[Any, int]]:
    """The app's page in Chromium, and the number of the server's process. `setup` runs in the server first."""
    command = [sys.executable, "-c", f"{setup}; from tasks.cli import main; main()", "app", str(folder), "--no-browser"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server, sync_playwright() as api:
        try:
            assert server.stdout
            with api.chromium.launch(executable_path=shutil.which("chromium"), args=[*_QUIET, *flags]) as browser:
                page = browser.new_page(viewport={"width": 1280, "height": 720}, permissions=["camera"])
                page.set_default_timeout(0)
                page.goto(server.stdout.readline().strip())
                yield page, server.pid
        finally:
            server.kill()
