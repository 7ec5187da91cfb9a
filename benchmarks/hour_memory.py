"""The time and peak memory of commands that are given one recording of an hour: a simulated walk at 30 frames/s."""

import tempfile
from contextlib import chdir

from common import print_header, print_row
from whole_process import run

from body4d import ActionRecognizer, Gallery
from sensors import save
from sensors.simulation import simulate_actions, simulate_walk, simulate_walks

COMMANDS = ("predict actions hour.csv --explain", "reid identify walkers hour.csv")

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    save(simulate_walk(seconds=3600, treadmill=True), "hour.csv")
    ActionRecognizer().fit(simulate_actions(people=3, takes=2)).save("actions")
    Gallery("walkers").enroll_dataset(simulate_walks(people=8))
    print_header("Command", "Seconds", "Processor, s", "Memory, MB")
    for command in COMMANDS:
        cost = run(*command.split(), every=0.02, BODY4D_CACHE="cache")
        print_row(f"`{command}`", f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", cost.memory // 10**6)
