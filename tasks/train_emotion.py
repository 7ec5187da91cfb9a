"""Training an emotion recogniser, to copy and change: python -m tasks.train_emotion DATA MODEL

DATA is a manifest with `path`, `label` and `subject`, or a folder of label/recording.
"""

import sys

from body4d import evaluate
from body4d.emotion import EmotionRecognizer, study_cues
from sensors import load_dataset


def main(data: str, model: str) -> None:
    clips, recognizer = load_dataset(data).loaded(), EmotionRecognizer(method="default")

    result = evaluate(recognizer, clips)
    low, high = result.interval
    print(f"Accuracy {result.accuracy:.1%} ({low:.1%} to {high:.1%}); {result.splits.protocol}")
    for warning in result.splits.warnings:
        print(warning)

    study = study_cues(clips, result.splits)
    for cue, effects in list(study.effects.items())[:5]:
        print(f"{cue}: most in {study.labels[effects.argmax()]}, least in {study.labels[effects.argmin()]}")

    recognizer.fit(clips).save(model)
    print(f"Saved {model}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
