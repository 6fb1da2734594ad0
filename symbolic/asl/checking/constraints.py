"""The values of a constrained integer type, and what operators make of them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

from symbolic.asl.checking.numbers import OPAQUE, OPERATORS, Number, differ, formula, normal, samples

Range = tuple[Any, Any]
"""Two `Number`s, neither of them None."""

# Under any operator but + and -, ASL lists the values of the operands. Past these sizes it gives up.
_LONGEST_RANGE, _MOST_PAIRS = 1 << 14, 1 << 17
_MOST_LISTED = 1 << 12
"""With more pairs of operands than this, only the ends of the ranges are combined."""


@dataclass(frozen=True)
class Constraint:
    ranges: tuple[Range, ...]
    """Every value in these ranges belongs to the type."""
    whole: bool = True
    """Whether the type has no other values. If it may, it can be refused as too wide, never as too narrow."""
    imprecise: bool = False
    """Whether ASL gave up listing the values. Storage cannot take its type from such an expression."""

    @property
    def only(self) -> Number:
        """The one value of the type, if it has just one."""
        low, high = self.ranges[0] if self.whole and len(set(self.ranges)) == 1 else (None, None)
        return low if low == high and low is not OPAQUE else None

    def __str__(self) -> str:
        shown = [str(low) if low == high else f"{low}..{high}" for low, high in self.ranges]
        shown = shown if len(shown) <= 6 else [*shown[:3], "...", shown[-1]]
        return "{" + ", ".join(shown if self.whole else [*shown, "..."]) + "}"


def constraint(ranges: Iterable[Range], whole: bool = True, imprecise: bool = False) -> Constraint:
    given = [(normal(low), normal(high)) for low, high in ranges]
    known = tuple((low, high) for low, high in given if low is not None and high is not None)
    return Constraint(known, whole and len(known) == len(given), imprecise)


def is_constant(each: Range) -> bool:
    return type(each[0]) is int and type(each[1]) is int


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        elif low <= high:
            merged.append((low, high))
    return merged


def escapes(given: Constraint, wanted: Constraint) -> bool:
    """Whether ASL certainly cannot show that `given` lies within `wanted`.

    It knows nothing of how variables relate. Two ranges are the same, or else the widest that the first can
    be must lie within the narrowest that the second can be.
    """
    bounds = [(samples(low), samples(high)) for low, high in wanted.ranges]
    if not wanted.whole or not all(lows and highs for lows, highs in bounds):
        return False
    room = _merged((max(lows), min(highs)) for lows, highs in bounds)
    symbolic = [each for each in wanted.ranges if not is_constant(each)]
    for low, high in given.ranges:
        lows, highs = samples(low), samples(high)
        if not lows or not highs or any(not differ(low, a) and not differ(high, b) for a, b in symbolic):
            continue
        for a, b in [(each, each) for each in lows] if low == high else [(min(lows), max(highs))]:
            after = bisect_right(room, a, key=lambda each: each[0])
            if a <= b and not (after and b <= room[after - 1][1]):
                return True
    return False


def _count(of: Constraint) -> int:
    return sum(max(each[1] - each[0] + 1, 0) if is_constant(each) else 1 for each in of.ranges)


def _values(of: Constraint, every: bool) -> list[int]:
    ranges = [each for each in of.ranges if is_constant(each) and each[0] <= each[1]]
    if every:
        return [value for low, high in ranges for value in range(low, high + 1)]
    return [end for each in (*ranges[:4], *ranges[4:][-4:]) for end in each]


def _pieces(of: Constraint) -> list[Range]:
    """A sample of the type's ranges: a few symbolic ones, and the ends of a few constant ones."""
    return [each for each in of.ranges if not is_constant(each)][:8] + [
        (end, end) for end in _values(of, False)
    ]


@lru_cache(maxsize=4096)
def arithmetic(symbol: str, left: Constraint, right: Constraint) -> Constraint | None:
    """The type of `left symbol right`, or None if the operation fails on every value."""
    whole, imprecise = left.whole and right.whole, left.imprecise or right.imprecise
    if symbol not in ("+", "-", "*"):
        least = 0 if symbol in ("<<", ">>", "^") else 1
        kept = [(low, high) for low, high in right.ranges if type(high) is not int or high >= least]
        if right.whole and not kept:
            return None
        right = constraint(((max(a, least) if type(a) is int else a, b) for a, b in kept), right.whole)
    ranges: list[Range]
    if symbol in ("+", "-"):
        others = [each if symbol == "+" else each[::-1] for each in right.ranges]
        few = len(left.ranges) * len(others) <= _MOST_LISTED
        pairs = [(a, b) for a in left.ranges for b in (others if few else (others[0], others[-1]))]
        ranges, whole = (
            [(_applied(symbol, a[0], b[0]), _applied(symbol, a[1], b[1])) for a, b in pairs],
            whole and few,
        )
    else:
        count = _count(right) * (1 if symbol == "MOD" else _count(left))
        lengths = (each[1] - each[0] for each in (*left.ranges, *right.ranges) if is_constant(each))
        imprecise = imprecise or count > _MOST_PAIRS or any(length > _LONGEST_RANGE for length in lengths)
        ranges, exact = _product(symbol, left, right)
        whole = exact and (right.whole if symbol == "MOD" else whole and not imprecise)
        if symbol == "DIV" and whole and not ranges and min(_values(left, False), default=-1) >= 0:
            return None
    result = constraint(ranges, whole)
    symbolic = dict.fromkeys(each for each in result.ranges if not is_constant(each))
    return Constraint((*_merged(filter(is_constant, result.ranges)), *symbolic), result.whole, imprecise)


def _applied(symbol: str, a: Number, b: Number) -> Any:
    return OPERATORS[symbol](a, b) if type(a) is int and type(b) is int else formula(symbol, a, b)


def _product(symbol: str, left: Constraint, right: Constraint) -> tuple[list[Range], bool]:
    """The ranges that an operator other than + and - gives, and whether they cover all its results."""
    if symbol == "MOD":
        return [(0, _applied("-", high, 1)) for _, high in right.ranges], True
    if not all(map(is_constant, (*left.ranges, *right.ranges))):
        if left.only is not None and right.only is not None:
            return [(formula(symbol, left.only, right.only),) * 2], True
        pairs = product(_pieces(left), _pieces(right))
        if symbol != "*":
            listed = symbol != "^" and _count(left) * _count(right) <= _MOST_LISTED
            pairs = product(_pieces(left), [each for each in _pieces(right) if listed and is_constant(each)])
        return [(_applied(symbol, a[0], b[0]), _applied(symbol, a[1], b[1])) for a, b in pairs], False
    if symbol in ("DIV", "DIVRM", ">>") and type(by := right.only) is int:
        down = OPERATORS["DIVRM" if symbol == "DIV" else symbol]
        ends = [
            (-down(-a, by) if symbol == "DIV" else down(a, by), down(b, by)) for a, b in left.ranges if a <= b
        ]
        return _merged(ends), True
    every = max(_count(left), 1) * max(_count(right), 1) <= _MOST_LISTED
    results = {OPERATORS[symbol](a, b) for a in _values(left, every) for b in _values(right, every)}
    exact = every and (symbol == "DIV" or None not in results)
    return [(value, value) for value in results if value is not None], exact
