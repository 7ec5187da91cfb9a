"""Wording that pages and commands share."""


def quantity(count: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 clip` or `2 clips`."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
