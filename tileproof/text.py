"""Plain text, for any report. This module imports nothing slow."""

import json
import re
import sys
from collections.abc import Sequence

_MOST_CHARACTERS = 300  # of one value; the case file has the rest


def plain(value: object) -> str:
    """One line, with control characters spelt out so that no terminal or parser acts on them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def inert(lines: str) -> str:
    """Text in which a CI runner finds no command. Call it last: wrapping can put any word first on a line."""
    started = re.sub(r"(?m)^((?:[^\S\n]|\x1b\[[\d;]*m)*+)::", r"\1'::", lines)
    return re.sub(r"##(?=(vso)?\[)", "## ", started)  # these older forms count anywhere in a line


def say(value: object) -> None:
    print(inert(plain(value)))


def warn(message: object) -> None:
    print(inert(f"tileproof: {plain(message)}"), file=sys.stderr)


def as_json(value: object, indent: int | None = None) -> str:
    """It may be printed in a log too, so what a runner would obey is spelt another way."""
    return json.dumps(value, indent=indent).replace("##", "#\\u0023")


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
