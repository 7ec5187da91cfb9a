"""A re-identification experiment to copy and change: python -m tasks.reid_experiment [DATA]

DATA is a folder of subject/recording, a manifest, or KGBD. Without it, the walks are simulated.
"""

import sys
import tempfile
from pathlib import Path

from body4d import Gallery, evaluate_reid
from sensors import load_dataset
from sensors.simulation import simulate_walks


def main(data: str | None = None) -> None:
    walks = load_dataset(data, folders="subject") if data else simulate_walks(6, 3, styles=("normal",), seconds=6)

    result = evaluate_reid(walks, protocol="recording", method="default")
    print(f"{walks.name}: {result.people} people, {result.splits.protocol}")
    for cue, trials in {"together": result.trials, **result.cues}.items():
        print(f"{cue:12} rank-1 {trials.rank1:6.1%}   EER {trials.equal_error_rate:5.1%}")

    (stranger, unseen), *others = walks.group_by("subject").items()
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder) / "people.gallery")
        for subject, own in others[:5]:
            gallery.enroll(subject, own[0])
        for subject, own in (others[0], (stranger, unseen)):
            match = gallery.identify(own[-1])
            print(
                f"Another walk of {subject}: {match.subject or 'unknown'} ({match.score:.2f} of {match.threshold:.2f})"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
