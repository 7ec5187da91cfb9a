"""From a video to a fitted skeleton, beside a plain loop over OpenCV and MediaPipe. Both start their models anew."""

from functools import partial
from pathlib import Path

import cv2
import mediapipe
from common import best_time, data_folder, print_header, print_row

from sensors import load
from sensors.tracking.bundles import read_bundle

VIDEOS = {
    "Squats, 720 x 1280": "lab-video/squat/video.mp4",
    "Up and go, 640 x 480": "clinic-video/up-and-go-3.mp4",
    "Balancing, 1080 x 1920": "multi-camera/balance/cam01.mp4",
    "Two people, 1280 x 720": "clinic-video/outdoor-walk.mp4",
}


def plain_loop(path: Path, people: int) -> int:
    """MediaPipe on each frame as OpenCV decodes it, with no tracking and no fit. It returns the count of frames."""
    vision, video, bodies = mediapipe.tasks.vision, cv2.VideoCapture(str(path)), []
    base = mediapipe.tasks.BaseOptions(model_asset_buffer=read_bundle("pose"))
    options = vision.PoseLandmarkerOptions(base, vision.RunningMode.VIDEO, num_poses=people)
    with vision.PoseLandmarker.create_from_options(options) as landmarker:
        while (picture := video.read()[1]) is not None:
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            found = landmarker.detect_for_video(image, round(video.get(cv2.CAP_PROP_POS_MSEC)))
            bodies.append([[(mark.x, mark.y, mark.z) for mark in body] for body in found.pose_world_landmarks])
    return len(bodies)


def main() -> None:
    load(data_folder("videos") / "tfjs-models/pose_squats.mp4")
    print_header("Video", "Frames", "body4d, frames/s", "Loop for four people", "Ratio", "Loop for one", "Ratio")
    for title, name in VIDEOS.items():
        ours, cells = best_time(partial(load, data_folder(name)), 1)[0], []
        for people in (4, 1):
            theirs, frames = best_time(partial(plain_loop, data_folder(name), people), 1)
            cells += [f"{frames / theirs:.0f}", f"{theirs / ours:.1f}x"]
        print_row(title, frames, f"{frames / ours:.0f}", *cells)


if __name__ == "__main__":
    main()
