import json
import os
from pathlib import Path

# Test processes run side by side, and BLAS threads that wait for a busy core slow all of them down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from typer.main import get_command
from typer.testing import CliRunner

from body4d import ActionRecognizer
from sensors.simulation import simulate_actions
from tasks.cli.main import app

BUNDLES = os.environ.get("BODY4D_MEDIAPIPE")

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BODY4D_CACHE", str(tmp_path_factory.mktemp("cache")))
        # With a folder named, even an empty one, no test can start a download.
        patch.setenv("BODY4D_MEDIAPIPE", BUNDLES or str(tmp_path_factory.mktemp("bundles")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if "BODY4D_DATA" not in os.environ:
        pytest.skip("needs real recordings: set BODY4D_DATA")
    return Path(os.environ["BODY4D_DATA"])


@pytest.fixture(scope="session")
def bundles():
    """The folder of MediaPipe's models. Tests never download them."""
    if not BUNDLES:
        pytest.skip("needs MediaPipe's model bundles: set BODY4D_MEDIAPIPE")
    return Path(BUNDLES)


@pytest.fixture(scope="session")
def gestures():
    return simulate_actions(people=3, takes=2)


@pytest.fixture(scope="session")
def model(gestures):
    return ActionRecognizer().fit(gestures)


@pytest.fixture(scope="session")
def commands():
    """Every command by its full name, such as `rehab fit`."""
    return {
        f"{name} {inner}".strip(): command
        for name, group in get_command(app).commands.items()
        for inner, command in getattr(group, "commands", {"": group}).items()
    }


@pytest.fixture(scope="session")
def cli():
    """Runs a command. With `--json`, the result's `records` are its parsed lines."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        result.records = [json.loads(line) for line in result.stdout.splitlines()] if "--json" in arguments else None
        return result

    return run
