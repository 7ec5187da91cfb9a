"""Frames a second from 320 x 240 depth in memory to the default views, on one core."""

from functools import partial

from common import best_time, data_folder, print_header, print_row

from body4d.action import DEPTH_MEMBERS
from body4d.depth.person import isolate
from body4d.depth.views import DepthViews
from body4d.learning.training import view_names
from sensors import DepthSequence, load
from sensors.simulation.rooms import set_in_room


def in_memory(depth):
    return DepthSequence([depth.raw(frame) for frame in range(len(depth))], rate=15, units="none")


def whole(clips):
    return [views.compute(isolate(clip), view_names(DEPTH_MEMBERS)) for clip in clips]


def live(clips):
    return [[each.snapshots(frame) for frame in clip] for clip in clips for each in [views.live()]]


folder = data_folder("msr-action3d-depth") / "Depth"
alone = [in_memory(load(folder / f"a{action:02}_s05_e01_sdepth.mat")) for action in (1, 5, 10, 14, 16, 19)]
rooms = [in_memory(set_in_room(clip, seed=seed)) for seed, clip in enumerate(alone)]
views, frames = DepthViews().fit(alone), sum(map(len, alone))
print_header("Frames a second", "Finding the person", "With the default views", "Live, frame by frame")
for name, clips in (("No background", alone), ("Furnished room, simulated", rooms)):
    works = (lambda some: list(map(isolate, some)), whole, live)
    print_row(name, *(round(frames / best_time(partial(work, clips))[0]) for work in works))
