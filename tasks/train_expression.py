"""Training an expression recogniser, to copy and change: python -m tasks.train_expression DATA MODEL

DATA is a manifest with `path`, `label` and `subject`, a folder of label/recording, or a public set's folder.
"""

import sys

from body4d import evaluate
from face4d import ExpressionRecognizer, analyse_expression
from sensors import load_dataset


def main(data: str, model: str) -> None:
    recognizer = ExpressionRecognizer(method="default")
    labelled = load_dataset(data, kind=None).filter(lambda row: row.get("label") is not None)  # For videos, "face".
    clips = recognizer.usable(labelled, print)

    result = evaluate(recognizer, clips)
    low, high = result.interval
    print(f"Accuracy {result.accuracy:.1%} ({low:.1%} to {high:.1%}); {result.splits.protocol}")
    for warning in result.splits.warnings:
        print(warning)

    for label, examples in clips.group_by("label").items():
        for onset, apex, offset, intensity in analyse_expression(examples[0]).episodes:
            print(f"{label}: from {onset:.2f} to {offset:.2f} s, with an apex of {intensity:.1f} mm at {apex:.2f} s")

    recognizer.fit(clips).save(model)
    print(f"Saved {model}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
