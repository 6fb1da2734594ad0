"""The error that every reader of user input raises, and words for its messages."""

import json
from collections.abc import Collection, Iterable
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


def resolve(name: str, valid: Collection[str], what: str) -> str:
    """The one of `valid` that `name` spells, in any letter case if that is unambiguous."""
    alike = sorted({each for each in valid if each.casefold() == name.strip().casefold()})
    if len(alike) > 1 and name.strip() not in alike:
        raise InputError(f"{what} {show(name)} may be {' or '.join(alike)}; spell it as one of them")
    if alike:
        return name.strip() if name.strip() in alike else alike[0]
    raise InputError(f"unknown {what} {show(name)}; {suggestion(name, valid)}")
