"""The error that every reader of user input raises, and words for its messages."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the place; the command exits with status 2."""


def show(value: Any) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a number of {value.bit_length()} bits"
    if isinstance(value, str) and len(value) > 40:
        value = value[:40] + "..."
    return json.dumps(value, default=repr)


def suggestion(name: str, valid: Iterable[str]) -> str:
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    close = get_close_matches(name[:64].casefold(), by_folded, n=1, cutoff=0.5)
    return f"did you mean {by_folded[close[0]]}?" if close else f"use one of {', '.join(by_folded.values())}"
