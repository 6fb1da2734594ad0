"""The exit statuses. This module imports nothing slow."""

from collections.abc import Iterable

HOLDS, FAILS, BAD_INPUT, UNDECIDED = 0, 1, 2, 3


def exit_status(statuses: Iterable[int]) -> int:
    """A failure wins over an undecided result, and nothing at all is undecided."""
    seen = set(statuses)
    return FAILS if FAILS in seen else HOLDS if seen == {HOLDS} else UNDECIDED
