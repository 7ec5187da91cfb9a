"""Every public function, and the main methods, on a small and a large input. Name groups to run only those."""

import re
import sys
import tempfile
from contextlib import chdir
from inspect import isclass
from pathlib import Path

from common import best_time, print_header, print_row
from function_cases import GROUPS

sys.path.append(str(Path(__file__).parents[1]))
from tools.api_page import public_names


def measured(group, size):
    """Each call is made once, so that nothing kept from an earlier call flatters it."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return {name: 1000 * best_time(work, 1)[0] for name, work in group(size)}


def shown(milliseconds):
    return f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.2g}"


timed = set()
for group, inputs, sizes in GROUPS:
    if sys.argv[1:] and group.__name__ not in sys.argv[1:]:
        continue
    # The first run compiles and imports.
    _, quick, slow = (measured(group, size) for size in (sizes[0], *sizes))
    print()
    print_header(inputs.format(" or ".join(f"{size:,}" for size in sizes)), "Small, ms", "Large, ms")
    for name in quick:
        print_row(f"`{name}`", shown(quick[name]), shown(slow[name]))
    timed |= {word for name in quick for word in re.findall(r"\w+", name)}
if not sys.argv[1:]:
    untimed = [name for _, name, value in public_names() if not isclass(value) and name not in timed]
    print(f"\nNot timed: {', '.join(untimed) or 'none'}")
