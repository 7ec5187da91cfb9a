"""Every method on every action set, and each pose view with DTW: `evaluate --method all` and `--view`, as tables."""

from common import dataset, print_header, print_row

from body4d import ActionRecognizer, evaluate
from body4d.temporal import METHODS

sets = [dataset(name) for name in ("msr-action3d", "utd-mhad", "n-ucla", "utkinect", "sbu")]
rows = {method: ActionRecognizer(method) for method in ("default", *METHODS)}
rows |= {f"dtw, {view}": ActionRecognizer("dtw", view) for view in ("angles", "kendall", "lie")}

print_header("Method", *(data.name for data in sets))
for name, recognizer in rows.items():
    print_row(name, *(f"{100 * evaluate(recognizer, data).accuracy:.1f}" for data in sets))
