"""What the bound of 1,024 prototypes costs in accuracy: it is tightened on real data and lifted on simulated data.

python benchmarks/scale_accuracy.py FOLDER     (the folder that benchmarks/scale.py filled)
"""

import sys
from pathlib import Path

from common import dataset, print_header, print_row
from scale_clips import CLASSES, new_people

from body4d import SequenceRecognizer
from body4d.action import DEFAULT_MEMBERS
from body4d.learning.splits import make_splits
from body4d.skeleton.views import SkeletonViews
from body4d.temporal.families import make_representation
from sensors import SequenceDataset, load_dataset


def compare(name: str, train: SequenceDataset, test: SequenceDataset, bounds: list[int]) -> None:
    for bound in bounds:
        members = [(view, make_representation(m).set_params(max_prototypes=bound)) for view, m in DEFAULT_MEMBERS]
        accuracy = SequenceRecognizer(SkeletonViews(), members).fit(train).score(test, test.labels)
        print_row(name, len(train), len(test), bound, f"{accuracy:.1%}")


print_header("Data", "Training clips", "Test clips", "Prototypes", "Accuracy")
real = dataset("n-ucla")
real = real[make_splits(real).folds[0][0]]
people = sorted(set(real.column("subject")))
train, test = real.filter(subject=people[:-3]), real.filter(subject=people[-3:])
compare("N-UCLA's training part, three people held out", train, test, [len(train), len(train) // 4, len(train) // 16])
simulated = load_dataset(Path(sys.argv[1]) / "manifest-5600.csv")[: 34 * CLASSES].loaded()
compare("Simulated", simulated, new_people(20 * CLASSES), [len(simulated), 1024])
