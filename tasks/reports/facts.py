"""The facts of `body4d.summaries` in words, for the terminal and for pages."""

from collections.abc import Callable, Iterator
from typing import Any

_QUIET_AT_ZERO = ("track", "dropped_frames", "leg_swaps")
_FORMS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("start", "duration", "longest_gap"), lambda seconds: f"{_in_words(seconds)} s"),
    **dict.fromkeys(("missing", "bone_variation"), "{:.1%}".format),
    "rate": "{:g} frames/s".format,
    "height": "about {:.2f} m".format,
    "jitter": lambda metres: f"{1000 * metres:.2g} mm",
    "relative_jitter": "{:.2%} of the height".format,
    "size": lambda size: "{} x {}".format(*size),
    "range": lambda depths: "{:.3g} to {:.3g}".format(*depths),
    "tracks": lambda tracks: "; ".join("{track}: {frames} frames from {start:.2f} s".format(**one) for one in tracks),
}


def fact_rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The name and the value of each fact that is worth telling."""
    for name, value in facts.items():
        if value is not None and value != [] and not (name in _QUIET_AT_ZERO and not value):
            yield name.replace("_", " "), _FORMS.get(name, _in_words)(value)


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    if isinstance(value, dict):
        return ", ".join(f"{name} ({_in_words(item)})" for name, item in value.items())
    if isinstance(value, list | tuple):
        items = list(map(_in_words, value))
        return ("; " if any(" " in item for item in items) else ", ").join(items)
    return str(value)
