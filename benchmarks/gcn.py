"""The graph network's accuracy and processor time on a data set's official split.

python benchmarks/gcn.py [n-ucla] [--training]

`--training` tests on a third of the training people instead. The design was chosen that way.
"""

import os
import sys
import time
from pathlib import Path

from body4d import ActionRecognizer, evaluate, load_dataset
from body4d.learning.splits import make_splits

for name in [word for word in sys.argv[1:] if not word.startswith("-")] or ["n-ucla"]:
    start = time.process_time()
    data = load_dataset(Path(os.environ["BODY4D_DATA"]) / name)
    splits = make_splits(data)
    if "--training" in sys.argv:
        data = data[splits.folds[0][0]]
        splits = make_splits(data, make_splits(data, "subject", 3).folds[:1])
    result = evaluate(ActionRecognizer("gcn"), data, splits)
    low, high = result.interval
    print(
        f"{name}: {result.accuracy:.1%} ({low:.1%} to {high:.1%}) of {len(result.tested)} clips, at a mean confidence "
        f"of {result.confidences.mean():.1%}; {time.process_time() - start:.0f} processor seconds with reading"
    )
    print(*result.splits.warnings, sep="\n")
