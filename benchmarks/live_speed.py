"""The cost of the online detector with 27 classes. `python live_speed.py 8` replays 8 hours, not 8 minutes."""

import gc
import pickle
import sys
import time

import numpy as np
from common import best_time, dataset, print_header, print_row

from body4d import ActionRecognizer, OnlineRecognizer
from sensors.simulation import simulate_actions
from sensors.simulation.streams import one_after_another

PARTS = 4
hours = float(sys.argv[1]) if len(sys.argv) > 1 else 8 / 60

takes = simulate_actions(people=1, takes=5).filter(label=["clap", "kick", "wave_right"])
data = dataset("utd-mhad")
print_header("Training", "Seconds from `fit` to live")
for name, lessons in (("3 gestures of 5 simulated takes", takes), ("UTD-MHAD, 861 clips", data)):
    seconds, online = best_time(lambda lessons=lessons: OnlineRecognizer(ActionRecognizer().fit(lessons)), 2)
    print_row(name, f"{seconds:.2f}")

# There is hardly a pause in this stream, so every tick is scored.
loop = one_after_another(list(data[:: len(data) // 27]), pause=0.1)[0]
print(f"\nA recording taken whole: {1000 * best_time(lambda: list(online.detect(loop)))[0] / len(loop):.2f} ms a frame")
frames, period = list(loop), loop.duration + 1 / 30
rounds = max(1, round(hours * 3600 / period / PARTS))
print()
print_header("Replayed until", "Mean ms a frame", "99th percentile", "Python's memory blocks", "kB of model and state")
for part in range(PARTS):
    costs = np.empty((rounds, len(frames)))
    for number in range(rounds):
        shift = (part * rounds + number) * period
        for place, frame in enumerate(frames):
            frame = frame.replace(times=frame.times + shift)
            start = time.process_time()
            online.push(frame)
            costs[number, place] = 1000 * (time.process_time() - start)
    gc.collect()
    held = len(pickle.dumps(online)) // 1000
    until = f"{(shift + period) / 60:.0f} min"
    print_row(until, f"{costs.mean():.2f}", f"{np.percentile(costs, 99):.2f}", sys.getallocatedblocks(), held)
