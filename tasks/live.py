"""React to gestures as they happen. Copy this file and change `react`.

python -m tasks.live gestures.model webcam
"""

import sys
from contextlib import suppress

from body4d import Event, OnlineRecognizer
from sensors import InputError
from sensors.devices import open_source


def react(event: Event) -> None:
    print(f"{event.label}: person {event.track}, {event.start:.1f} to {event.end:.1f} s", flush=True)


def main(model: str, camera_or_file: str = "webcam") -> None:
    online = OnlineRecognizer(model, sensitivity=0.5)
    with open_source(camera_or_file, online.kind) as source, suppress(KeyboardInterrupt):
        for event in online.detect(source):
            react(event)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit("usage: live.py MODEL [SOURCE]")
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(f"error: {error}")
