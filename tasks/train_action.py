"""Compare two methods on the same folds, then train, save and explain. Copy this file and change it.

python -m tasks.train_action [DATA [MODEL]]

Without DATA it uses simulated people.
"""

import sys

from body4d import ActionRecognizer, evaluate
from body4d.learning.splits import make_splits
from body4d.temporal import DtwClassifier
from sensors import load_dataset
from sensors.simulation import simulate_actions


def main(data: str | None = None, output: str | None = None) -> None:
    dataset = load_dataset(data).loaded() if data else simulate_actions(people=4, takes=1)
    splits = make_splits(dataset, seed=0)
    print(f"{dataset.name}: {splits.protocol}")
    candidates = {
        "default": ActionRecognizer(),
        "banded DTW on the Lie group": ActionRecognizer(DtwClassifier(band=8), view="lie"),
    }
    for name, recognizer in candidates.items():
        result = evaluate(recognizer, dataset, splits)
        print(f"{name}: {result.accuracy:.1%} ({result.interval[0]:.1%} to {result.interval[1]:.1%})")

    train, test = splits.folds[0]
    model = ActionRecognizer().fit(dataset[train])
    why = model.explain(dataset[test][0])
    print(f"The first test clip is {why.label}, like {why.example} but for its {next(iter(why.differences))}.")
    if output:
        model.save(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
