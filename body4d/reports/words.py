"""Wording that pages and commands share."""

from collections.abc import Mapping


def quantity(count: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 clip` or `2 clips`."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def absences(reasons: Mapping[str, str], opening: str = "No") -> list[str]:
    """A sentence for each reason, which names all that is absent for it."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return [f"{opening} {', '.join(own)}: {reason}." for reason, own in names.items()]
