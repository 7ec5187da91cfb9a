"""Resident memory while a long video is converted or recorded.

python benchmarks/long_video.py [MINUTES]

The video is real H.264, 90 x 160 at 30 frames/s, and it goes through the commands' own decoding, tracking and
writing. Only MediaPipe is replaced, by one recorded answer with noise.
"""

import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import numpy as np
import psutil
from common import data_folder, print_header, print_row

from sensors.tracking import finder
from tasks.cli.main import app

RATE = 30


def write_video(path: Path, minutes: int) -> None:
    """A real squat, there and back, repeated without encoding it again."""
    with open_pictures() as source:
        pictures = [frame.reformat(90, 160, "yuv420p").to_ndarray() for frame in source.decode(video=0)][:30]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, options={"preset": "ultrafast"})
        stream.width, stream.height = 90, 160
        frames = [av.VideoFrame.from_ndarray(picture, "yuv420p") for picture in pictures + pictures[::-1]]
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        for count in range(minutes * 60 * RATE):
            original = packets[count % len(packets)]
            packet = av.Packet(bytes(original))
            packet.stream, packet.time_base, packet.is_keyframe = stream, original.time_base, original.is_keyframe
            packet.pts = packet.dts = round(count / RATE / original.time_base)
            container.mux(packet)


def open_pictures() -> Any:
    return av.open(str(data_folder("videos") / "tfjs-models/pose_squats.mp4"))


def measure(frames: int, arguments: list[str]) -> None:
    """Run a command in this process, and print the memory at four points."""
    process, marks, random = (
        psutil.Process(),
        [frames // 10, frames // 3, 2 * frames // 3, frames],
        np.random.default_rng(0),
    )
    detect, first, megabytes, count = finder.Landmarker.detect, [], [], 0

    def watched(self: Any, colour: Any, time: float) -> Any:
        nonlocal count
        count = round(time * RATE) + 1
        if count in marks[len(megabytes) :]:
            megabytes.append(process.memory_info().rss / 1e6)
        if not first:
            first[:] = detect(self, colour, time)
        return [replace(one, shape=one.shape + random.normal(0, 0.01, one.shape.shape)) for one in first]

    finder.Landmarker.detect = watched
    app(arguments, standalone_mode=False)
    megabytes.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
    print(" | ".join(f"{size:.0f}" for size in megabytes))


def main(minutes: int) -> None:
    print_header("Command", "Video", "MB at 10%", "33%", "67%", "100%", "Peak")
    with tempfile.TemporaryDirectory() as folder:
        for command, suffix in (("convert", ".b4d"), ("record", ".csv")):
            video, output = Path(folder, f"{minutes}.mkv"), str(Path(folder, f"{minutes}{suffix}"))
            if not video.exists():
                write_video(video, minutes)
            arguments = [command, str(video), *(["-o"] if command == "record" else []), output]
            run = [sys.executable, __file__, str(minutes * 60 * RATE), *arguments]
            printed = subprocess.run(run, check=True, capture_output=True, text=True).stdout
            print_row(f"{command} to {suffix}", f"{minutes} min", printed.splitlines()[-1])


if __name__ == "__main__":
    if len(sys.argv) > 2:
        measure(int(sys.argv[1]), sys.argv[2:])
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 60)
