"""The one shrinker. It keeps each simpler value that still shows what the first did."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

_T = TypeVar("_T")


def shrunk(
    start: _T, passes: Sequence[Callable[[_T], Iterable[_T]]], keeps: Callable[[_T], bool | None]
) -> tuple[_T, bool]:
    """The simplest value found, and whether no pass can improve on it.

    A pass gives slightly simpler values, the boldest first. `keeps` gives None once its budget is spent.
    """
    best, before, failed = start, None, list[_T]()
    while best is not before:
        before = best
        for simpler in passes:
            # After a success a pass goes on from the same step, as the earlier ones would fail again.
            step, candidates = 0, iter(simpler(best))
            while (candidate := next(candidates, None)) is not None:
                if (kept := candidate != best and candidate not in failed and keeps(candidate)) is None:
                    return best, False
                if kept:
                    best, candidates = candidate, islice(simpler(candidate), step, None)
                else:
                    step += 1
                    failed.append(candidate)
    return best, True


def at_most(
    budget: int, keeps: Callable[[_T], object], cost: Callable[[_T], int] = lambda _: 1
) -> Callable[[_T], bool | None]:
    """A test for `shrunk` that ends the shrinking once its tries have cost that much."""

    def counted(candidate: _T) -> bool | None:
        nonlocal budget
        budget -= cost(candidate)
        return None if budget < 0 else bool(keeps(candidate))

    return counted


def smaller_numbers(value: int) -> Iterator[int]:
    """Zero, one, the low half, and the number without each of its set bits, the highest first."""
    size = abs(value)
    halves = [size & (1 << size.bit_length() // 2) - 1, size >> 1, size - 1]
    cleared = [size ^ 1 << n for n in reversed(range(size.bit_length())) if size >> n & 1]
    for smaller in dict.fromkeys([0, 1, *halves[:2], *cleared, halves[2]]):
        if 0 <= smaller < size:
            yield smaller if value > 0 else -smaller


def few_smaller(value: int, width: int = 64) -> list[int]:
    """For where each try is costly, and there are many numbers. `width` is that of the bits that count."""
    guesses = [0, 1, value % (1 << width), value & 0xFF, value & -value, *islice(smaller_numbers(value), 5)]
    return [each for each in dict.fromkeys(guesses) if 0 <= each < value]


def parts(keys: Sequence[_T]) -> Iterator[set[_T]]:
    """All of them, each half, each quarter, and so on down to each one."""
    size = len(keys)
    while size:
        yield from ({*keys[at : at + size]} for at in range(0, len(keys), size))
        size //= 2


def without(entries: Mapping[_T, Any], dropped: Collection[_T]) -> dict[_T, Any]:
    return {key: value for key, value in entries.items() if key not in dropped}
