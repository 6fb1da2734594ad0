"""Plain text, for any report. This module imports nothing slow."""

import json
from collections.abc import Sequence

_MOST_CHARACTERS = 300  # of one value; the case file has the rest


def plain(value: object) -> str:
    """One line, with control characters spelt out so that no terminal or parser acts on them."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
    # GitHub's runner obeys this older form of its commands anywhere in a line of the log.
    return text.replace("##[", "## [")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def brief(value: object) -> str:
    """A value from a case, without JSON's quotes."""
    if isinstance(value, dict):
        text = ", ".join(f"{key} = {_scalar(item)}" for key, item in value.items())
    else:
        text = _scalar(value)
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "..."


def _scalar(value: object) -> str:
    if type(value) is int and value > 0xFFFF:
        return hex(value)
    return value if isinstance(value, str) else json.dumps(value).replace('"', "")
